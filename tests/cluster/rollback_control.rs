//! Who may roll back and when, and what becomes of a rollback that is cut short.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

async fn rolling_back_in_bulk(stem: &str) -> World {
    let world = World::with_recorded(stem, &bulk_manifests()).await;
    world.begin_bulk_rollback().await;
    world
}

#[tokio::test]
async fn a_crash_mid_way_resumes_and_is_one_cycle() {
    let mut world = rolling_back_in_bulk("crash").await;
    world.holdfast.kill().await;
    assert!(world.restored().await < BULK);
    assert_eq!(world.object(&world.resource("web")).await["spec"]["rollbacks"][0]["status"], "in_progress");
    world.start().await;
    world.assert_bulk_rollback_ends_as_one_cycle().await;
}

#[tokio::test]
async fn an_abort_mid_way_stops_and_is_never_a_success() {
    let world = rolling_back_in_bulk("abort").await;
    assert_eq!(world.call("POST", "web", "rollbacks/abort", Value::Null).await.0, 204);
    let cycles = world.cycles_when("web", |cycles| classes(cycles).contains(&"rollback")).await;
    assert!(cycles.last().unwrap()["summary"].as_str().unwrap().starts_with("Partly rolled back"));
    assert_eq!(world.finished_rollback("web").await["status"], "aborted");
    assert!(world.restored().await < BULK);
}

#[tokio::test]
async fn a_refusal_mid_way_fails_with_the_real_cause() {
    let second = "apiVersion: v1\nkind: Service\nmetadata: { name: second }\n\
                  spec: { selector: { app: web }, ports: [{ port: 80 }] }";
    let world = World::with_recorded("midway", second).await;
    world.run("delete service/web service/second").await;
    // Each Service passes its dry run, but the quota has room for only one.
    world.run("create quota tight --hard=services=1").await;
    world.object_when(&world.path("resourcequotas/tight"), |quota| quota["status"]["used"]["services"] == "0").await;
    world.add_rollback(1).await;
    let entry = world.finished_rollback("web").await;
    assert_eq!(
        (&entry["status"], &entry["progress"]),
        (&json!("failed"), &json!({ "done": 1, "total": 2 })),
        "{entry}"
    );
    assert!(entry["error"].to_string().contains("exceeded quota"), "{entry}");
}

#[tokio::test]
async fn rollbacks_of_one_application_run_one_at_a_time() {
    let world = World::with_recorded_shop("queue").await;
    world.record(NEW_IMAGE).await;
    let pending = [1, 2, 1].map(|generation| json!({ "targetGeneration": generation, "status": "pending" }));
    world.patch(&world.resource("web"), json!({ "spec": { "rollbacks": pending } })).await;
    world.history_when("web", |history| history["rollbacks"][2]["status"] == "success").await;
    let query = format!("application={}&class=rollback", world.id("web"));
    let images = world.changes(&query).await.into_iter().map(|mut it| it["changes"][0]["fields"][0]["after"].take());
    assert!(images.eq(["legacy", "2.0", "legacy"].map(|tag| format!("registry.example.com/web:{tag}"))));
}

#[tokio::test]
async fn a_freeze_stops_a_rollback_unless_an_owner_overrides_it_with_a_reason() {
    let world = World::with_recorded_shop("frozen").await;
    world.record(NEW_IMAGE).await;
    world.freeze("sale", &["block-update"], json!({})).await;
    assert!(
        world.refused_rollback(json!({ "targetGeneration": 1, "overrideReason": " " })).await.contains("Plan sale")
    );
    world.add_rollback(1).await;
    assert!(world.finished_rollback("web").await["error"].to_string().contains("Plan sale"));

    let user = world.object(&world.own("users")).await["items"][0]["metadata"]["name"].take();
    let user = world.own(&format!("users/{}", user.as_str().unwrap()));
    let overriding = json!({ "targetGeneration": 1, "overrideReason": "checkout is down" });
    let answers = async |role: &str, route, status: u16| {
        world.patch(&user, json!({ "spec": { "assignedRoles": [role] } })).await;
        let ask =
            async || when(world.call("POST", "web", route, overriding.clone()).await.0.into(), |it| *it == status);
        eventually(role, ask).await;
    };
    answers("read-only", "rollbacks/preview", 403).await;
    let writes = [("POST", "sync"), ("POST", "rollbacks/abort"), ("PUT", "snapshots/1/pin")];
    for (status, _) in join_all(writes.map(|(method, route)| world.call(method, "web", route, Value::Null))).await {
        assert_eq!(status, 403);
    }
    answers("contributor", "rollbacks/preview", 200).await;
    answers("contributor", "rollbacks", 403).await;
    answers("owner", "rollbacks", 202).await;

    assert_eq!(world.finished_rollback("web").await["status"], "success");
    assert_eq!(world.image().await, "registry.example.com/web:legacy");
    let report = world.report_when("sale", |report| events(report).contains(&"exemptionRevoked")).await;
    assert!(report["journal"].to_string().contains("by alice@example.com: checkout is down"));
    assert!(events(&report).contains(&"changeLanded"));
    world.assert_refused("admin", NEW_IMAGE).await;
}
