//! Windows. How close to its edges a plan acts is measured by `./dev bench`, as it depends on the machine's load.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::support::*;

const SCALING: &[&str] = &["block-replica-scaling"];

fn range(start: Timestamp, end: Timestamp) -> Value {
    json!({ "timeMode": "time_range", "timeRange": { "startAt": start, "endAt": end } })
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_window_opens_and_closes_by_itself_and_leaves_a_report() {
    let world = World::with_shop("window").await;
    let (start, end) = (in_seconds(10), in_seconds(16));
    assert_eq!(world.freeze("window", SCALING, range(start, end)).await["spec"]["phase"], "scheduled");
    assert!(world.deployed("window").await.is_empty());
    world.until_scaling_is_refused(ALICE, true).await;
    let refusal = world.assert_refused("alice", SCALE_WEB).await;
    assert!(refusal.contains(&end.strftime("until %Y-%m-%d %H:%M").to_string()), "{refusal}");

    let ended = world.plan_when("window", |plan| plan["spec"]["phase"] == "terminated").await["spec"].take();
    assert!(time(&ended["startedAt"]) >= start - 3.seconds() && time(&ended["terminatedAt"]) >= end, "{ended}");
    assert_eq!(ended["terminatedBy"], "Holdfast");
    world.until_scaling_is_refused(ALICE, false).await;
    let saved =
        world.holdfast.data().join(format!("reports/window/{}.json", time(&ended["terminatedAt"]).as_millisecond()));
    let report: Value = eventually("the saved report", async || {
        std::fs::read(&saved).map(|bytes| serde_json::from_slice(&bytes).unwrap()).map_err(|e| e.to_string())
    })
    .await;
    assert_eq!(report["attempts"][0]["outcome"], "refused");
}

#[tokio::test]
async fn edges_missed_while_holdfast_was_down_are_caught_up_and_reported_as_gaps() {
    let mut world = World::with_shop("missed").await;
    let edge = in_seconds(15);
    world.freeze("closing", &["block-delete"], range(in_seconds(-60), edge)).await;
    world.freeze("opening", SCALING, range(edge, in_seconds(3600))).await;
    world.freeze("skipped", &["block-create"], range(edge, edge + 1.second())).await;
    world.holdfast.kill().await;
    eventually("the edge", async || when((holdfast_server::now() > edge + 1.second()).into(), |past| *past == true))
        .await;
    assert!(!world.scaling_is_refused(ALICE).await);

    world.start().await;
    world.until_scaling_is_refused(ALICE, true).await;
    world.until_swept("closing").await;
    world.plan_when("skipped", |plan| plan["spec"]["phase"] == "terminated").await;
    for id in ["opening", "skipped"] {
        let report = world
            .report_when(id, |report| report["gaps"][0]["to"].is_string() && !items(&report["notRecording"]).is_empty())
            .await;
        assert_eq!(time(&report["gaps"][0]["from"]), edge);
    }
}

#[tokio::test]
async fn a_recurring_plan_follows_the_clock_of_its_own_zone() {
    let world = World::with_shop("weekly").await;
    let local = holdfast_server::now().in_tz("Pacific/Kiritimati").unwrap();
    let weekly = |from: i32, to: i32| {
        let (start, end) = (&local + from.hours(), &local + to.hours());
        let text = |time: &jiff::Zoned, format| time.strftime(format).to_string();
        let window = json!({ "startDay": text(&start, "%A"), "startTime": text(&start, "%H:%M"), "endDay": text(&end, "%A"), "endTime": text(&end, "%H:%M") });
        json!({ "timeMode": "recurring", "recurrence": { "timeZone": "Pacific/Kiritimati", "windows": [window] } })
    };
    assert_eq!(world.freeze("weekly", SCALING, weekly(-1, 1)).await["spec"]["phase"], "active");
    let refusal = world.assert_refused("alice", SCALE_WEB).await;
    assert!(refusal.contains(&(&local + 1.hour()).strftime("until %Y-%m-%d %H:%M +14").to_string()), "{refusal}");
    assert_eq!(world.freeze("weekly", SCALING, weekly(2, 3)).await["spec"]["phase"], "scheduled");
    world.until_scaling_is_refused(ALICE, false).await;
}
