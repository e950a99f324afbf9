FROM debian:trixie-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential ca-certificates curl
ENV HOLDFAST_CACHE=/cache
WORKDIR /source
COPY . .
RUN ./dev package

# `docker build --target archive --output dist .`
FROM scratch AS archive
COPY --from=build /source/dist/*.tar.gz* /

FROM debian:trixie-slim
LABEL org.opencontainers.image.title=Holdfast org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Holdfast installs Trilio by running helm.
COPY --from=build /source/dist/holdfast /cache/tools/bin/helm /usr/local/bin/
COPY LICENSE /usr/share/doc/holdfast/
USER 65532:65532
ENV HOME=/tmp HOLDFAST_LISTEN=0.0.0.0:3000
EXPOSE 3000 8443
ENTRYPOINT ["holdfast"]
CMD ["serve"]
