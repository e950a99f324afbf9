//! The Kyverno engine. Tests named `with_kyverno` run the admission controller that `KYVERNO_BIN` names.

use holdfast_sandbox::Kyverno;
use serde_json::{Value, json};

use crate::{
    request_table::{Variant, run_table},
    support::*,
};

const SCALING: &[&str] = &["block-replica-scaling"];
const KINDS: [(bool, &str); 2] = [(false, "NamespacedValidatingPolicy"), (true, "Policy")];

async fn use_kyverno(world: &World, legacy: bool) {
    world.configure(json!({ "enforcement": { "engine": "kyverno", "legacyKyvernoPolicies": legacy } })).await;
}

fn renders(plan: &Value, kind: &str) -> bool {
    items(&plan["spec"]["renderedPolicies"]).iter().any(|name| name.as_str().unwrap().starts_with(&format!("{kind}/")))
}

fn policy_path(world: &World, legacy: bool, id: &str) -> String {
    let (group, plural) =
        if legacy { ("kyverno.io", "policies") } else { ("policies.kyverno.io", "namespacedvalidatingpolicies") };
    format!("/apis/{group}/v1/namespaces/{}/{plural}/{}.{id}", world.namespace, world.home)
}

#[tokio::test]
#[ignore = "needs HOLDFAST_TEST_DATA"]
async fn real_crds_accept_both_outputs_and_reports_and_events_reach_the_ledger_with_test_data() {
    let world = World::with_shop("crds").await;
    let every_template: Vec<Value> =
        serde_saphyr::from_str::<Vec<Value>>(include_str!("fixtures/requests.yaml")).unwrap();
    let mut policies: Vec<&Value> = every_template.iter().map(|row| &row["policy"]).collect();
    policies.dedup_by_key(|policy| policy["templateID"].clone());
    world.freeze("all", &[], json!({ "policies": policies, "name": "{{ no }}" })).await;
    for crd in ["kyverno-namespacedvalidatingpolicy", "kyverno-policy", "policyreport", "openreports-report"] {
        world.install_crds(&test_data(&format!("crds/{crd}.yaml"))).await;
    }
    for (legacy, kind) in KINDS {
        use_kyverno(&world, legacy).await;
        world.plan_when("all", |plan| renders(plan, kind)).await;
        assert!(!world.object(&policy_path(&world, legacy, "all")).await.to_string().contains("{{ no }}"));
    }
    // No Kyverno is running, so its policies are never proven and the native one stays.
    world.plan_when("all", |plan| plan["spec"]["health"] == "degraded").await;
    assert!(world.scaling_is_refused(ALICE).await);

    let policy = format!("{}.all", world.home);
    let message = |user| format!("Holdfast plan all forbids it. [block-update UPDATE by {user}]");
    for (api, kind, plural, user) in [
        ("wgpolicyk8s.io/v1alpha2", "PolicyReport", "policyreports", ALICE),
        ("openreports.io/v1alpha1", "Report", "reports", BOB),
    ] {
        let result = json!({ "policy": format!("{}/{policy}", world.namespace), "result": "fail", "message": message(user), "timestamp": { "seconds": in_seconds(0).as_second(), "nanos": 0 } });
        let scope = json!({ "kind": "ConfigMap", "namespace": world.namespace, "name": plural });
        let report = json!({ "apiVersion": api, "kind": kind, "metadata": { "name": "sample" }, "scope": scope, "results": [result] });
        let path = format!("/apis/{api}/namespaces/{}/{plural}", world.namespace);
        world.create(&path, report).await;
        world.patch(&format!("{path}/sample"), json!({ "summary": { "fail": 1 } })).await;
    }
    let event = json!({
        "metadata": { "name": "blocked" }, "reason": "PolicyViolation", "action": "Resource Blocked", "message": message("carol"), "lastTimestamp": in_seconds(0),
        "involvedObject": { "kind": "Policy", "namespace": world.namespace, "name": policy },
        "related": { "kind": "Secret", "namespace": world.namespace, "name": "keys" },
    });
    world.create(&format!("/api/v1/namespaces/{}/events", world.namespace), event).await;
    let rows = world.violations_when(|rows| rows.len() == 3).await;
    let mut seen: Vec<Value> =
        rows.iter().map(|row| json!([row["user"], row["outcome"], row["source"], row["count"]])).collect();
    seen.sort_by_key(Value::to_string);
    assert_eq!(
        json!(seen),
        json!([
            [ALICE, "audited", "policyReport", 1],
            [BOB, "audited", "policyReport", 1],
            ["carol", "refused", "kyvernoEvent", 1]
        ])
    );

    world.run(&format!("-n {} delete plan all", world.home)).await;
    for (legacy, _) in KINDS {
        world.object_when(&policy_path(&world, legacy, "all"), Value::is_null).await;
    }
}

async fn run_tables(legacy: bool) {
    let _kyverno = Kyverno::from_env(&holdfast_sandbox::Cluster::from_env().unwrap())
        .await
        .unwrap()
        .expect("KYVERNO_BIN is not set");
    for variant in [Variant::Application, Variant::Namespace, Variant::Audit] {
        let mut world = World::with_shop("kyverno").await;
        use_kyverno(&world, legacy).await;
        run_table(&mut world, variant).await;
        assert!(renders(&world.plan_when("table", is_ready).await, KINDS[usize::from(legacy)].1));
        world.run(&format!("-n {} delete plan table", world.home)).await;
        world.until_swept("table").await;
    }
}

#[tokio::test]
#[ignore = "needs KYVERNO_BIN"]
async fn a_validating_policy_judges_each_request_with_kyverno() {
    run_tables(false).await;
}

#[tokio::test]
#[ignore = "needs KYVERNO_BIN"]
async fn a_legacy_policy_judges_each_request_with_kyverno() {
    run_tables(true).await;
}

#[tokio::test]
#[ignore = "needs KYVERNO_BIN"]
async fn engines_change_with_no_gap_and_a_dead_one_stops_no_pod_with_kyverno() {
    let world = World::with_shop("switch").await;
    let mut kyverno = Kyverno::from_env(&world.cluster).await.unwrap().expect("KYVERNO_BIN is not set");
    world.run("create rolebinding tenant --clusterrole=cluster-admin --user=tenant").await;
    world.freeze("moving", &["block-create", "block-delete", SCALING[0]], json!({})).await;
    for (user, (legacy, kind)) in ["alice", "bob"].into_iter().zip(KINDS) {
        use_kyverno(&world, legacy).await;
        eventually("the change of engine", async || {
            assert!(world.scaling_is_refused("prober").await, "scaling was let through on the way to {kind}");
            when(world.plan_when("moving", |_| true).await, |plan| {
                renders(plan, kind) && items(&plan["spec"]["renderedPolicies"]).len() == 4
            })
        })
        .await;
        world.assert_refused(user, "delete service web").await;
        let plural = if legacy { "policies.kyverno.io" } else { "namespacedvalidatingpolicies" };
        world.assert_refused("admin", &format!("--as=tenant delete {plural} --all")).await;
    }
    // Kyverno's Events about the same two requests have had time to arrive, and add nothing.
    tokio::time::sleep(std::time::Duration::from_secs(4)).await;
    let rows = world.violations_when(|_| true).await;
    assert_eq!(
        rows.iter().map(|row| json!([row["user"], row["outcome"], row["count"]])).collect::<Vec<_>>(),
        [json!([BOB, "refused", 1]), json!([ALICE, "refused", 1])]
    );

    kyverno.kill().await;
    world.evict_and_await_replacement().await;
    world.plan_when("moving", |plan| plan["spec"]["health"] == "degraded").await;
}
