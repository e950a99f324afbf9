//! Real projects, damaged at random and rolled back.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use holdfast_model::discovery::ObjectRef;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::*;

const AT_ONCE: usize = 4;

fn path(object: &ObjectRef) -> String {
    let (group, version, plural) = object.kind.coordinates();
    let root = if group.is_empty() { "/api".to_owned() } else { format!("/apis/{group}") };
    format!("{root}/{version}/namespaces/{}/{plural}/{}", object.namespace, object.name)
}

/// Everything but the object's identity, its status, and what the cluster allocates or keeps for itself.
async fn content(world: &World, object: &ObjectRef) -> Value {
    let mut live = world.object(&path(object)).await;
    let mut annotations = live["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| !holdfast_model::history::is_set_by_cluster(key));
    live["metadata"] = json!({ "labels": live["metadata"]["labels"], "annotations": annotations });
    live["status"] = Value::Null;
    if let Some(spec) = live["spec"].as_object_mut().filter(|spec| spec.get("clusterIP") != Some(&json!("None"))) {
        spec.retain(|key, _| !["clusterIP", "clusterIPs", "volumeName"].contains(&key.as_str()));
    }
    live
}

/// A patch, or nothing for a delete.
fn harm(object: &ObjectRef, random: &mut StdRng) -> Option<Value> {
    let noise = format!("x{}", random.random::<u32>());
    let in_container = |field: &str, value| {
        let path = format!("/spec/template/spec/containers/0/{field}");
        json!([{ "op": "add", "path": path, "value": value }])
    };
    Some(match (object.kind.to_string().as_str(), random.random_range(0..4)) {
        // A claim that a pod uses would only wait to be deleted.
        (kind, 0) if kind != "PersistentVolumeClaim" => return None,
        ("Deployment" | "StatefulSet", 1) => in_container("image", json!(noise)),
        ("Deployment" | "StatefulSet", 2) => in_container("env", json!([{ "name": "NOISE", "value": noise }])),
        ("ConfigMap", 1 | 2) => json!({ "data": { "noise": noise } }),
        ("Secret", 1 | 2) => json!({ "stringData": { "password": noise } }),
        ("Service", 1) => json!([{ "op": "replace", "path": "/spec/ports/0/targetPort", "value": 4321 }]),
        ("Service", 2) => json!({ "spec": { "selector": { "noise": noise } } }),
        ("CronJob", 1 | 2) => json!({ "spec": { "schedule": "1 2 29 2 *" } }),
        _ => json!({ "metadata": { "labels": { "noise": noise }, "annotations": { "noise": noise } } }),
    })
}

#[tokio::test]
#[ignore = "needs HOLDFAST_TEST_DATA"]
async fn every_application_is_restored_after_random_edits_and_deletes_with_test_data() {
    let mut world = World::stopped("restore").await;
    let files = std::fs::read_dir(test_data("manifests")).unwrap().map(|file| file.unwrap().path());
    let mut projects: Vec<String> =
        files.map(|file| file.file_stem().unwrap().to_string_lossy().into_owned()).collect();
    projects.sort();
    let namespaces: Vec<String> = projects.iter().map(|project| format!("{}-{project}", world.namespace)).collect();
    stream::iter(projects.iter().zip(&namespaces))
        .map(|(project, namespace)| world.load_project_without_pods(project, namespace))
        .buffered(AT_ONCE)
        .count()
        .await;
    world.start().await;
    let world = &world;

    let mut applications: Vec<(String, Vec<ObjectRef>)> = Vec::new();
    for namespace in &namespaces {
        let found = world.applications_in(namespace).await;
        assert!(!items(&found).is_empty(), "{namespace} has no application");
        let members = |it: &Value| serde_json::from_value(it["resources"].clone()).unwrap();
        applications.extend(items(&found).iter().map(|it| (it["id"].as_str().unwrap().to_owned(), members(it))));
    }
    let mut originals = BTreeMap::new();
    for (id, members) in &applications {
        world.history_when(id, |history| history["snapshots"][0]["generation"] == 1).await;
        world.object_when(&world.own(&format!("applicationsasresources/{id}")), Value::is_object).await;
        assert_eq!(world.call("PUT", id, "snapshots/1/pin", Value::Null).await.0, 204);
        for member in members {
            originals.insert(member, content(world, member).await);
        }
    }

    let mut random = StdRng::seed_from_u64(7);
    for (object, original) in &originals {
        let (status, reply) = match harm(object, &mut random) {
            Some(patch) => world.request("PATCH", &path(object), patch).await,
            None => world.request("DELETE", &path(object), Value::Null).await,
        };
        assert!(status == 200 && content(world, object).await != *original, "{object} was not harmed: {reply}");
    }
    let rollbacks = stream::iter(&applications).map(|(id, members)| async move {
        // Ticked, so that shared objects are restored too.
        world.roll_back(id, json!({ "targetGeneration": 1, "include": members })).await
    });
    rollbacks.buffer_unordered(AT_ONCE).count().await;
    let autoscaled = |object: &ObjectRef| {
        let mut neighbours = originals.iter().filter(|(other, _)| other.namespace == object.namespace);
        neighbours.any(|(_, other)| other["spec"]["scaleTargetRef"]["name"] == *object.name)
    };
    for (object, original) in &originals {
        let mut restored = content(world, object).await;
        // The real autoscaler has been at work meanwhile, and its count is not a rollback's to change.
        if object.kind.is_workload() && autoscaled(object) {
            restored["spec"]["replicas"] = original["spec"]["replicas"].clone();
        }
        assert_eq!(restored, *original, "{object}");
    }
}
