//! After each fault: no acknowledged write is lost, no freeze is lifted, nothing is recorded twice, and nobody helps.

use std::{cell::RefCell, process::Stdio, time::Duration};

use holdfast_sandbox::{Bucket, ControlPlane, LinkState};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::support::*;

/// Starts Holdfast on the shop, with the scaling of `web` frozen.
async fn start_frozen(world: &mut World) {
    world.apply(SHOP).await;
    world.object_when(&world.path("deployments/web"), |web| web["status"]["readyReplicas"] == 1).await;
    world.start().await;
    world.history_when("web", |history| history["snapshots"][0]["healthy"] == true).await;
    world.freeze("hold", &["block-replica-scaling"], json!({})).await;
}

/// The image was changed during the fault.
async fn assert_recovered(world: &World) {
    world.until_drafted("afterwards").await;
    let has_image = |cycle: &&Value| cycle["changes"].to_string().contains("web:2.0");
    let cycles = world.cycles_when("web", |cycles| cycles.iter().any(|cycle| has_image(&cycle))).await;
    assert_eq!(cycles.iter().filter(has_image).count(), 1, "{cycles:?}");
    world.until_untroubled().await;
    world.assert_drafted_once("afterwards").await;
    assert!(world.scaling_is_refused(BOB).await);
    let report = world.report_when("hold", Value::is_object).await;
    assert!(!events(&report).contains(&"stopped"), "{report}");
}

async fn assert_serves_old_data(world: &World) {
    world.page_when("/applications", |page| page.contains("It last answered")).await;
    assert_eq!(items(&world.applications_in(&world.namespace).await).len(), 2);
    answered(200, world.api("GET", "plans/hold")).await;
    answered(503, world.api("PATCH", "plans/hold").json(&json!({ "priority": 3 }))).await;
    assert!(world.scaling_is_refused(BOB).await);
}

async fn kill_while_writing(mut world: World, rounds: usize) {
    start_frozen(&mut world).await;
    let acknowledged = RefCell::new(Vec::new());
    for round in 0..rounds {
        let wanted = acknowledged.borrow().len() + 2 + round;
        let drafts = async |writer: char| {
            for number in 0.. {
                let name = format!("draft{round}{writer}{number}x");
                if world.draft(&name).send().await.is_ok_and(|reply| reply.status() == 201) {
                    acknowledged.borrow_mut().push(name);
                }
            }
        };
        let snapshots_and_violations = async {
            for number in 0.. {
                let annotated = json!({ "metadata": { "annotations": { "change": format!("{round}-{number}") } } });
                world.patch(&world.path("deployments/other"), annotated).await;
                world.call("POST", "other", "sync", Value::Null).await;
                let scale = json!({ "spec": { "replicas": 3 } });
                assert_ne!(world.request("PATCH", &world.path("deployments/web/scale"), scale).await.0, 200);
            }
        };
        let enough =
            eventually("writes", async || when((acknowledged.borrow().len() >= wanted).into(), |it| it == true));
        let mut writing = Box::pin(async { tokio::join!(drafts('a'), drafts('b'), snapshots_and_violations) });
        tokio::select! {
            _ = enough => {}
            _ = &mut writing => unreachable!(),
        }
        // Holdfast finishes a write whose caller has hung up, so these are still under way.
        drop(writing);
        world.holdfast.kill().await;
        assert!(world.scaling_is_refused(BOB).await);
        if round == 0 {
            world.run(NEW_IMAGE).await;
        }
        world.start().await;
        world.until_drafted(&format!("round{round}")).await;
    }
    assert_recovered(&world).await;
    for name in acknowledged.take() {
        world.assert_drafted_once(&name).await;
    }
    let generations = generations(&world.cycles_when("other", |_| true).await.into());
    assert_eq!(generations, Vec::from_iter(1..=generations.len() as i64));
    let log = world.holdfast.log();
    assert!(!log.contains("does not verify") && !log.contains("damaged"), "{log}");
}

#[tokio::test]
async fn a_kill_amid_writes_loses_none_that_was_acknowledged() {
    kill_while_writing(World::stopped("kill").await, 2).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_a_kill_amid_writes_to_a_bucket_loses_none_that_was_acknowledged() {
    let (mut world, bucket) = (World::stopped("kill-s3").await, Bucket::start().await.unwrap());
    world.holdfast.use_bucket(&bucket);
    kill_while_writing(world, 3).await;
}

#[tokio::test]
async fn while_the_api_server_is_unreachable_pages_say_how_old_they_are() {
    let mut world = World::stopped("cut").await;
    let link = world.link_to_api_server().await;
    start_frozen(&mut world).await;
    link.set(LinkState::Cut);
    world.run(NEW_IMAGE).await;
    assert_serves_old_data(&world).await;
    let preview = format!("/applications/{}/rollback?to=1", world.id("web"));
    world.page_when(&preview, |page| page.contains("Try again") && page.contains(&format!("href=\"{preview}\""))).await;
    link.set(LinkState::Up);
    assert_recovered(&world).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_a_leader_outlasts_a_hung_api_server() {
    let (mut world, bucket) = (World::stopped("hung").await, Bucket::start().await.unwrap());
    world.holdfast.use_bucket(&bucket);
    let link = world.link_to_api_server().await;
    start_frozen(&mut world).await;
    let holder = world.lease_holder().await;
    link.set(LinkState::Hung);
    world.run(NEW_IMAGE).await;
    assert_serves_old_data(&world).await;
    link.set(LinkState::Up);
    assert_recovered(&world).await;
    assert_eq!(world.lease_holder().await, holder);
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_the_api_server_answers_429() {
    let mut world = World::stopped("busy").await;
    start_frozen(&mut world).await;
    let (flow, name) = ("/apis/flowcontrol.apiserver.k8s.io/v1", &world.home);
    let no_queue =
        json!({ "nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": { "type": "Reject" } });
    let level = json!({ "metadata": { "name": name }, "spec": { "type": "Limited", "limited": no_queue } });
    world.create(&format!("{flow}/prioritylevelconfigurations"), level).await;
    let everything =
        json!({ "verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": true });
    let account = json!({ "kind": "ServiceAccount", "serviceAccount": { "namespace": name, "name": "holdfast" } });
    let rules = json!([{ "subjects": [account], "resourceRules": [everything] }]);
    let spec = json!({ "matchingPrecedence": 2, "priorityLevelConfiguration": { "name": name }, "rules": rules });
    world.create(&format!("{flow}/flowschemas"), json!({ "metadata": { "name": name }, "spec": spec })).await;

    // A level with no share still runs one request at a time. One whose body never ends takes that seat.
    let take_the_seat = async {
        loop {
            let mut kubectl = tokio::process::Command::new("kubectl");
            kubectl.args(["create", "--filename=-", "--raw", &format!("/api/v1/namespaces/{name}/secrets")]);
            kubectl.env("KUBECONFIG", &world.account).stdin(Stdio::piped()).kill_on_drop(true);
            let mut request = kubectl.spawn().unwrap();
            let mut body = request.stdin.take().unwrap();
            drop(body.write_all(b"{").await);
            // One that arrived before the schema took effect holds another level's seat.
            drop(tokio::time::timeout(Duration::from_secs(12), request.wait()).await);
        }
    };
    let meanwhile = async {
        world.page_when("/applications", |page| page.to_lowercase().contains("too many requests")).await;
        world.run(NEW_IMAGE).await;
        let change = async || {
            world.api("PATCH", "plans/hold").json(&json!({ "priority": rand::random::<u8>() % 5 + 1 })).send().await
        };
        eventually("a refused write", async || when(change().await.unwrap().status().as_u16().into(), |it| it == 503))
            .await;
        assert_eq!(items(&world.applications_in(&world.namespace).await).len(), 2);
        assert!(world.scaling_is_refused(BOB).await);
    };
    tokio::select! {
        () = take_the_seat => {}
        () = meanwhile => {}
    }
    world.run(&format!("delete flowschema/{name} prioritylevelconfiguration/{name}")).await;
    assert_recovered(&world).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_the_api_server_restarts_on_a_compacted_etcd() {
    let mut control_plane = ControlPlane::start().await.unwrap();
    let mut world = World::stopped_on(control_plane.cluster().clone(), "compacted").await;
    let link = world.link_to_api_server().await;
    start_frozen(&mut world).await;
    link.set(LinkState::Cut);
    world.run(NEW_IMAGE).await;
    world.run("delete deployment other").await;
    control_plane.compact_and_restart().await.unwrap();
    link.set(LinkState::Up);
    world.application("other", Value::is_null).await;
    assert_recovered(&world).await;
}

/// Nothing for a bucket that is full.
async fn storage_fails(stem: &str, link: Option<LinkState>) {
    let (mut world, bucket) = (World::stopped(stem).await, Bucket::start().await.unwrap());
    world.holdfast.use_bucket(&bucket);
    start_frozen(&mut world).await;
    match link {
        Some(state) => bucket.link.set(state),
        None => bucket.set_full(true).await.unwrap(),
    }
    world.run(NEW_IMAGE).await;
    world.page_when("/applications", |page| page.contains("storage failed")).await;
    answered(201, world.draft("during")).await;
    world.assert_refused("bob", SCALE_WEB).await;
    // A new freeze does not need the storage.
    world.freeze("more", &["block-delete"], json!({})).await;
    world.assert_refused("bob", "delete deployment web --dry-run=server").await;
    match link {
        Some(_) => bucket.link.set(LinkState::Up),
        None => bucket.set_full(false).await.unwrap(),
    }
    assert_recovered(&world).await;
    world.holdfast.kill().await;
    world.start().await;
    world.assert_drafted_once("during").await;
    world.until_attempts(1).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_the_bucket_is_unreachable() {
    storage_fails("s3-cut", Some(LinkState::Cut)).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_the_bucket_hangs() {
    storage_fails("s3-hung", Some(LinkState::Hung)).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_the_bucket_is_full() {
    storage_fails("s3-full", None).await;
}

#[tokio::test]
#[ignore = "run by `./dev test faults`"]
async fn slow_fault_a_browser_that_stops_reading_holds_up_nobody() {
    let mut world = World::stopped("deaf").await;
    start_frozen(&mut world).await;
    let token = world.add_user("deaf", &["admin"]).await;
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(1).unwrap();
    let mut deaf =
        socket.connect(world.url("").replace("http://localhost", "127.0.0.1").parse().unwrap()).await.unwrap();
    let request = format!("GET /live HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\r\n");
    deaf.write_all(request.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    tokio::io::AsyncReadExt::read_exact(&mut deaf, &mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    let mut listening = world.api("GET", "events").send().await.unwrap();
    for priority in 0..100 {
        answered(200, world.api("PATCH", "plans/hold").json(&json!({ "priority": 1 + priority % 2 }))).await;
        assert!(tokio::time::timeout(PATIENCE, listening.chunk()).await.unwrap().unwrap().is_some());
    }
    world.run(NEW_IMAGE).await;
    assert_recovered(&world).await;
    tokio::time::timeout(Duration::from_secs(18), world.holdfast.stop()).await.expect("the stream held up the exit");
    assert!(world.lease_holder().await.is_null());
}
