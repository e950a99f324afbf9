# shellcheck shell=bash
# Holdfast for use outside the checkout.

dev_package() {
    build_release
    package "$release/holdfast"
}

dev_install() {
    local folder=${1:-$HOME/.local/bin}
    [[ $folder == /* ]] || folder=$OLDPWD/$folder
    build_release
    install -D -m 755 "$release/holdfast" "$folder/holdfast"
    say "Installed $folder/holdfast"
    [[ :$PATH: == *":$folder:"* ]] || say "$folder is not on your PATH"
}

# Argument: the binary.
package() {
    local version name
    version=$("$1" --version)
    name=holdfast-${version##* }-linux-$(uname -m)
    install -D -m 755 "$1" dist/holdfast
    tar --create --gzip --file "dist/$name.tar.gz" --owner=0 --group=0 --transform "s,^,$name/," \
        CHANGELOG.md LICENSE README.md chart crds docs --directory dist holdfast
    (cd dist && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
    say "Packaged dist/holdfast and dist/$name.tar.gz"
}
