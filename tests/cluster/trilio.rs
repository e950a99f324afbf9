//! A TrilioVaultManager's life, with the real Helm and the stand-in chart.

use holdfast_sandbox::TRILIO_CHART;
use serde_json::{Value, json};

use crate::support::*;

const CONFIG: &str = "/api/v1/namespaces/trilio-system/configmaps/k8s-triliovault-config";
const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/trilio-system/deployments/k8s-triliovault-control-plane";
const CLUSTER_ROLE: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles/main-trilio-system";
const API: &str = "trilio/instances/trilio-system/main";

#[tokio::test]
async fn an_instance_is_installed_changed_rescued_and_uninstalled() {
    let mut island = Island::new("trilio").await;
    island.api_when("trilio/settings", |setup| setup["crdInstalled"] == false).await;
    island.api_when("operator-setup", |setup| setup["mode"] == "off").await;
    let checks = answered(200, island.api("GET", "trilio/preflight")).await;
    let outcome =
        |title: &str| items(&checks["items"]).iter().find(|check| check["title"] == title).unwrap()["outcome"].clone();
    assert_eq!(
        ["Helm", "Trilio's chart", "Holdfast's rights", "VolumeSnapshot CRDs"].map(outcome),
        ["passed", "passed", "passed", "warning"]
    );

    answered(204, island.api("POST", "trilio/crd")).await;
    answered(204, island.api("POST", "operator-setup/crd")).await;
    lives_its_life(&mut island).await;
    ends_whatever_helm_does(&mut island).await;
}

#[tokio::test]
#[ignore = "needs HOLDFAST_TEST_DATA"]
async fn the_same_holds_under_the_real_crds_with_test_data() {
    let mut island = Island::new("real").await;
    for crd in ["crds/tvm-crd-5.0.0.yaml", "crds/olm-operator-crd.yaml"] {
        island.install_crds(&test_data(crd)).await;
    }
    island.add_namespace(TRILIO).await;
    let with_dex = json!({ "yaml": std::fs::read_to_string(test_data("tvm/tvm-07.yaml")).unwrap() });
    let with_dex = answered(200, island.api("POST", "trilio/imports").json(&with_dex)).await["manifest"].take();
    island.api_when("trilio/settings", |setup| setup["crdInstalled"] == true).await;
    let refusal = answered(422, island.api("POST", "trilio/instances").json(&with_dex)).await;
    assert_eq!(refusal["field"], "componentConfiguration.dex", "this older CRD would drop it");
    island.apply_in(TRILIO, &instance("main", TRILIO, json!({})).to_string()).await;
    island.settled_at(1).await;
    island.run("-n trilio-system delete tvm main").await;

    island.install_crds(&test_data("crds/tvm-crd.yaml")).await;
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/triliovaultmanagers.triliovault.trilio.io";
    let theirs = island.object(crd).await["spec"].take();
    lives_its_life(&mut island).await;
    assert_eq!(island.object(crd).await["spec"], theirs);
}

async fn lives_its_life(island: &mut Island) {
    let charts = ChartServer::with(&["4.0.0", "5.0.0", "5.1.0"]).await;
    installs_through_a_crash(island).await;
    changes_only_for_a_reason(island, &charts).await;
    rolls_back_failed_upgrades(island).await;
    restores_what_is_deleted(island).await;
    let with_an_operator = role_binding_watches(island).await;

    assert_eq!(answered(422, island.api("DELETE", &format!("{API}?confirm=other"))).await["field"], "confirm");
    answered(204, island.api("DELETE", &format!("{API}?confirm=main"))).await;
    for path in [INSTANCE, DEPLOYMENT, CLUSTER_ROLE, &format!("{OPERATORS}/main.trilio-system")] {
        island.object_when(path, Value::is_null).await;
    }
    assert_eq!(island.revisions().await, [""; 0]);
    let fewer =
        async || when(role_binding_watches(island).await.into(), |count| count.as_u64() < Some(with_an_operator));
    eventually("the search for components to end", fewer).await;
    let segments = std::fs::read_dir(island.holdfast.data().join("audit/v1")).unwrap();
    let audit: String = segments.map(|segment| std::fs::read_to_string(segment.unwrap().path()).unwrap()).collect();
    assert!(audit.contains("uninstall-trilio") && audit.contains("adminPassword"), "{audit}");
    assert!(!island.holdfast.log().contains(PASSWORD) && !audit.contains(PASSWORD));
}

/// Of Holdfast's features, only Operators watch this kind.
async fn role_binding_watches(island: &Island) -> u64 {
    let metrics = island.run("get --raw /metrics").await;
    let series =
        metrics.lines().filter(|line| line.starts_with("apiserver_longrunning") && line.contains("\"rolebindings\""));
    series.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

async fn installs_through_a_crash(island: &mut Island) {
    let values = json!({ "adminPassword": PASSWORD, "standIn": { "waitsFor": "gate" } });
    let spec = json!({ "trilioVaultAppVersion": "v5.0.0", "helmValues": values, "dataJobLimits": { "cpu": 2 } });
    let manifest = instance("main", TRILIO, spec);
    let preview = answered(200, island.api("POST", "trilio/previews").json(&manifest)).await;
    assert!(
        preview["rendered"].as_str().unwrap().contains("kind: Deployment")
            && !preview["rendered"].to_string().contains(PASSWORD)
    );
    answered(202, island.api("POST", "trilio/instances").json(&manifest)).await;
    island.object_when(DEPLOYMENT, Value::is_object).await;
    assert_eq!(answered(200, island.api("GET", API)).await["state"], "installing");

    island.holdfast.kill().await;
    assert_eq!(island.revisions().await, ["pending-install"]);
    island.run("-n trilio-system create configmap gate").await;
    island.start().await;
    let deployed = island.settled_at(1).await;
    let listed: Value = serde_json::from_str(&island.helm("list -o json").await).unwrap();
    assert_eq!(
        [&listed[0]["name"], &listed[0]["status"], &listed[0]["chart"]],
        [RELEASE, "deployed", "k8s-triliovault-5.0.0"]
    );

    let status = &deployed["status"];
    assert_eq!(
        [&status["releaseVersion"], &status["helmRevision"], &status["deployedRelease"]["name"]],
        [&json!("5.0.0"), &json!(1), &json!(RELEASE)]
    );
    assert!(says(&deployed, "Initialized", "dataJobLimits is deprecated"));
    assert!(
        island.object(CONFIG).await["data"]["SETTINGS"]
            .as_str()
            .unwrap()
            .contains(r#""dataJobResources":{"limits":{"cpu":2}}"#)
    );
    assert!(status["deployedRelease"]["manifest"].as_str().unwrap().contains("kind: Secret"));
    let page = island.get("/trilio/instances/trilio-system/main").await.text().await.unwrap();
    for shown in [status.to_string(), answered(200, island.api("GET", API)).await.to_string(), page] {
        assert!(
            [PASSWORD, "cGxhbnRlZC1odW50ZXIy", "only-the-secret"].iter().all(|secret| !shown.contains(secret)),
            "{shown}"
        );
    }
}

async fn changes_only_for_a_reason(island: &Island, charts: &ChartServer) {
    island.set(json!({ "chart": format!("http://{}", charts.address) })).await;
    // The same values in other words.
    island.change(json!({ "trilioVaultAppVersion": "5.0.0", "dataJobLimits": null, "dataJobResources": { "limits": { "cpu": 2 } } })).await;
    island.object_when(INSTANCE, |instance| !says(instance, "Initialized", "deprecated")).await;
    for (spec, stage, words) in [
        (json!({ "ingressConfig": { "host": "not a host" } }), "Irreconcilable", "ingressConfig.host"),
        (json!({ "ingressConfig": null, "trilioVaultAppVersion": "4.0.0" }), "Irreconcilable", "downgrade"),
        (
            json!({ "trilioVaultAppVersion": "9.9.9" }),
            "Irreconcilable",
            "trilioVaultAppVersion: the chart cannot be read",
        ),
        (json!({ "trilioVaultAppVersion": "5.0.0" }), "Deployed", "revision 1"),
    ] {
        island.change(spec).await;
        island.condition(stage, words).await;
    }
    island.settled_at(1).await;
    let upgrade = |version: &str| island.api("POST", &format!("{API}/upgrade")).json(&json!({ "version": version }));
    assert_eq!(answered(422, upgrade("4.0.0")).await["field"], "trilioVaultAppVersion");
    assert_eq!(island.revisions().await, ["deployed"]);

    answered(202, upgrade("5.1.0")).await;
    assert_eq!(island.settled_at(2).await["status"]["releaseVersion"], "5.1.0");

    island.set(json!({ "chart": format!("oci://{}/k8s-triliovault", charts.address) })).await;
    let mut manifest = answered(200, island.api("GET", &format!("{API}/export"))).await["manifest"].take();
    manifest["spec"]["logLevel"] = "debug".into();
    manifest["spec"]["pauseSchedule"] = true.into();
    answered(409, island.api("PUT", &format!("{API}?generation=1")).json(&manifest)).await;
    answered(202, island.api("PUT", API).json(&manifest)).await;
    assert_eq!(island.settled_at(3).await["spec"]["pauseSchedule"], true);
    assert_eq!(island.object(CONFIG).await["data"]["LOG_LEVEL"], "Debug");
    island.set(json!({ "chart": charts.archive("5.1.0") })).await;
}

async fn rolls_back_failed_upgrades(island: &mut Island) {
    island.change(json!({ "logLevel": "Trace", "helmValues": { "standIn": { "replicas": -1 } } })).await;
    assert_eq!(island.condition("ReleaseFailed", "rolled back").await["status"]["helmRevision"], 5);
    assert_eq!(island.object(CONFIG).await["data"]["LOG_LEVEL"], "Debug");

    // A restart does not try it again, which the next revision's number shows.
    island.holdfast.kill().await;
    island.patch(&format!("{INSTANCE}/status"), json!({ "status": { "conditions": [] } })).await;
    island.start().await;
    island.condition("ReleaseFailed", "must be greater than or equal to 0").await;
    island.change(json!({ "helmValues": { "standIn": { "replicas": 1, "waitsFor": "second-gate" } } })).await;
    island.object_when(DEPLOYMENT, |deployment| deployment.to_string().contains("second-gate")).await;
    island.holdfast.kill().await;
    assert_eq!(island.revisions().await[3..], ["failed", "deployed", "pending-upgrade"]);
    island.run("-n trilio-system create configmap second-gate").await;
    island.start().await;
    island.settled_at(8).await;
    assert_eq!(island.object(CONFIG).await["data"]["LOG_LEVEL"], "Trace");
}

async fn restores_what_is_deleted(island: &Island) {
    let operator = "operators/main.trilio-system";
    let is_whole = |operator: &Value| operator["componentCount"] == 6 && operator["health"]["status"] == "healthy";
    island.api_when(operator, is_whole).await;
    for path in [DEPLOYMENT, CLUSTER_ROLE, &format!("{OPERATORS}/main.trilio-system")] {
        let uid = island.object(path).await["metadata"]["uid"].take();
        island.request("DELETE", path, Value::Null).await;
        island.object_when(path, |object| object.is_object() && object["metadata"]["uid"] != uid).await;
    }
    assert_eq!(island.api_when(operator, is_whole).await["keptBy"]["name"], "main");
    assert_eq!(island.revisions().await.len(), 8);

    // Helm takes the restored objects as its own, and the manifest is now larger than etcd would store.
    island.change(json!({ "helmValues": { "standIn": { "ballast": 3 } } })).await;
    let shown = island.settled_at(9).await["status"]["deployedRelease"]["manifest"].take();
    assert!(
        shown.as_str().unwrap().contains("kind: Deployment") && shown.as_str().unwrap().contains("for their size: 3")
    );
}

async fn ends_whatever_helm_does(island: &mut Island) {
    island.set(json!({ "chart": TRILIO_CHART, "timeoutSeconds": 1 })).await;
    let never_ready = instance("main", TRILIO, json!({ "helmValues": { "standIn": { "waitsFor": "nothing" } } }));
    island.apply_in(TRILIO, &never_ready.to_string()).await;
    island.condition("ReleaseFailed", "").await;

    island.holdfast.kill().await;
    island.holdfast.set_variable("PATH", "/nonexistent");
    island.start().await;
    island.condition("ReleaseFailed", "the helm program is not on Holdfast's PATH").await;
    island.request("DELETE", INSTANCE, Value::Null).await;
    island.object_when(INSTANCE, Value::is_null).await;
    assert!(island.holdfast.log().contains("remove it with: helm uninstall main-trilio-system"));
}
