# shellcheck shell=bash
# schemathesis on the OpenAPI description, against a Holdfast on a sandbox of its own.

schemathesis_version=4.32.5

dev_fuzz() {
    install_schemathesis
    build_debug holdfast holdfast-sandbox
    fuzz "$debug/holdfast" "$cache/schemathesis/bin/schemathesis" "$@"
}

install_schemathesis() {
    local prefix=$cache/schemathesis
    [[ $("$prefix/bin/schemathesis" --version 2>/dev/null) == *" $schemathesis_version" ]] && return
    say "Installing schemathesis into $prefix"
    [[ -d $prefix/conda-meta ]] || mamba create --prefix "$prefix" --channel conda-forge python=3.12 pip
    "$prefix/bin/python" -m pip install --quiet "schemathesis==$schemathesis_version"
}

# Arguments: the two programs, and options for `schemathesis run`.
fuzz() {
    export -f fuzz_in_sandbox seed_instance call_api retry say
    root=$root in_sandbox bash -euo pipefail -c 'fuzz_in_sandbox "$@"' fuzz "$@"
}

fuzz_in_sandbox() {
    local holdfast=$1 schemathesis=$2
    cd "$HOLDFAST_SANDBOX" || exit
    kubectl apply --kustomize "$root/sandbox/shop" >/dev/null
    HOLDFAST_TOKEN=$("$holdfast" admin token --email fuzzer@example.com)
    "$holdfast" serve --listen 127.0.0.1:0 --data holdfast-data --trilio-chart "$root/sandbox/trilio-chart" \
        2>holdfast.log &
    HOLDFAST_URL=$(retry grep --only-matching --max-count=1 'http://localhost:[0-9]*' holdfast.log)
    export HOLDFAST_TOKEN HOLDFAST_URL NO_PROXY=localhost no_proxy=localhost
    say "Giving Holdfast something of every kind"
    seed_instance "$holdfast" >/dev/null
    export SCHEMATHESIS_HOOKS=$root/.dev/schemathesis_hooks.py PYTHONDONTWRITEBYTECODE=1
    "$schemathesis" --config-file "$root/.dev/schemathesis.toml" run "$HOLDFAST_URL/api/openapi.json" "${@:3}"
    say "Checking that the run was an Admin to its end, and that nothing panicked"
    call_api POST service-accounts --json '{"username": "last", "assignedRoles": ["admin"]}' >/dev/null
    ! grep --after-context=2 panicked holdfast.log
}

# So that replies have something in them. schemathesis.toml names what this makes.
seed_instance() {
    local holdfast=$1
    retry "$holdfast" diff checkout.shop-staging 1 1
    kubectl --namespace shop-staging scale deployment checkout --replicas=3
    retry "$holdfast" diff checkout.shop-staging 1 2
    call_api PUT applications/checkout.shop-staging/snapshots/1/pin
    "$holdfast" freeze --namespace shop-production --for 2h --name Sale
    "$holdfast" freeze cart.shop-staging --for 2h --name Spare
    call_api POST groups --json '{"name": "Team"}'
    call_api POST roles --json '{"name": "Team", "scopesAndPermissions": [{"scope": "plans", "level": "Owner"}]}'
    call_api POST categories --json '{"name": "Team", "type": "roles"}'
    call_api POST service-accounts --json '{"username": "pipeline", "assignedRoles": ["team"]}'
    call_api POST operator-setup/crd
    call_api POST trilio/crd
    retry call_api POST trilio/instances --json '{"apiVersion": "triliovault.trilio.io/v1", "kind": "TrilioVaultManager",
        "metadata": {"name": "main", "namespace": "trilio-system"}, "spec": {"applicationScope": "Cluster"}}'
    ! kubectl --namespace shop-production scale deployment checkout --replicas=5 2>/dev/null
}

call_api() {
    curl --fail --silent --show-error --request "$1" --header "Authorization: Bearer $HOLDFAST_TOKEN" \
        "$HOLDFAST_URL/api/v1/$2" "${@:3}"
}

retry() {
    for _ in {1..240}; do
        "$@" 2>/dev/null && return
        sleep 0.5
    done
    "$@"
}
