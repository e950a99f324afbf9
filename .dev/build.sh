# shellcheck shell=bash
# Every cargo call selects the whole workspace, so that features unify alike and no dependency compiles twice.

CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}
[[ $CARGO_TARGET_DIR == /* ]] || CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR
export CARGO_TARGET_DIR HOLDFAST_SITE=$CARGO_TARGET_DIR/embedded
debug=$CARGO_TARGET_DIR/debug
release=$CARGO_TARGET_DIR/release

# Cargo goes by file times, so it would take another checkout's newer build of our crates for this one's.
prepare_target() {
    local stamp=$CARGO_TARGET_DIR/checkout
    mkdir -p "$HOLDFAST_SITE"
    [[ -f $stamp && $(<"$stamp") == "$root" ]] && return
    find "$CARGO_TARGET_DIR" -maxdepth 5 -path '*/.fingerprint/holdfast-*' -prune -exec rm -rf {} +
    echo "$root" >"$stamp"
}

# Always in release: the tests then see the WASM that ships.
build_site() {
    say "Building the dashboard's WASM and stylesheet"
    cargo leptos build --frontend-only --release --precompress
    # cargo-leptos writes every file anew, which alone would make the server compile again. A .gz holds the time.
    diff -rq --exclude='*.gz' "$CARGO_TARGET_DIR/site" "$HOLDFAST_SITE" >/dev/null && return
    rm -rf "$HOLDFAST_SITE"
    cp -r "$CARGO_TARGET_DIR/site" "$HOLDFAST_SITE"
    # Cargo does not notice files that were added to an embedded folder.
    touch "$root/app/src/web/assets.rs"
}

build_release() {
    build_site
    say "Building holdfast (the first time takes several minutes)"
    cargo build --release --workspace --bin holdfast
}

# Naming a test brings in the features of dev-dependencies, as `cargo test` does.
build_debug() {
    say "Building $*"
    cargo build --workspace --test sandbox_lifecycle "${@/#/--bin=}"
}
