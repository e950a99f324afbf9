//! Retention, and what happens when stored history is damaged.

use std::fs;

use serde_json::{Map, Value, json};

use crate::support::*;

fn recolour(colour: &str) -> String {
    format!(r#"patch configmap settings -p {{"data":{{"colour":"{colour}"}}}}"#)
}

async fn blob_of(world: &World, position: usize) -> std::path::PathBuf {
    let history = world.history_when("web", |history| history["snapshots"][position].is_object()).await;
    world.blobs("snapshots").join(history["snapshots"][position]["stored"]["name"].as_str().unwrap())
}

#[tokio::test]
async fn the_limit_applies_at_once_and_spares_pinned_snapshots_and_the_log() {
    let world = World::with_recorded_shop("kept").await;
    for colour in ["red", "green", "red"] {
        world.record(&recolour(colour)).await;
    }
    assert_eq!(fs::read_dir(world.blobs("snapshots")).unwrap().count(), 3, "equal states share a blob");
    assert_eq!(world.call("PUT", "web", "snapshots/3/pin", Value::Null).await.0, 204);
    world.history_when("web", |history| history["snapshots"][3]["healthy"] == true).await;
    world.configure(json!({ "snapshots": { "maxPerApp": 1 } })).await;
    world.object_when(&world.resource("web"), |resource| generations(&resource["spec"]["snapshots"]) == [3, 4]).await;
    assert_eq!(fs::read_dir(world.blobs("snapshots")).unwrap().count(), 2);
    assert_eq!(world.call("GET", "web", "changes/2", Value::Null).await.1["changes"][0]["fields"][0]["before"], "blue");
    assert_eq!(
        world.refused_rollback(json!({ "targetGeneration": 2 })).await,
        "generation 2 has no snapshot; retained: 3, 4"
    );
}

#[tokio::test]
async fn a_history_too_large_for_etcd_is_capped_in_the_resource_and_whole_in_the_log() {
    let world = World::with_recorded_shop("large").await;
    for round in 0..4 {
        let data: Map<String, Value> =
            (0..300).map(|key| (format!("k{key}"), format!("{round:x>1000}").into())).collect();
        world.patch(&world.path("configmaps/settings"), json!({ "data": data })).await;
        world.sync("web").await;
    }
    let resource =
        world.object_when(&world.resource("web"), |it| generations(&it["spec"]["changeLog"]).contains(&5)).await;
    assert!(resource["spec"].to_string().len() < 10_000);
    let (mut cycles, mut cursor) = (Vec::new(), String::new());
    loop {
        let page =
            world.json(&format!("/api/v1/changes?application={}&limit=2&cursor={cursor}", world.id("web"))).await;
        cycles.extend(items(&page["items"]).iter().cloned());
        let Some(next) = page["nextCursor"].as_str() else { break };
        cursor = next.to_owned();
    }
    assert!(cycles[..4].iter().all(|cycle| items(&cycle["changes"][0]["fields"]).len() == 300));
    let cycles = Value::from(cycles);
    assert_eq!(generations(&cycles), [5, 4, 3, 2, 1]);
    assert!(cycles.to_string().len() > 1_500_000);
    assert_eq!(world.call("GET", "web", "changes/2", Value::Null).await.1, cycles[3]);
}

#[tokio::test]
async fn a_damaged_or_missing_snapshot_is_named_before_the_cluster_is_touched() {
    let world = World::with_recorded_shop("damaged").await;
    world.record(&recolour("red")).await;
    world.record(NEW_IMAGE).await;
    let mut bytes = fs::read(blob_of(&world, 0).await).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0x55;
    fs::write(blob_of(&world, 0).await, bytes).unwrap();
    fs::remove_file(blob_of(&world, 1).await).unwrap();

    assert!(world.refused_rollback(json!({ "targetGeneration": 1 })).await.contains("is damaged"));
    for (generation, cause) in [(2, "it is missing"), (99, "generation 99 has no snapshot")] {
        world.add_rollback(generation).await;
        let entry = world.finished_rollback("web").await;
        assert!(entry["status"] == "failed" && entry["error"].to_string().contains(cause), "{entry}");
    }
    assert_eq!(world.image().await, "registry.example.com/web:2.0");
    assert_eq!(world.call("GET", "web", "snapshots/3", Value::Null).await.0, 200);

    fs::remove_file(blob_of(&world, 2).await).unwrap();
    assert!(world.record(&recolour("green")).await["note"].to_string().contains("it is missing"));
}

#[tokio::test]
async fn a_damaged_chronicle_is_set_aside_and_its_snapshots_stay_usable() {
    let mut world = World::with_recorded_shop("salvage").await;
    world.record(NEW_IMAGE).await;
    world.object_when(&world.resource("web"), |resource| generations(&resource["spec"]["snapshots"]) == [1, 2]).await;
    world.holdfast.kill().await;
    fs::write(world.blobs("chronicles"), "torn").unwrap();
    world.start().await;
    world.history_when("web", |history| generations(&history["snapshots"]) == [1, 2, 3]).await;
    assert_eq!(fs::read_to_string(world.blobs("damaged")).unwrap(), "torn");
    world.roll_back("web", json!({ "targetGeneration": 1 })).await;
    assert_eq!(world.image().await, "registry.example.com/web:legacy");
}

#[tokio::test]
async fn a_lost_key_stops_rollbacks_until_it_is_put_back_and_the_rest_stays_readable() {
    let mut world = World::with_recorded_shop("key").await;
    world.record(NEW_IMAGE).await;
    let secret = format!("/api/v1/namespaces/{}/secrets/holdfast-history-key", world.home);
    let key = world.object(&secret).await["data"]["key"].take();
    world.holdfast.kill().await;
    world.request("DELETE", &secret, Value::Null).await;
    world.start().await;

    let cycles = world.cycles_when("web", |cycles| cycles.len() == 3).await;
    assert!(cycles[2]["note"].to_string().contains("encryption key was replaced"));
    assert!(
        world.refused_rollback(json!({ "targetGeneration": 1 })).await.contains("holdfast-history-key no longer holds")
    );
    assert_eq!(world.call("GET", "web", "snapshots/1", Value::Null).await.0, 200);

    world.patch(&secret, json!({ "data": { "earlier": key } })).await;
    world.holdfast.kill().await;
    world.start().await;
    world.sync("web").await;
    assert_eq!(world.roll_back("web", json!({ "targetGeneration": 1 })).await["progress"]["total"], 1);
}

#[tokio::test]
async fn while_storage_refuses_writes_no_rollback_starts_and_no_change_is_lost() {
    let world = World::with_recorded_shop("full").await;
    world.record(NEW_IMAGE).await;
    world.record(&recolour("red")).await;
    // A folder in the way of the blob fails its write, as a full disk would. Going back to blue needs that very blob.
    let blocked = blob_of(&world, 1).await;
    fs::remove_file(&blocked).unwrap();
    fs::create_dir_all(blocked.join("occupied")).unwrap();
    world.run(&recolour("blue")).await;
    world.page_when("/changes", |page| page.contains("Writing the history")).await;

    world.add_rollback(1).await;
    let entry = world.finished_rollback("web").await;
    assert!(entry["status"] == "failed" && entry["error"].to_string().contains("storage failed"), "{entry}");
    assert_eq!(world.image().await, "registry.example.com/web:2.0");

    fs::remove_dir_all(blocked).unwrap();
    assert_eq!(world.cycles_when("web", |cycles| cycles.len() == 4).await[3]["changedBy"], by_user(ALICE));
    world.page_when("/changes", |page| !page.contains("Writing the history")).await;
}
