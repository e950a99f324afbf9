namespace: shop-production
resources:
  - namespace.yaml
  - model-store.yaml
  - ../base
