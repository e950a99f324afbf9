//! The ledger of attempts, as the witness feeds it.

use serde_json::{Value, json};

use crate::support::*;

const SCALING: &[&str] = &["block-replica-scaling"];

/// Plan, user, rule, outcome and count of each row, sorted.
fn summary(rows: &[Value]) -> Vec<String> {
    let line = |row: &Value| {
        ["planId", "user", "templateID", "outcome", "count"]
            .map(|field| row[field].to_string().replace('"', ""))
            .join(" ")
    };
    let mut lines: Vec<String> = rows.iter().map(line).collect();
    lines.sort();
    lines
}

fn scale(world: &World) -> String {
    format!("/apis/apps/v1/namespaces/{}/deployments/web/scale", world.namespace)
}

#[tokio::test]
async fn overlapping_plans_each_record_their_own_outcome() {
    let world = World::with_shop("overlap").await;
    world.freeze("strict", SCALING, json!({})).await;
    world.freeze("watching", &["block-update"], json!({ "mode": "audit", "scope": world.whole_namespace() })).await;
    world.assert_refused("bob", SCALE_WEB).await;
    let audited = world.kubectl("alice", "label configmap settings touched=yes").await;
    assert!(
        audited.success && audited.stderr.contains("Warning:") && audited.stderr.contains("Plan watching"),
        "{audited:?}"
    );
    let rows = world.violations_when(|rows| rows.len() == 3).await;
    let expected = [
        "strict bob@example.com block-replica-scaling refused 1",
        "watching alice@example.com block-update audited 1",
        "watching bob@example.com block-update audited 1",
    ];
    assert_eq!(summary(&rows), expected);
    assert_eq!(
        rows[2]["target"],
        json!({ "kind": "Deployment", "namespace": world.namespace, "name": "web", "subresource": "scale" })
    );
}

#[tokio::test]
async fn dry_runs_and_harmless_replaces_are_no_violations() {
    let world = World::with_shop("harmless").await;
    world.freeze("full", &["block-update"], json!({})).await;
    assert!(world.scaling_is_refused(ALICE).await);
    let service =
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}, ports: [{port: 80}]}";
    assert!(world.kubectl_with("alice", "replace -f -", Some(service)).await.success);

    // A permitted write straight after a refused one, on the same version, must not be taken for it.
    let settings = format!("/api/v1/namespaces/{}/configmaps/settings", world.namespace);
    assert_eq!(
        world.request_as(Some(BOB), "PATCH", &settings, json!({ "data": { "colour": null } })).await.status,
        403
    );
    assert_eq!(
        world.request_as(Some(BOB), "PATCH", &settings, json!({ "data": { "colour": "blue" } })).await.status,
        200
    );
    assert_eq!(
        summary(&world.violations_when(|rows| !rows.is_empty()).await),
        ["full bob@example.com block-update refused 1"]
    );
}

#[tokio::test]
async fn a_retrying_controller_is_one_row_that_outlives_the_plan_and_a_restart() {
    let mut world = World::with_shop("retry").await;
    world.freeze("brief", SCALING, json!({})).await;
    for _ in 0..300 {
        world
            .request_as(
                Some("system:serviceaccount:ci:deployer"),
                "PATCH",
                &scale(&world),
                json!({ "spec": { "replicas": 5 } }),
            )
            .await;
    }
    let expected = ["brief system:serviceaccount:ci:deployer block-replica-scaling refused 300"];
    world.violations_when(|rows| summary(rows) == expected).await;
    world.run(&format!("-n {} delete plan brief", world.home)).await;
    world.until_swept("brief").await;
    world.holdfast.stop().await;
    world.start().await;
    assert_eq!(summary(&world.violations_when(|_| true).await), expected);
    let report = world.report_when("brief", |report| report["ledger"]["verified"] == true).await;
    assert!(report["ledger"]["head"]["length"].as_u64().unwrap() < 50, "{}", report["ledger"]);

    let segment = world.holdfast.data().join(format!("ledger/v1/{:020}.jsonl", 0));
    std::fs::write(&segment, std::fs::read_to_string(&segment).unwrap().replace("ci:deployer", "ci:innocent")).unwrap();
    let report = world.report_when("brief", |report| report["ledger"]["verified"] == false).await;
    assert!(report["ledger"]["problem"].as_str().unwrap().contains("was altered"), "{}", report["ledger"]);
}

#[tokio::test]
async fn an_exemption_lets_its_subject_in_until_it_expires_and_each_use_is_recorded() {
    let world = World::with_shop("exempt").await;
    let exemption = |kind, name, seconds| json!({ "kind": kind, "name": name, "reason": "incident", "expiresAt": in_seconds(seconds) });
    let lasting = [exemption("Group", "responders", 3600), exemption("ServiceAccount", "ops/pager", 3600)];
    world.freeze("exempt", SCALING, json!({ "exemptions": lasting })).await;
    let users = [
        ("carol responders", 200),
        ("system:serviceaccount:ops:pager", 200),
        ("system:serviceaccount:ci:deployer", 403),
    ];
    for (replicas, (user, status)) in (2..).zip(users) {
        assert_eq!(
            world
                .request_as(Some(user), "PATCH", &scale(&world), json!({ "spec": { "replicas": replicas } }))
                .await
                .status,
            status,
            "{user}"
        );
    }
    let expected = [
        "exempt carol block-replica-scaling exempted 1",
        "exempt system:serviceaccount:ci:deployer block-replica-scaling refused 1",
        "exempt system:serviceaccount:ops:pager block-replica-scaling exempted 1",
    ];
    world.violations_when(|rows| summary(rows) == expected).await;

    world.edit_plan("exempt", json!({ "exemptions": [exemption("User", BOB, 8)] })).await;
    world.until_scaling_is_refused(BOB, false).await;
    assert!(world.scaling_is_refused("carol responders").await);
    world.until_scaling_is_refused(BOB, true).await;
}

#[tokio::test]
async fn nobody_without_the_secret_address_can_forge_a_record() {
    let world = World::with_shop("witness").await;
    world.freeze("heard", SCALING, json!({})).await;
    let authors =
        format!("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{}.witness", world.home);
    let url = world.object(&authors).await["webhooks"][0]["clientConfig"]["url"].as_str().unwrap().to_owned();
    let mut config = kube::Config::new(format!("https://{}", url.split('/').nth(2).unwrap()).parse().unwrap());
    config.accept_invalid_certs = true;
    let post = async |path: &str| {
        let request = axum::http::Request::post(path).body(b"{}".to_vec().into()).unwrap();
        kube::Client::try_from(config.clone()).unwrap().send(request).await.unwrap().status()
    };
    assert_eq!(post("/guess/write").await, 404);
    assert_eq!(post(&format!("/{}/write", url.split('/').nth(3).unwrap())).await, 400);
}

#[tokio::test]
async fn a_witness_out_of_reach_is_reported_and_the_plan_still_refuses() {
    let mut world = World::with_shop("unheard").await;
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    world.holdfast.kill().await;
    world.holdfast.set_variable("HOLDFAST_WITNESS_URL", &format!("https://{closed_port}"));
    world.start().await;
    world.freeze("unheard", SCALING, json!({})).await;
    world.assert_refused("alice", SCALE_WEB).await;
    world
        .report_when("unheard", |report| report["notRecording"].to_string().contains("did not reach the witness"))
        .await;
    world.page_when("/plans/unheard", |page| page.to_lowercase().contains("attempts are not being recorded")).await;
}
