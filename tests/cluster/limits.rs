//! The limits that docs/operations.md states, under the chart's memory limit. `./dev soak` runs those named `at_length`.

use std::{
    fs,
    time::{Duration, Instant},
};

use futures::{StreamExt, future::join_all, stream};
use holdfast_model::ledger::{Entry, Head};
use holdfast_sandbox::ControlPlane;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

const MEMORY_CAP: u64 = 512 << 20;

/// An allocation past the cap fails, which ends the process.
async fn cap_memory(world: &World) {
    let pid = world.holdfast.pid().unwrap();
    Ran::of(Command::new("prlimit").args([format!("--pid={pid}"), format!("--data={MEMORY_CAP}")])).await.says(0, &[]);
}

fn mebibytes(world: &World, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", world.holdfast.pid().unwrap())).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    value.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().unwrap() >> 10
}

async fn open_streams(world: &World, count: usize) -> Vec<reqwest::Response> {
    let streams = join_all((0..count).map(|_| world.get("/api/v1/events"))).await;
    assert!(streams.iter().all(|stream| stream.status() == 200));
    streams
}

#[tokio::test]
async fn what_is_within_a_limit_works_and_what_is_past_one_is_refused() {
    let world = World::with_recorded_shop("limits").await;
    cap_memory(&world).await;
    let mut streams = open_streams(&world, 200).await;
    let post = |route, body: String| world.api("POST", route).header("content-type", "application/json").body(body);
    let import = |yaml: String| post("trilio/imports", json!({ "yaml": yaml }).to_string());
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let aliases =
        (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")));
    for (status, request, reason) in [
        (413, post("plans", " ".repeat((1 << 20) + 1)), "1048576 bytes"),
        (422, post("plans", format!(r#"{{"name":{}}}"#, nested(100_000))), "recursion limit"),
        (422, import(format!("a: {}", nested(100_000))), "not valid YAML"),
        (422, import(format!("a0: &a0 x\n{}", aliases.collect::<String>())), "not valid YAML"),
    ] {
        let problem = answered(status, request).await;
        assert!(problem["detail"].as_str().unwrap().contains(reason), "{problem}");
    }

    let full = "x".repeat((1 << 20) - 100);
    world.patch(&world.path("configmaps/settings"), json!({ "data": { "colour": full } })).await;
    world.sync("web").await;
    world.cycles_when("web", |cycles| cycles.len() == 2).await;
    world.roll_back("web", json!({ "targetGeneration": 1 })).await;
    world.roll_back("web", json!({ "targetGeneration": 2 })).await;
    assert!(world.object(&world.path("configmaps/settings")).await["data"]["colour"] == full);
    for stream in &mut streams {
        while !String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap()).contains("history") {}
    }
}

/// A chain of so many different attempts, as Holdfast would have written it.
fn write_violations(world: &World, count: u64) {
    let (mut head, folder, now) = (Head::default(), world.holdfast.data().join("ledger/v1"), holdfast_server::now());
    fs::create_dir_all(&folder).unwrap();
    for first in (0..count).step_by(500) {
        let line = |id| {
            let row = json!({
                "id": id, "planId": "sale", "planName": "Sale", "planUid": "1", "templateID": "block-delete",
                "outcome": "refused", "user": ALICE, "source": "witness", "firstAt": now, "lastAt": now, "count": 1,
                "target": { "kind": "ConfigMap", "namespace": world.namespace, "name": format!("object-{id}") },
            });
            head.append(&Entry::Violation(serde_json::from_value(row).unwrap())).unwrap()
        };
        let text: String = (first..first + 500).map(line).collect();
        fs::write(folder.join(format!("{first:020}.jsonl")), text).unwrap();
    }
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn a_large_application_a_long_ledger_and_every_stream_at_length() {
    let control_plane = ControlPlane::start().await.unwrap();
    let mut world = World::stopped_on(control_plane.cluster().clone(), "large").await;
    write_violations(&world, 100_000);
    world.apply(SHOP).await;
    let maps = world.path("configmaps");
    let part = |number| json!({ "metadata": { "name": format!("part-{number}"), "labels": { "app": "web" } } });
    stream::iter(10..2000).map(|number| world.create(&maps, part(number))).buffer_unordered(8).count().await;
    world.start().await;
    cap_memory(&world).await;

    world.application("web", |web| items(&web["resources"]).len() == 2000).await;
    world.record("label configmap part-1999 touched=yes").await;
    world.roll_back("web", json!({ "targetGeneration": 1 })).await;
    world.freeze("large", &["block-delete"], json!({})).await;
    world.assert_refused("alice", "delete configmap part-1999").await;
    world.violations_when(|rows| rows[0]["id"] == 100_000).await;
    for page in ["/violations", &format!("/applications/{}", world.id("web"))] {
        assert_eq!(world.get(page).await.status(), 200);
    }

    let streams = open_streams(&world, 1000).await;
    assert!(answered(429, world.api("GET", "events")).await.to_string().contains("1000 live streams"));
    drop(streams);
    eventually("a place", async || when(world.get("/api/v1/events").await.status().as_u16().into(), |it| *it == 200))
        .await;
    println!("peak memory: {} MiB", mebibytes(&world, "VmHWM"));
}

/// One round: an application comes and goes, another changes, an attempt is refused, and pages are read.
async fn churn(world: &World, round: u64) {
    let (_streams, name) = (open_streams(world, 10).await, format!("passing-{}", round % 20));
    world.run(&format!("create deployment {name} --image=registry.example.com/passing:{round}")).await;
    world.patch(&world.path("configmaps/settings"), json!({ "data": { "colour": round.to_string() } })).await;
    world.sync("web").await;
    world.assert_refused("alice", SCALE_WEB).await;
    for page in ["/", "/applications", "/violations", "/plans/soak", &format!("/applications/{}", world.id("web"))] {
        world.get(page).await.error_for_status().unwrap().bytes().await.unwrap();
    }
    world.request("DELETE", &world.path(&format!("deployments/{name}")), Value::Null).await;
}

#[tokio::test]
#[ignore = "takes HOLDFAST_SOAK_MINUTES, or 30"]
async fn memory_stays_flat_under_churn_at_length() {
    let minutes = std::env::var("HOLDFAST_SOAK_MINUTES").map_or(30, |minutes| minutes.parse().unwrap());
    let world = World::with_recorded_shop("soak").await;
    cap_memory(&world).await;
    world.freeze("soak", &["block-replica-scaling"], json!({})).await;
    let (started, mut rounds, mut samples) = (Instant::now(), 0, Vec::new());
    for tenth in 1..=10 {
        while started.elapsed() < Duration::from_secs(6 * minutes * tenth) {
            rounds += 1;
            churn(&world, rounds).await;
        }
        samples.push(mebibytes(&world, "RssAnon"));
        println!("after {rounds} rounds: {samples:?} MiB of heap");
    }
    // The first half fills what is bounded.
    assert!(samples[9] <= samples[4] + (samples[4] / 10).max(2), "memory grew: {samples:?} MiB");
}
