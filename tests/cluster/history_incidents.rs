//! What history says when health drops.

use serde_json::{Value, json};

use crate::support::*;

fn deployment(name: &str, tag: &str, pod: Value) -> String {
    let labels = json!({ "app": name });
    let mut spec = json!({ "containers": [{ "name": "main", "image": format!("registry.example.com/app:{tag}") }] });
    spec.as_object_mut().unwrap().extend(pod.as_object().cloned().unwrap_or_default());
    let template = json!({ "metadata": { "labels": labels }, "spec": spec });
    let spec = json!({ "progressDeadlineSeconds": 2, "selector": { "matchLabels": labels }, "template": template });
    json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": { "name": name }, "spec": spec }).to_string()
}

#[tokio::test]
async fn an_incident_names_the_change_before_it_and_a_rollback_ends_it() {
    let world = World::with_recorded_shop("incident").await;
    world.configure(json!({ "snapshots": { "maxPerApp": 1 } })).await;
    world.run("set image deployment/web web=registry.example.com/web:missing").await;
    let incident = world.history_when("web", |history| history["incident"].is_object()).await["incident"].take();
    assert_eq!((&incident["cause"], &incident["lastHealthy"]), (&json!("image_pull"), &json!(1)));
    assert_eq!((&incident["suspect"]["generation"], &incident["suspect"]["changedBy"]), (&json!(2), &by_user(ALICE)));
    assert!(incident["evidence"].to_string().contains("Failed to pull image"), "no Event is quoted: {incident}");
    let advice = world.cli("history web.NS").await.stderr;
    assert!(advice.contains(&format!("holdfast rollback {} --to 1", world.id("web"))), "{advice}");

    world.roll_back("web", json!({ "targetGeneration": 1 })).await;
    world.history_when("web", |history| history["rollbacks"][0]["health"] == "healthy").await;
    let cycles = world.cycles_when("web", |cycles| cycles.len() == 5).await;
    assert_eq!(classes(&cycles), ["topology", "deployment", "incident", "rollback", "recovery"]);
}

#[tokio::test]
async fn an_application_that_is_down_when_first_seen_has_a_cause_and_blames_no_change() {
    let mut world = World::stopped("causes").await;
    let absent = json!([{ "secretRef": { "name": "absent" } }]);
    let needs_secret = json!({ "containers": [{ "name": "main", "image": "app:1", "envFrom": absent }] });
    let cases = [
        ("out_of_memory", "oom", Value::Null),
        ("crash_loop", "crash", Value::Null),
        ("failing_probe", "unready", Value::Null),
        ("missing_source", "1", needs_secret),
        ("unschedulable", "1", json!({ "nodeSelector": { "disk": "none" } })),
        ("stuck_rollout", "1", json!({ "serviceAccountName": "absent" })),
    ];
    let name = |cause: &str| cause.replace('_', "-");
    world
        .apply(&cases.iter().map(|(cause, tag, pod)| deployment(&name(cause), tag, pod.clone())).collect::<String>())
        .await;
    world
        .object_when(&world.path("pods"), |pods| {
            let is_judged = |pod: &Value| {
                pod["status"]["containerStatuses"].is_array() || pod.to_string().contains("Unschedulable")
            };
            items(&pods["items"]).iter().filter(|pod| is_judged(pod)).count() == 5
        })
        .await;
    world.start().await;
    for (cause, ..) in cases {
        let incident =
            world.history_when(&name(cause), |history| history["incident"].is_object()).await["incident"].take();
        assert_eq!((&incident["cause"], &incident["suspect"]), (&json!(cause), &Value::Null), "{incident}");
    }
}

#[tokio::test]
async fn a_rollout_is_progressing_until_its_deadline_and_then_an_incident_with_the_pods_reason() {
    let world = World::with_recorded_shop("stuck").await;
    world.record("set image deployment/web web=registry.example.com/web:unready").await;
    world.application("web", |web| web["health"]["reason"].to_string().contains("readiness probe")).await;
    world.application("web", |web| web["health"]["status"] == "progressing").await;
    assert!(world.history_when("web", Value::is_object).await["incident"].is_null());
    world.patch(&world.path("deployments/web"), json!({ "spec": { "progressDeadlineSeconds": 1 } })).await;
    world.application("web", |web| web["health"]["status"] == "degraded").await;
    let incident = world.history_when("web", |history| history["incident"].is_object()).await["incident"].take();
    assert_eq!((&incident["cause"], &incident["lastHealthy"]), (&json!("failing_probe"), &json!(1)));
}

#[tokio::test]
async fn an_open_incident_follows_its_cause_and_scaling_to_zero_proves_nothing_healthy() {
    let world = World::with_recorded_shop("zero").await;
    for (tag, cause) in [("crash", "crash_loop"), ("missing", "image_pull")] {
        world.run(&format!("set image deployment/web web=registry.example.com/web:{tag}")).await;
        world.history_when("web", |history| history["incident"]["cause"] == cause).await;
    }
    world.run("scale deployment web --replicas=0").await;
    world.history_when("web", |history| history["incident"].is_null()).await;
    world.run("scale deployment web --replicas=1").await;
    assert_eq!(
        world.history_when("web", |history| history["incident"].is_object()).await["incident"]["lastHealthy"],
        1
    );
}

#[tokio::test]
async fn a_missing_secret_is_blamed_on_whoever_deleted_it() {
    let world = World::with_recorded_shop("blame").await;
    assert!(world.kubectl("bob", "delete secret keys").await.success);
    world.cycles_when("web", |cycles| cycles.len() == 2).await;
    world.run("rollout restart deployment/web").await;
    let incident = world.history_when("web", |history| history["incident"].is_object()).await["incident"].take();
    assert_eq!((&incident["suspect"]["changedBy"], &incident["lastHealthy"]), (&by_user(BOB), &json!(1)));
}
