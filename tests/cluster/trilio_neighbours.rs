//! Trilio instances and Operators among what others have put into the cluster.

use holdfast_sandbox::TRILIO_CHART;
use serde_json::{Value, json};

use crate::support::*;

const LABEL: &str = "operators.coreos.com/etcd.tools";

fn deployment(name: &str, labels: Value, tag: &str) -> String {
    let pod = json!({ "metadata": { "labels": { "pod": name } }, "spec": { "containers": [{ "name": "main", "image": format!("main:{tag}") }] } });
    let spec =
        json!({ "selector": { "matchLabels": { "pod": name } }, "template": pod, "progressDeadlineSeconds": 600 });
    json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": name, "labels": labels }, "spec": spec }).to_string()
}

fn names(operator: &Value) -> Vec<String> {
    let refs = items(&operator["status"]["components"]["refs"]).iter();
    refs.map(|one| format!("{}/{}", one["kind"].as_str().unwrap(), one["name"].as_str().unwrap())).collect()
}

#[tokio::test]
async fn holdfast_keeps_to_what_is_its_own() {
    let island = Island::new("neighbours").await;
    assert_eq!(island.api_when("operator-setup", |setup| setup["mode"].is_string()).await["mode"], "off");
    island.install_crds(concat!(env!("CARGO_MANIFEST_DIR"), "/crds/foreign").as_ref()).await;
    island.add_namespace(TRILIO).await;
    refuses_unlisted_namespaces_and_foreign_releases(&island).await;
    refuses_a_second_cluster_wide_instance(&island).await;
    leaves_a_release_whose_objects_another_has_taken_over(&island).await;
    gives_way_to_trilios_operator(&island).await;
    gathers_an_operators_components(&island).await;
    only_reads_under_olm(&island).await;
}

async fn refuses_unlisted_namespaces_and_foreign_releases(island: &Island) {
    let stray = instance("main", &island.namespace, json!({}));
    assert_eq!(answered(422, island.api("POST", "trilio/instances").json(&stray)).await["field"], "metadata.namespace");
    island.apply(&stray.to_string()).await;
    let path = INSTANCE.replace(TRILIO, &island.namespace);
    let stray = island.object_when(&path, |stray| says(stray, "Irreconcilable", "no Admin has listed")).await;
    assert!(stray["metadata"]["finalizers"].is_null());

    island.helm(&format!("install {RELEASE} {TRILIO_CHART} --set standIn.replicas=0")).await;
    island.apply_in(TRILIO, &instance("main", TRILIO, json!({})).to_string()).await;
    island.condition("Irreconcilable", "did not create the Helm release").await;
    island.run("-n trilio-system delete tvm main").await;
    assert_eq!(island.revisions().await, ["deployed"]);

    island.apply_in(TRILIO, &instance("main", TRILIO, json!({})).to_string()).await;
    island.helm(&format!("uninstall {RELEASE}")).await;
    island.settled_at(1).await;
}

async fn refuses_a_second_cluster_wide_instance(island: &Island) {
    island.set(json!({ "namespaces": [TRILIO, island.namespace] })).await;
    let path = INSTANCE.replace(TRILIO, &island.namespace);
    island
        .object_when(&path, |second| {
            says(second, "Irreconcilable", "must be the only one, and trilio-system/main exists")
        })
        .await;
    let third = instance("third", TRILIO, json!({ "applicationScope": "Namespaced" }));
    assert_eq!(answered(422, island.api("POST", "trilio/instances").json(&third)).await["field"], "applicationScope");
    island.run("delete tvm main").await;
    island.settled_at(1).await;
}

async fn leaves_a_release_whose_objects_another_has_taken_over(island: &Island) {
    let hand_to =
        |release| format!("-n {TRILIO} annotate deployment --all --overwrite meta.helm.sh/release-name={release}");
    island.run(&hand_to("mine")).await;
    island.run("-n trilio-system delete tvm main").await;
    assert_eq!(island.revisions().await, ["deployed"]);
    island.page_when("/trilio", |page| page.contains("would delete objects of trilio-system/mine")).await;

    island.run(&hand_to(RELEASE)).await;
    island.apply_in(TRILIO, &instance("main", TRILIO, json!({})).to_string()).await;
    island.settled_at(1).await;
}

async fn gives_way_to_trilios_operator(island: &Island) {
    island.apply(&deployment("theirs", json!({ "app.kubernetes.io/name": "k8s-triliovault-operator" }), "crash")).await;
    island.object_when(INSTANCE, |instance| items(&instance["metadata"]["finalizers"]).is_empty()).await;
    let conditions = json!([
        { "type": "Updated", "status": "True", "lastTransitionTime": "2027-01-02T00:00:00Z" },
        { "type": "ReleaseFailed", "status": "True", "lastTransitionTime": "2027-01-01T00:00:00Z" },
    ]);
    let manifest = "kind: Secret\nmetadata: { name: theirs }\nstringData: { a: in-the-clear }\n";
    let status =
        json!({ "conditions": conditions, "releaseVersion": "5.2.0", "deployedRelease": { "manifest": manifest } });
    island.patch(&format!("{INSTANCE}/status"), json!({ "status": status })).await;
    let route = "trilio/instances/trilio-system/main";
    let shown = island.api_when(route, |instance| instance["version"] == "5.2.0").await;
    assert_eq!([&shown["state"], &shown["keeper"]["kind"]], ["deployed", "trilioOperator"]);
    assert!(shown["rendered"].as_str().unwrap().contains("theirs") && !shown.to_string().contains("in-the-clear"));

    // Holdfast's chart has no such version, and is not asked.
    answered(202, island.api("POST", &format!("{route}/upgrade")).json(&json!({ "version": "6.0.0" }))).await;
    assert_eq!(island.object(INSTANCE).await["spec"]["trilioVaultAppVersion"], "6.0.0");
    answered(204, island.api("DELETE", &format!("{route}?confirm=main"))).await;
    island.object_when(INSTANCE, Value::is_null).await;
    assert_eq!(island.revisions().await, ["deployed"]);
}

async fn gathers_an_operators_components(island: &Island) {
    let path = format!("{OPERATORS}/etcd.tools");
    island.apply(&deployment("etcd", json!({ LABEL: "", "tier": "core" }), "1.0")).await;
    for (kind, name, tier) in [("configmap", "b", "core"), ("configmap", "a", "extra"), ("serviceaccount", "z", "old")]
    {
        island.run(&format!("create {kind} {name}")).await;
        island.run(&format!("label {kind} {name} {LABEL}=any tier={tier}")).await;
    }
    island.create(OPERATORS, json!({ "apiVersion": "operators.coreos.com/v1", "kind": "Operator", "metadata": { "name": "etcd.tools" }, "spec": {} })).await;
    let all = ["ConfigMap/a", "ConfigMap/b", "Deployment/etcd", "ServiceAccount/z"];
    let operator = island.object_when(&path, |operator| names(operator) == all).await;
    let own = json!({ "key": LABEL, "operator": "Exists" });
    assert_eq!(operator["status"]["components"]["labelSelector"], json!({ "matchExpressions": [own] }));
    let shown = island.api_when("operators/etcd.tools", |operator| operator["health"]["status"] == "healthy").await;
    assert_eq!(shown["keptBy"]["kind"], "nothing");

    let narrowing = json!([
        { "key": "tier", "operator": "In", "values": ["core", "old"] },
        { "key": "tier", "operator": "NotIn", "values": ["old"] },
        { "key": "retired", "operator": "DoesNotExist" },
    ]);
    island
        .patch(
            &format!("{path}/status"),
            json!({ "status": { "components": { "labelSelector": { "matchExpressions": narrowing } } } }),
        )
        .await;
    island.object_when(&path, |operator| names(operator) == ["ConfigMap/b", "Deployment/etcd"]).await;
    island.run("label configmap b retired=yes").await;
    island.object_when(&path, |operator| names(operator) == ["Deployment/etcd"]).await;
    island.run("delete deployment etcd").await;
    island.object_when(&path, |operator| names(operator).is_empty()).await;
}

async fn only_reads_under_olm(island: &Island) {
    island.apply(&deployment("olm", json!({ "app": "olm-operator" }), "crash")).await;
    island.api_when("operator-setup", |setup| setup["mode"] == "olm").await;
    let failed = json!({ "type": "Failed", "status": "True", "message": "install timed out" });
    let csv = json!({ "apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "name": "etcd.v1", "conditions": [failed] });
    let path = format!("{OPERATORS}/etcd.tools");
    let written = island
        .patch(&format!("{path}/status?fieldManager=olm"), json!({ "status": { "components": { "refs": [csv] } } }))
        .await;
    let shown = island.api_when("operators/etcd.tools", |operator| operator["health"]["status"] == "down").await;
    assert_eq!(
        [&shown["health"]["reason"], &shown["keptBy"]["kind"]],
        ["ClusterServiceVersion etcd.v1: install timed out", "labelledComponents"]
    );

    // Its field manager alone shows that OLM is there.
    island.run("delete deployment olm").await;
    let command = format!("kubectl get clusterserviceversion.operators.coreos.com -A -l {LABEL}");
    island.page_when("/operators/etcd.tools", |page| page.contains(&command)).await;
    assert_eq!(island.object(&path).await["metadata"]["resourceVersion"], written["metadata"]["resourceVersion"]);
}
