//! Two Holdfasts on one bucket. The tests talk to the one that begins as the follower.

use std::time::{Duration, Instant};

use holdfast_sandbox::{Bucket, Holdfast};
use serde_json::{Value, json};

use crate::support::*;

const FAILOVER: Duration = Duration::from_secs(20);
const SCALE_OTHER: &str = "scale deployment other --replicas=3";

/// Returns the leader too. `other` is frozen, and the API server calls only the follower's witness.
async fn pair(stem: &str) -> (World, Holdfast, Bucket) {
    let (mut world, bucket) = tokio::join!(World::stopped(stem), Bucket::start());
    let bucket = bucket.unwrap();
    let mut leader = world.replica(&bucket);
    world.holdfast.use_bucket(&bucket);
    let witness = format!("127.0.0.1:{}", holdfast_sandbox::free_port().unwrap());
    world.holdfast.set_variable("HOLDFAST_WITNESS_LISTEN", &witness);
    leader.set_variable("HOLDFAST_WITNESS_URL", &format!("https://{witness}"));
    world.apply(&format!("{SHOP}\n---\n{}", bulk_manifests())).await;
    world.object_when(&world.path("deployments/web"), |web| web["status"]["readyReplicas"] == 1).await;
    leader.start().await.unwrap();
    world.start().await;
    world.history_when("web", |history| history["snapshots"][0]["healthy"] == true).await;
    world.until_witnessed().await;
    let scope = json!({ "type": "applications", "applicationIds": [world.id("other")] });
    world.freeze("hold", &["block-replica-scaling"], json!({ "scope": scope })).await;
    (world, leader, bucket)
}

async fn until_succeeded(world: &World, holder: &Value) {
    let is_another = |now: &Value| now.is_string() && now != holder;
    eventually("a new leader", async || when(world.lease_holder().await, is_another)).await;
}

#[tokio::test]
async fn a_follower_serves_everything_and_takes_over_from_a_leader_killed_mid_rollback() {
    let (mut world, mut leader, bucket) = pair("failover").await;
    let mut events = world.api("GET", "events").send().await.unwrap();
    answered(201, world.draft("before")).await;
    world.assert_drafted_once("before").await;
    while !String::from_utf8_lossy(&events.chunk().await.unwrap().unwrap()).contains("plans") {}
    world.assert_refused("bob", SCALE_OTHER).await;
    world.until_attempts(1).await;
    let mut on_a_folder = Holdfast::new(binary(), &world.cluster.kubeconfig("admin"), &world.home).unwrap();
    assert!(on_a_folder.start().await.is_err() && on_a_folder.log().contains("not a local folder"));
    let elsewhere = World::stopped("stranger").await;
    let mut stranger = elsewhere.replica(&bucket);
    assert!(stranger.start().await.is_err() && stranger.log().contains("another namespace or cluster"));
    assert!(world.get("/metrics").await.text().await.unwrap().contains("\nholdfast_leading 0"));

    let holder = world.lease_holder().await;
    world.begin_bulk_rollback().await;
    leader.kill().await;
    let killed = Instant::now();
    assert!(world.restored().await < BULK);
    // The follower answers from the storage, and spools what it sees.
    let while_nobody_leads = async {
        assert_eq!(world.json(&format!("/api/v1/applications/{}", world.id("other"))).await["plans"][0]["id"], "hold");
        world.history_when("web", |history| history["snapshots"][0].is_object()).await;
        world.until_attempts(1).await;
        world.assert_refused("alice", SCALE_OTHER).await;
        assert_eq!(world.get_as("hf_unknown", "/api/v1/plans").await.0, 401);
        world.until_drafted("during").await;
    };
    tokio::join!(while_nobody_leads, async {
        until_succeeded(&world, &holder).await;
        assert!(killed.elapsed() < FAILOVER, "{:?}", killed.elapsed());
    });
    println!("a write was answered {:?} after the kill", killed.elapsed());
    world.assert_bulk_rollback_ends_as_one_cycle().await;
    world.until_attempts(2).await;
    let refusals = async || Value::from(world.audit_log("kind=refusal").await);
    eventually("the refusal", async || when(refusals().await, |found| items(found).len() == 1)).await;

    leader.start().await.unwrap();
    std::mem::swap(&mut world.holdfast, &mut leader);
    leader.stop().await;
    let stopped = Instant::now();
    answered(201, world.draft("after")).await;
    println!("a write was answered {:?} after the clean stop", stopped.elapsed());
    // Waiting for the Lease to lapse would take longer.
    assert!(stopped.elapsed() < Duration::from_secs(11), "{:?}", stopped.elapsed());
    for name in ["before", "during", "after"] {
        world.assert_drafted_once(name).await;
    }
    world.until_attempts(2).await;
    world.assert_refused("alice", SCALE_OTHER).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_a_leader_paused_mid_rollback_writes_nothing_more_and_follows() {
    let (mut world, mut leader, _bucket) = pair("paused").await;
    let holder = world.lease_holder().await;
    world.begin_bulk_rollback().await;
    leader.set_paused(true).unwrap();
    assert!(world.restored().await < BULK);
    world.assert_refused("bob", SCALE_OTHER).await;
    until_succeeded(&world, &holder).await;
    world.assert_bulk_rollback_ends_as_one_cycle().await;
    world.until_drafted("during").await;
    // The paused leader still means to restore this one.
    let (last, successor) = (world.path("configmaps/m9"), world.lease_holder().await);
    assert_eq!(world.request("DELETE", &last, Value::Null).await.0, 200);

    leader.set_paused(false).unwrap();
    eventually("it to follow", async || when(leader.log().into(), |log| log.to_string().contains("following"))).await;
    assert!(world.object(&last).await.is_null());
    assert_eq!(world.lease_holder().await, successor);
    assert_eq!(world.finished_rollback("web").await["status"], "success");

    // It leads again from what is stored, so both chains are read and checked.
    world.until_attempts(1).await;
    world.holdfast.stop().await;
    std::mem::swap(&mut world.holdfast, &mut leader);
    world.until_drafted("after").await;
    world.assert_drafted_once("during").await;
    world.until_attempts(1).await;
    assert!(!world.holdfast.log().contains("does not verify"));
}
