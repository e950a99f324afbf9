//! What a rollback restores, and what it leaves alone.

use serde_json::{Value, json};

use crate::support::*;

fn to_first() -> Value {
    json!({ "targetGeneration": 1 })
}

fn ticking(world: &World, generation: i64, objects: &[(&str, &str)]) -> Value {
    let include =
        objects.iter().map(|(kind, name)| json!({ "kind": kind, "namespace": world.namespace, "name": name }));
    json!({ "targetGeneration": generation, "include": include.collect::<Vec<_>>() })
}

#[tokio::test]
async fn fields_added_since_are_gone_objects_only_when_ticked_and_it_can_be_undone() {
    let world = World::with_recorded_shop("added").await;
    let original = world.object(&world.path("deployments/web")).await;
    world.run("set env deployment/web EXTRA=1").await;
    world.run("label deployment/web extra=yes").await;
    world.run("delete secret keys").await;
    world.apply("apiVersion: v1\nkind: ConfigMap\nmetadata: { name: later, labels: { app: web } }").await;
    world.application("web", |web| web["resources"].to_string().contains("later")).await;

    world.add_rollback(1).await;
    let entry = world.finished_rollback("web").await;
    assert_eq!((&entry["status"], &entry["progress"]), (&json!("success"), &json!({ "done": 2, "total": 2 })));
    assert_eq!(entry["left"], json!([format!("ConfigMap {}/later: Added since", world.namespace)]));
    let restored = world.object(&world.path("deployments/web")).await;
    assert_eq!(
        (&restored["spec"], &restored["metadata"]["labels"]),
        (&original["spec"], &original["metadata"]["labels"])
    );
    assert_eq!(world.object(&world.path("secrets/keys")).await["data"]["password"], "cGxhbnRlZC1zZWNyZXQtdmFsdWU=");

    world.roll_back("web", json!({ "targetGeneration": entry["undoGeneration"] })).await;
    assert_eq!(world.object(&world.path("deployments/web")).await["metadata"]["labels"]["extra"], "yes");
    world.roll_back("web", ticking(&world, 1, &[("ConfigMap", "later")])).await;
    assert!(world.object(&world.path("configmaps/later")).await.is_null());
}

#[tokio::test]
async fn the_dry_run_names_an_immutable_field_before_anything_changes() {
    let world = World::with_recorded_shop("immutable").await;
    world.run("delete statefulset cache").await;
    world.apply(&SHOP.replace("role: cache", "role: store").replace("colour: blue", "colour: red")).await;
    assert!(world.refused_rollback(to_first()).await.contains("StatefulSet"));
    world.add_rollback(1).await;
    let entry = world.finished_rollback("web").await;
    assert!(entry["status"] == "failed" && entry["error"].to_string().contains("are forbidden"), "{entry}");
    assert_eq!(world.object(&world.path("configmaps/settings")).await["data"]["colour"], "red");
}

#[tokio::test]
async fn allocations_are_kept_and_a_claim_is_never_shrunk_or_deleted() {
    let door = "apiVersion: v1\nkind: Service\nmetadata: { name: door }\n\
                spec: { type: NodePort, selector: { app: web }, ports: [{ port: 80 }] }";
    let claim = |name: &str, size: &str| {
        let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": size } } });
        let metadata = json!({ "name": name, "labels": { "app": "web" } });
        json!({ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec }).to_string()
    };
    let world = World::with_recorded("allocated", &format!("{door}\n---\n{}", claim("grown", "1Gi"))).await;
    world.run("delete service/door pvc/grown").await;
    world.apply(&door.replace("port: 80", "port: 80, targetPort: 81")).await;
    world.apply(&(claim("grown", "2Gi") + &claim("later", "1Gi"))).await;
    world.run("label pvc uploads extra=yes").await;
    world.application("web", |web| web["resources"].to_string().contains("later")).await;
    let spec = async |resource| world.object(&world.path(resource)).await["spec"].take();
    let (mut service, uploads) = (spec("services/door").await, spec("persistentvolumeclaims/uploads").await);

    world.roll_back("web", ticking(&world, 1, &[("PersistentVolumeClaim", "later")])).await;
    service["ports"][0]["targetPort"] = 80.into();
    assert_eq!(spec("services/door").await, service);
    let restored = world.object(&world.path("persistentvolumeclaims/uploads")).await;
    assert_eq!((&restored["spec"], &restored["metadata"]["labels"]), (&uploads, &Value::Null));
    assert_eq!(spec("persistentvolumeclaims/grown").await["resources"]["requests"]["storage"], "2Gi");
    let later = world.object(&world.path("persistentvolumeclaims/later")).await;
    assert!(later.is_object() && later["metadata"]["deletionTimestamp"].is_null());
}

#[tokio::test]
async fn a_job_is_not_run_again_and_an_autoscalers_count_is_left_alone() {
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: { name: migrate, labels: { app: web } }\n\
               spec: { template: { spec: { restartPolicy: Never, containers: [{ name: main, image: migrate:1 }] } } }";
    let world = World::with_recorded("job", job).await;
    world.run("delete job migrate").await;
    world.run("scale statefulset cache --replicas=2").await;
    world.run("set image statefulset/cache cache=cache:2").await;
    let entry = world.roll_back("web", ticking(&world, 1, &[("Job", "migrate")])).await;
    assert!(entry["left"].to_string().contains("migrate: A Job is not run again"), "{entry}");
    assert!(world.object(&world.path("jobs/migrate")).await.is_null());
    let cache = world.object(&world.path("statefulsets/cache")).await["spec"].take();
    assert_eq!(cache["replicas"], 2);
    assert_eq!(cache["template"]["spec"]["containers"][0]["image"], "registry.example.com/cache:1.0");
}

#[tokio::test]
async fn the_preview_warns_of_a_deployment_tool_and_its_later_revert_is_reported() {
    let world = World::with_recorded_shop("gitops").await;
    world.run("label deployment/web kustomize.toolkit.fluxcd.io/name=shop").await;
    world.record(NEW_IMAGE).await;
    assert!(world.preview(1).await["warnings"][0].as_str().unwrap().starts_with("Flux manages"));
    world.roll_back("web", to_first()).await;
    let revert = world.record(NEW_IMAGE).await;
    let rollback = world.changes(&format!("application={}&class=rollback", world.id("web"))).await.remove(0);
    assert_eq!(rollback["changedBy"], json!([{ "kind": "user", "name": ALICE }]));
    assert_eq!((&revert["reverts"], &revert["severity"]), (&rollback["generation"], &json!("high")));
}

#[tokio::test]
async fn shared_objects_and_rotated_secrets_are_left_and_listed_unless_ticked() {
    let world = World::with_recorded_shop("shared").await;
    world.run("set env deployment/other --from=configmap/settings").await;
    world.application("other", |other| other["resources"].to_string().contains("settings")).await;
    world.patch(&world.path("configmaps/settings"), json!({ "data": { "colour": "red" } })).await;
    let annotations = json!({ "cert-manager.io/certificate-name": "web" });
    let renewed = json!({ "metadata": { "annotations": annotations }, "stringData": { "password": "new" } });
    world.patch(&world.path("secrets/keys"), renewed).await;

    let left = world.roll_back("web", to_first()).await["left"].to_string();
    assert!(left.contains("keys: Rotated by cert-manager") && left.contains("settings: Shared with other."), "{left}");
    assert_eq!(world.object(&world.path("configmaps/settings")).await["data"]["colour"], "red");
    world.roll_back("web", ticking(&world, 1, &[("ConfigMap", "settings")])).await;
    assert_eq!(world.object(&world.path("configmaps/settings")).await["data"]["colour"], "blue");
    assert_eq!(world.object(&world.path("secrets/keys")).await["data"]["password"], "bmV3");
}

#[tokio::test]
async fn an_application_that_was_deleted_whole_comes_back_with_its_namespace() {
    let mut world = World::with_recorded_shop("whole").await;
    world.run(&format!("delete namespace {}", world.namespace)).await;
    let cycles = world.cycles_when("web", |cycles| cycles.iter().any(|cycle| cycle["severity"] == "critical")).await;
    assert_eq!(cycles[1]["changedBy"], by_user(ALICE));
    world.holdfast.kill().await;
    world.start().await;
    world.page_when("/changes", |page| page.contains("Deleted applications") && page.contains(&world.id("web"))).await;

    world.roll_back("web", to_first()).await;
    world.application("web", |web| web["health"]["status"] == "healthy" && items(&web["resources"]).len() == 10).await;
    let namespace = world.object(&format!("/api/v1/namespaces/{}", world.namespace)).await;
    assert_eq!(namespace["metadata"]["labels"]["test"], world.namespace);
}

#[tokio::test]
async fn an_object_that_changed_after_it_left_the_application_is_left_alone() {
    let world = World::with_recorded_shop("left").await;
    world.run("set env deployment/web PASSWORD-").await;
    world.application("web", |web| items(&web["resources"]).len() == 9).await;
    let rotated = world.patch(&world.path("secrets/keys"), json!({ "stringData": { "password": "rotated" } })).await;
    let entry = world.roll_back("web", json!({ "targetGeneration": 1 })).await;
    assert!(entry["left"].to_string().contains("cannot be undone"), "{entry}");
    assert_eq!(world.object(&world.path("secrets/keys")).await["data"], rotated["data"]);
}

#[tokio::test]
async fn a_stateful_set_gets_past_the_pod_that_its_bad_template_left() {
    let world = World::with_recorded_shop("stuck").await;
    world.run("set image statefulset/cache cache=registry.example.com/cache:missing").await;
    world.run("scale statefulset cache --replicas=1").await;
    world.application("web", |web| web["health"]["status"] == "degraded").await;
    world.roll_back("web", json!({ "targetGeneration": 1 })).await;
    world.application("web", |web| web["health"]["status"] == "healthy" && web["health"]["readyReplicas"] == 2).await;
}

#[tokio::test]
async fn nothing_is_restored_into_a_namespace_that_is_being_deleted() {
    let world = World::with_recorded(
        "dying",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: slow, finalizers: [example.com/hold]}",
    )
    .await;
    world.run(&format!("delete namespace {} --wait=false", world.namespace)).await;
    assert!(
        world
            .refused_rollback(json!({ "targetGeneration": 1 }))
            .await
            .contains("is being deleted; restore once it is gone")
    );
    world.patch(&world.path("configmaps/slow"), json!({ "metadata": { "finalizers": null } })).await;
}
