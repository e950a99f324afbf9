//! The single write path, and the schemas behind it.

use std::time::Duration;

use holdfast_model::resources::{self, Group, GroupSpec};
use holdfast_server::Store;
use kube::{Resource, ResourceExt};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_hundred_concurrent_updates_of_one_resource_lose_none() {
    let world = World::stopped("updates").await;
    // Two stores, as in two processes, so that updates conflict as well as queue.
    let stores = [Store::<Group>::new(&world.client, &world.home), Store::new(&world.client, &world.home)];
    stores[0].create(Group::new("crowd", GroupSpec::default())).await.unwrap();
    let updates = (0..100).map(|number| {
        stores[number % 2].update("crowd", move |group| {
            group.spec.member_ids.push(format!("user-{number:02}"));
            Ok(())
        })
    });
    futures::future::try_join_all(updates).await.unwrap();
    let mut members: Vec<String> =
        serde_json::from_value(world.object(&world.own("groups/crowd")).await["spec"]["memberIDs"].take()).unwrap();
    members.sort();
    assert_eq!(members, (0..100).map(|number| format!("user-{number:02}")).collect::<Vec<_>>());
}

#[tokio::test]
async fn an_unchanged_cluster_causes_no_write_even_across_a_restart() {
    let mut world = World::with_shop("quiet").await;
    let plan = world.plan("steady", &["block-delete"], json!({}));
    world.apply_plan(&plan).await;
    world.plan_when("steady", is_ready).await;
    let web = world.own(&format!("applicationsasresources/{}", world.id("web")));
    // On a busy cluster the first cycle can take longer to reach the resource than the quiet spell below lasts.
    let recorded = world.cycles_when("web", |cycles| !cycles.is_empty()).await.len();
    world.object_when(&web, |web| items(&web["spec"]["changeLog"]).len() >= recorded).await;
    let paths =
        [web, world.own("protectionplans/steady"), world.own("globalconfigs/global-config"), world.own("roles/admin")];
    let policy =
        format!("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/{}.steady", world.home);
    let versions = async |world: &World| {
        let mut versions = Vec::new();
        for path in paths.iter().chain([&policy]) {
            versions.push(world.object_when(path, Value::is_object).await["metadata"]["resourceVersion"].take());
        }
        Value::from(versions)
    };
    let before = eventually("the start to be over", async || {
        let first = versions(&world).await;
        tokio::time::sleep(Duration::from_secs(6)).await;
        when(versions(&world).await, |second| *second == first)
    })
    .await;

    assert!(world.apply_plan(&plan).await.contains("unchanged"), "re-applying the plan fights with Holdfast");
    world.holdfast.kill().await;
    world.start().await;
    world.page_when("/plans/steady", |page| page.contains("steady")).await;
    tokio::time::sleep(Duration::from_secs(4)).await;
    assert_eq!(versions(&world).await, before);
}

#[tokio::test]
async fn ids_are_filled_in_and_the_ai_key_moves_into_a_secret() {
    let world = World::new("tidy").await;
    world
        .apply_in(
            &world.home,
            "apiVersion: erpi.telark/v1alpha1\nkind: Group\nmetadata: {name: ops}\nspec: {name: Ops}",
        )
        .await;
    world.object_when(&world.own("groups/ops"), |group| group["spec"]["id"] == "ops").await;

    let config = json!({ "apiVersion": "erpi.telark/v1alpha1", "kind": "GlobalConfig", "metadata": { "name": "global-config" }, "spec": { "ai": { "apiKey": "planted-key" } } });
    world.apply_in(&world.home, &config.to_string()).await;
    let config = world
        .object_when(&world.own("globalconfigs/global-config"), |config| !config.to_string().contains("planted-key"))
        .await;
    assert!(config["spec"]["cluster"]["version"].as_str().unwrap().starts_with("v1."));
    assert_eq!(
        world.object(&format!("/api/v1/namespaces/{}/secrets/holdfast-ai", world.home)).await["data"]["apiKey"],
        "cGxhbnRlZC1rZXk="
    );
}

/// Sends the Rust type's own JSON, and returns what the API server kept of it.
async fn round_trip<K: Resource<DynamicType = ()> + Serialize + DeserializeOwned>(
    world: &World,
    sample: &Value,
) -> Value {
    let object: K = serde_json::from_value(sample.clone()).unwrap();
    let path = K::url_path(&(), Some(&*world.home).filter(|_| sample["kind"] != "Operator"));
    let mut stored =
        world.create(&format!("{path}?fieldValidation=Strict"), serde_json::to_value(&object).unwrap()).await;
    if sample["status"].is_object() {
        let status = serde_json::to_value(&object).unwrap()["status"].take();
        stored = world
            .patch(&format!("{path}/{}/status?fieldValidation=Strict", object.name_any()), json!({ "status": status }))
            .await;
    }
    serde_json::to_value(serde_json::from_value::<K>(stored).unwrap()).unwrap()
}

fn holds_all(stored: &Value, sample: &Value) -> bool {
    match sample {
        Value::Object(fields) => fields.iter().all(|(key, value)| holds_all(&stored[key], value)),
        Value::Array(values) => values.iter().enumerate().all(|(position, value)| holds_all(&stored[position], value)),
        _ => stored == sample,
    }
}

#[tokio::test]
async fn every_required_field_of_all_eleven_kinds_survives_a_write_and_a_read() {
    use resources::*;
    let world = World::stopped("fields").await;
    world.install_crds(concat!(env!("CARGO_MANIFEST_DIR"), "/crds/foreign").as_ref()).await;
    let samples: Vec<Value> =
        serde_saphyr::from_multiple(&include_str!("fixtures/resources.yaml").replace("$NAME", &world.namespace))
            .unwrap();
    assert_eq!(samples.len(), 11);
    for sample in &samples {
        let stored = match sample["kind"].as_str().unwrap() {
            "ApplicationAsResource" => round_trip::<ApplicationAsResource>(&world, sample).await,
            "ProtectionPlan" => round_trip::<ProtectionPlan>(&world, sample).await,
            "User" => round_trip::<User>(&world, sample).await,
            "UserPasskey" => round_trip::<UserPasskey>(&world, sample).await,
            "UserSession" => round_trip::<UserSession>(&world, sample).await,
            "Role" => round_trip::<Role>(&world, sample).await,
            "Group" => round_trip::<Group>(&world, sample).await,
            "Category" => round_trip::<Category>(&world, sample).await,
            "GlobalConfig" => round_trip::<GlobalConfig>(&world, sample).await,
            "TrilioVaultManager" => round_trip::<TrilioVaultManager>(&world, sample).await,
            "Operator" => round_trip::<Operator>(&world, sample).await,
            other => panic!("no type for {other}"),
        };
        assert!(holds_all(&stored, sample), "sent {sample}\ngot {stored}");
    }
    // While there is one, every other test's Holdfast would look for its components.
    world.run(&format!("delete operator {}", world.namespace)).await;
}
