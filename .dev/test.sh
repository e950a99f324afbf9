# shellcheck shell=bash
# Each suite gets a sandbox of its own.

dev_test() {
    local suite suites=(rust browser)
    case ${1:-} in
        "") ;;
        rust | browser | faults) suites=("$1") ;;
        *) die "unknown suite: $1 (rust, browser or faults)" ;;
    esac
    build_site
    for suite in "${suites[@]}"; do
        "test_$suite" "${@:2}"
    done
}

in_sandbox() { "$debug/holdfast-sandbox" run -- "$@"; }

test_rust() {
    local skip=(--skip with_kyverno --skip at_length --skip slow_fault)
    say "Building the Rust tests"
    cargo test --workspace --no-run
    [[ -n ${HOLDFAST_TEST_DATA:-} ]] || skip+=(--skip with_test_data)
    in_sandbox cargo test --workspace --no-fail-fast -- --include-ignored --test-threads=4 "${skip[@]}" "$@"

    if [[ -n ${KYVERNO_BIN:-} ]]; then
        test_with_kyverno "${skip[@]:2}" "$@"
    else
        say "SKIPPED: the tests named with_kyverno, as KYVERNO_BIN is not set"
    fi
    [[ -n ${HOLDFAST_TEST_DATA:-} ]] || say "SKIPPED: the tests named with_test_data, as HOLDFAST_TEST_DATA is not set"
}

# One at a time, since a cluster takes one Kyverno. Filters add up rather than narrow, hence the exact names.
test_with_kyverno() {
    local listed names
    listed=$(cargo test --quiet --workspace --tests -- --list "$@")
    mapfile -t names < <(sed -n 's/^\(.*with_kyverno.*\): test$/\1/p' <<<"$listed")
    ((${#names[@]})) || return 0
    in_sandbox cargo test --workspace --tests --no-fail-fast -- --include-ignored --test-threads=1 --exact "${names[@]}"
}

# On the release build, whose memory is what users see.
dev_soak() {
    build_release
    cargo test --workspace --no-run
    HOLDFAST_BIN=$release/holdfast HOLDFAST_SOAK_MINUTES=${1:-30} in_sandbox cargo test --workspace --test cluster -- \
        --ignored --nocapture --test-threads=1 at_length
}

test_faults() {
    cargo test --workspace --no-run
    in_sandbox cargo test --workspace --test cluster -- --include-ignored --test-threads=2 faults:: replicas:: "$@"
}

test_browser() {
    build_debug holdfast holdfast-sandbox
    local options=()
    if [[ ${1:-} == --replicas ]]; then
        options=(--bucket)
        shift
    fi
    HOLDFAST_BIN=$debug/holdfast "$debug/holdfast-sandbox" run "${options[@]}" -- playwright test --config end2end "$@"
}
