# shellcheck shell=bash
# Installs the pinned tools, each only when it is missing or its pin has changed.

micromamba_release=2.9.0-0
cargo_leptos_version=0.3.11
# Must equal the version of the wasm-bindgen crate.
wasm_bindgen_version=0.2.132

cache=${HOLDFAST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/holdfast}
[[ $cache == /* ]] || cache=$PWD/$cache
export PATH="$cache/tools/bin:$cache/cargo-tools/bin:$root/node_modules/.bin:$PATH"

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'dev: %s\n' "$*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

install_tools() {
    mkdir -p "$cache"
    {
        install_conda_tools
        has cc || install_c_compiler
        install_cargo_tool cargo-leptos "cargo-leptos@$cargo_leptos_version" --features no_downloads
        install_cargo_tool wasm-bindgen "wasm-bindgen-cli@$wasm_bindgen_version" --no-default-features
        install_node_modules
    } >&2 </dev/null
}

install_conda_tools() {
    local stamp=$cache/tools/environment.yml verb=create
    cmp -s "$root/environment.yml" "$stamp" && return
    say "Installing Rust, Kubernetes, etcd and Node.js into $cache (about a minute)"
    [[ -d $cache/tools/conda-meta ]] && verb=install
    mamba "$verb" --prefix "$cache/tools" --file "$root/environment.yml"
    cp "$root/environment.yml" "$stamp"
}

# Puts `cc` and `ar` among the tools, where rustc and build scripts look for them.
install_c_compiler() {
    say "Installing a C compiler, as this machine has none"
    mamba install --prefix "$cache/tools" --channel conda-forge c-compiler
    ln -sf "$(uname -m)-conda-linux-gnu-ar" "$cache/tools/bin/ar"
}

mamba() {
    local program=micromamba
    if ! has micromamba; then
        program=$cache/micromamba-$micromamba_release
        [[ -x $program ]] || download_micromamba "$program"
    fi
    "$program" "$@" --yes --root-prefix "$cache/mamba"
}

download_micromamba() {
    local platform
    case $(uname -sm) in
        "Linux x86_64") platform=linux-64 ;;
        "Linux aarch64") platform=linux-aarch64 ;;
        *) die "the sandbox needs Linux on x86-64 or Arm, not $(uname -sm)" ;;
    esac
    has curl || die "install curl or micromamba first"
    say "Downloading micromamba"
    curl --fail --location --progress-bar --output "$1.part" \
        "https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_release/micromamba-$platform"
    chmod +x "$1.part"
    mv "$1.part" "$1"
}

# Arguments: the program, its crate@version, and options for `cargo install`.
install_cargo_tool() {
    local program=$1 crate=$2
    [[ $("$cache/cargo-tools/bin/$program" --version 2>/dev/null) == *" ${crate#*@}" ]] && return
    say "Compiling $crate (a few minutes, once)"
    env -u CARGO_TARGET_DIR cargo install --locked --debug --root "$cache/cargo-tools" --bin "$program" "${@:2}"
}

install_node_modules() {
    local stamp=$root/node_modules/.installed-lock.json
    cmp -s "$root/package-lock.json" "$stamp" && return
    say "Installing Tailwind, Playwright and the linters"
    npm ci --prefix "$root" --no-audit --no-fund
    cp "$root/package-lock.json" "$stamp"
}
