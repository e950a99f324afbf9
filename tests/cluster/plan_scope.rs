//! What a plan covers, and what it must leave running.

use serde_json::{Value, json};

use crate::support::*;

const FULL_FREEZE: &[&str] = &["block-create", "block-update", "block-delete"];

fn covers(plan: &Value, name: &str) -> bool {
    is_ready(plan)
        && items(&plan["status"]["coverage"]["applications"])
            .iter()
            .flat_map(|app| items(&app["objects"]))
            .any(|object| object["name"] == name)
}

#[tokio::test]
async fn an_application_cannot_be_left_by_relabelling_and_new_members_are_covered() {
    let mut world = World::with_shop("relabel").await;
    world.freeze("stay", &["block-delete"], json!({})).await;
    world.run("label deployment web app=elsewhere --overwrite").await;
    world.application("elsewhere", Value::is_object).await;
    world.holdfast.kill().await;

    // With Holdfast away, only the policy itself can know the newcomer.
    world.apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: newcomer, labels: {app: web}}").await;
    world.assert_refused("alice", "delete configmap newcomer").await;
    world.start().await;
    world.run("create secret generic late").await;
    world
        .run(r#"patch statefulset cache -p {"spec":{"template":{"spec":{"imagePullSecrets":[{"name":"late"}]}}}}"#)
        .await;
    world.plan_when("stay", |plan| covers(plan, "late")).await;
    for object in ["deployment web", "configmap settings", "secret late"] {
        world.assert_refused("alice", &format!("delete {object}")).await;
    }
    world.run("delete deployment other").await;
}

#[tokio::test]
async fn a_plan_outlives_one_of_its_applications_and_stays_editable() {
    let world = World::with_shop("vanish").await;
    let both = json!({ "scope": { "type": "applications", "applicationIds": [world.id("web"), world.id("other")] } });
    world.freeze("both", &["block-replica-scaling"], both.clone()).await;
    world.run("delete deployment other").await;
    world.plan_when("both", |plan| plan["spec"]["healthDetail"].to_string().contains(&world.id("other"))).await;
    world.freeze("both", &["block-replica-scaling", "block-delete"], both).await;
    world.assert_refused("alice", "delete deployment web").await;
    world.apply(SHOP).await;
    world.assert_refused("alice", "scale deployment other --replicas=1").await;
}

#[tokio::test]
async fn a_full_freeze_keeps_the_application_running() {
    let world = World::with_shop("alive").await;
    world.apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: leaving, finalizers: [example.com/hold]}").await;
    world.run("delete configmap leaving --wait=false").await;
    // A schedule that was missed a moment ago fires at once, so the CronJob runs as soon as its status says so.
    world.run(r#"patch cronjob nightly -p {"spec":{"schedule":"@yearly"}}"#).await;
    world.freeze("full", FULL_FREEZE, json!({ "scope": world.whole_namespace() })).await;

    world.evict_and_await_replacement().await;

    let batch = format!("/apis/batch/v1/namespaces/{}", world.namespace);
    world
        .patch(
            &format!("{batch}/cronjobs/nightly/status"),
            json!({ "status": { "lastScheduleTime": in_seconds(-400 * 86_400) } }),
        )
        .await;
    world.object_when(&format!("{batch}/jobs"), |jobs| jobs["items"][0]["status"]["succeeded"] == 1).await;

    world.run(r#"patch configmap leaving --type=merge -p {"metadata":{"finalizers":null}}"#).await;
    world.apply(&SHOP.replace("0 0 29 2 *", "@yearly")).await;
    world.assert_refused("alice", &format!("delete namespace {}", world.namespace)).await;
    assert_eq!(world.object(&format!("/api/v1/namespaces/{}", world.namespace)).await["status"]["phase"], "Active");
    let rows = world.violations_when(|rows| !rows.is_empty()).await;
    assert_eq!(rows.iter().map(|row| &row["target"]["kind"]).collect::<Vec<_>>(), ["Namespace"]);
}

#[tokio::test]
async fn owners_near_and_remote_cannot_be_deleted() {
    let world = World::with_shop("owners").await;
    // As the chart's `rbac.extraRules` would: an owner's own owners are found by reading it.
    world.run("create role owners --verb=get --resource=leases").await;
    world.run(&format!("create rolebinding owners --role=owners --serviceaccount={}:holdfast", world.home)).await;
    let own = async |path: String, owner: Value| {
        let reference = json!({ "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"] });
        world.patch(&path, json!({ "metadata": { "ownerReferences": [reference] } })).await;
    };
    let leases = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", world.namespace);
    let remote = world
        .create("/apis/rbac.authorization.k8s.io/v1/clusterroles", json!({ "metadata": { "name": world.namespace } }))
        .await;
    let near = world.create(&leases, json!({ "metadata": { "name": "parent" } })).await;
    world.create(&leases, json!({ "metadata": { "name": "unrelated" } })).await;
    own(format!("{leases}/parent"), remote).await;
    own(format!("/apis/apps/v1/namespaces/{}/deployments/web", world.namespace), near).await;
    world.freeze("owners", &["block-delete"], json!({})).await;
    world.assert_refused("alice", "delete lease parent").await;
    world.assert_refused("alice", &format!("delete clusterrole {}", world.namespace)).await;
    world.run("delete lease unrelated").await;
}

#[tokio::test]
async fn exclusions_and_extra_kinds_narrow_and_widen_a_plan() {
    let world = World::with_shop("narrow").await;
    world.run("create quota limits --hard=secrets=100").await;
    let exclusions = json!([{ "kind": "secret" }, { "kind": "Deployment", "name": "other" }]);
    let extra_kinds = json!([{ "apiVersion": "v1", "kind": "ResourceQuota" }]);
    world
        .freeze(
            "narrow",
            FULL_FREEZE,
            json!({ "scope": world.whole_namespace(), "exclusions": exclusions, "extraKinds": extra_kinds }),
        )
        .await;
    world.run("label secret keys touched=yes").await;
    world.run("scale deployment other --replicas=1").await;
    world.assert_refused("alice", SCALE_WEB).await;
    world.assert_refused("alice", "delete quota limits").await;
}

#[tokio::test]
async fn an_extra_kind_with_the_name_of_a_built_in_is_not_taken_for_it() {
    let world = World::with_shop("namesake").await;
    let (group, crds) =
        (format!("{}.example.com", world.namespace), "/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    let schema = json!({ "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } });
    let spec = json!({
        "group": group,
        "scope": "Namespaced",
        "names": { "kind": "HorizontalPodAutoscaler", "plural": "namesakes", "singular": "namesake" },
        "versions": [{ "name": "v1", "served": true, "storage": true, "schema": schema }],
    });
    world.create(crds, json!({ "metadata": { "name": format!("namesakes.{group}") }, "spec": spec })).await;
    let namesakes = format!("/apis/{group}/v1/namespaces/{}/namesakes", world.namespace);
    world.object_when(&namesakes, Value::is_object).await;
    world.object_when(&format!("/apis/{group}/v1"), Value::is_object).await;
    let mut kind = json!({ "apiVersion": format!("{group}/v1"), "kind": "HorizontalPodAutoscaler" });
    let terms = json!({ "scope": world.whole_namespace(), "extraKinds": [kind] });
    world.freeze("namesake", &["block-replica-scaling", "block-delete"], terms).await;

    kind["metadata"] = json!({ "name": "own" });
    world.create(&namesakes, kind).await;
    let refusal = world.request_as(Some(BOB), "DELETE", &format!("{namesakes}/own"), Value::Null).await.body;
    assert!(refusal.to_string().contains("Holdfast plan"), "{refusal}");
    let built_in = format!("/apis/autoscaling/v2/namespaces/{}/horizontalpodautoscalers", world.namespace);
    let target = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": "other" });
    let autoscaler = json!({ "metadata": { "name": "own" }, "spec": { "maxReplicas": 3, "scaleTargetRef": target } });
    let refusal = world.request_as(Some(BOB), "POST", &built_in, autoscaler).await.body;
    assert!(refusal.to_string().contains("Holdfast plan"), "{refusal}");
}

#[tokio::test]
async fn a_namespace_that_does_not_exist_is_pointed_out() {
    let world = World::new("typo").await;
    let scope = json!({ "type": "namespaces", "namespaces": [world.namespace, "prodution"] });
    let plan = world.freeze("typo", FULL_FREEZE, json!({ "scope": scope })).await;
    assert_eq!(plan["spec"]["healthDetail"], json!(["The namespace prodution does not exist at present."]));
}

#[tokio::test]
async fn nothing_is_relabelled_out_of_a_plan_before_its_window_opens() {
    let world = World::with_shop("early").await;
    let scope = json!({ "type": "applications", "applicationIds": [world.id("other")] });
    let range = json!({ "startAt": in_seconds(3600), "endAt": in_seconds(7200) });
    world
        .freeze("early", &["block-delete"], json!({ "scope": scope, "timeMode": "time_range", "timeRange": range }))
        .await;
    world.run("label deployment other app.kubernetes.io/part-of=elsewhere").await;
    world.application("other", Value::is_null).await;
    world.edit_plan("early", json!({ "timeRange": { "startAt": in_seconds(-1) } })).await;
    world.plan_when("early", is_ready).await;
    world.assert_refused("alice", "delete deployment other").await;
}

#[tokio::test]
async fn a_stateful_set_cannot_be_made_to_delete_protected_claims() {
    let world = World::with_shop("claims").await;
    world.run("delete hpa cache").await;
    world.run(r#"patch statefulset cache -p {"spec":{"replicas":1,"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Delete"}}}"#).await;
    world.application("web", |web| web["health"]["desiredReplicas"] == 2).await;
    world.freeze("claims", &["block-storage-changes"], json!({})).await;
    world.assert_refused("alice", "scale statefulset cache --replicas=0").await;
    world.assert_refused("alice", r#"patch statefulset cache -p {"spec":{"replicas":0}}"#).await;
    world.run("scale statefulset cache --replicas=2").await;
}
