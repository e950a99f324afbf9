//! What is recorded, and under whose name.

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use crate::support::*;

const AUTOSCALER: &str = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";

#[tokio::test]
async fn writes_that_belong_together_show_at_once_and_close_as_one_cycle() {
    let world = World::with_recorded_shop("cycle").await;
    let image = json!([{ "op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "web:2.0" }]);
    let (web, settings) = (world.path("deployments/web"), world.path("configmaps/settings"));
    tokio::join!(
        world.request_as(Some("ci"), "PATCH", &web, image),
        world.request_as(Some("ci"), "PATCH", &settings, json!({ "data": { "colour": "red" } })),
    );
    let query = format!("application={}", world.id("web"));
    eventually("an open cycle", async || when(world.changes(&query).await.into(), |seen| seen[0]["open"] == true))
        .await;

    let cycle = world.cycles_when("web", |cycles| cycles.len() == 2).await.remove(1);
    assert_eq!((&cycle["class"], &cycle["changedBy"]), (&json!("deployment"), &by_user("ci")));
    assert_eq!(cycle["changes"][1]["fields"], json!([{ "path": "data.colour", "before": "blue", "after": "red" }]));
    let resource =
        world.object_when(&world.resource("web"), |it| generations(&it["spec"]["snapshots"]) == [1, 2]).await;
    let entry = &resource["spec"]["changeLog"][1];
    assert_eq!(entry["changedBy"], "ci");
    assert_eq!(entry["changes"][0]["path"], "spec.template.spec.containers[web].image");
    assert!(world.holdfast.data().join(resource["spec"]["snapshots"][1]["path"].as_str().unwrap()).is_file());
    assert!(!world.object(&web).await["metadata"].to_string().contains("holdfast"), "the object was written to");

    let found = async |filter: &str| {
        generations(&world.changes(&format!("namespace={}&{filter}", world.namespace)).await.into())
    };
    assert_eq!(found("author=CI").await, [2]);
    assert_eq!(found("class=deployment").await, [2]);
    assert_eq!(found(&format!("{query}&since={}", cycle["detectedAt"].as_str().unwrap())).await, [2]);
    assert!(found("until=2001-01-01T00:00:00Z").await.is_empty());
}

#[tokio::test]
async fn status_updates_relists_and_restarts_add_no_history() {
    let mut world = World::with_recorded_shop("still").await;
    let chronicle = std::fs::read(world.blobs("chronicles")).unwrap();
    world.evict_and_await_replacement().await;
    // Any change of the exclusions starts every watch again.
    world.configure(json!({ "excludedNamespaces": ["kube-system", "nowhere"] })).await;
    world.sync("web").await;
    world.holdfast.kill().await;
    world.start().await;
    world.sync("web").await;
    assert_eq!(classes(&world.cycles_when("web", |_| true).await), ["topology"]);
    assert_eq!(std::fs::read(world.blobs("chronicles")).unwrap(), chronicle);
}

#[tokio::test]
async fn what_happens_out_of_sight_is_found_by_comparison_and_recorded_once() {
    let mut world = World::with_recorded_shop("away").await;
    world.holdfast.kill().await;
    world.run(NEW_IMAGE).await;
    world.run("delete ingress web").await;
    world.start().await;
    let cycle = world.cycles_when("web", |cycles| cycles.len() == 2).await.remove(1);
    assert_eq!(cycle["changedBy"], json!([{ "kind": "fieldManager", "name": "kubectl-set" }]));
    assert_eq!((&cycle["changes"][1]["kind"], &cycle["changes"][1]["action"]), (&json!("Ingress"), &json!("deleted")));

    // While its namespace is excluded the watches see nothing of it, and afterwards they have to list again.
    world.configure(json!({ "excludedNamespaces": ["kube-system", world.namespace] })).await;
    world.application("web", Value::is_null).await;
    world.run("delete service web").await;
    world.configure(json!({ "excludedNamespaces": ["kube-system"] })).await;
    world.cycles_when("web", |cycles| cycles.len() >= 3).await;
    world.holdfast.kill().await;
    world.start().await;
    world.sync("web").await;
    let cycles = world.cycles_when("web", |_| true).await;
    assert_eq!((cycles.len(), &cycles[2]["summary"]), (3, &json!("Service web deleted")));
}

#[tokio::test]
async fn delete_then_create_is_one_continuous_history_with_its_authors() {
    let world = World::with_recorded_shop("again").await;
    let deleted = world.record("delete deployment/web statefulset/cache cronjob/nightly").await;
    assert_eq!((&deleted["severity"], &deleted["changedBy"]), (&json!("critical"), &by_user(ALICE)));
    world.apply(SHOP).await;
    world
        .cycles_when("web", |cycles| cycles.iter().any(|it| it["summary"].to_string().contains("Created again")))
        .await;
    let history = world.history_when("web", |history| history["deletedAt"].is_null()).await;
    assert_eq!(history["snapshots"][0]["generation"], 1);
    assert!(history["generation"].as_i64() > deleted["generation"].as_i64());
}

#[tokio::test]
async fn the_autoscaler_is_quiet_and_spends_no_snapshot_while_manual_scaling_shows() {
    let world = World::with_recorded_shop("scaled").await;
    for replicas in [2, 3] {
        let scale = json!({ "spec": { "replicas": replicas } });
        world.request_as(Some(AUTOSCALER), "PATCH", &world.path("deployments/web/scale"), scale).await;
        world.sync("web").await;
    }
    let manual = world.record("scale deployment web --replicas=0").await;
    assert_eq!((&manual["class"], &manual["changedBy"]), (&json!("scaling"), &by_user(ALICE)));
    assert_eq!(manual["summary"], "Deployment web: replicas 3 → 0");
    assert_eq!(classes(&world.cycles_when("web", |_| true).await), ["topology", "scaling"]);
    let quiet = world.changes(&format!("application={}&class=autoscaling", world.id("web"))).await;
    assert_eq!(generations(&quiet.into()), [3, 2]);
    assert_eq!(generations(&world.history_when("web", Value::is_object).await["snapshots"]), [1, 4]);
}

#[tokio::test]
async fn a_changed_variable_is_recorded_and_a_secret_only_by_its_key() {
    let world = World::with_recorded_shop("secret").await;
    let variable = world.record("set env deployment/web -c web MODE=slow API_TOKEN=planted-token").await;
    let fields = &variable["changes"][0]["fields"];
    assert_eq!(
        fields[0],
        json!({ "path": "spec.template.spec.containers[web].env[MODE].value", "before": "fast", "after": "slow" })
    );
    assert_eq!((&variable["class"], &fields[1]["after"]), (&json!("config"), &json!("••••••••")));

    world
        .apply("apiVersion: v1\nkind: Secret\nmetadata: { name: keys }\nstringData: { password: planted-second }")
        .await;
    world.sync("web").await;
    let secret = world.cycles_when("web", |cycles| cycles.len() == 3).await.remove(2);
    assert_eq!(
        (&secret["summary"], &secret["changedBy"]),
        (&json!("Secret keys: data.password changed"), &by_user(ALICE))
    );

    let mut seen = vec![world.holdfast.log(), world.preview(1).await.to_string()];
    seen.push(world.object_when(&world.resource("web"), |it| it["spec"]["changeLog"][2].is_object()).await.to_string());
    for page in ["history", "changes/2", "changes/3", "compare?from=1&to=3", "snapshots/3", "rollback?to=1"] {
        let response = world.get(&format!("/applications/{}/{page}", world.id("web"))).await;
        seen.push(response.error_for_status().unwrap().text().await.unwrap());
    }
    let snapshots = std::fs::read_dir(world.blobs("snapshots")).unwrap().map(|entry| entry.unwrap().path());
    for blob in snapshots.chain([world.blobs("chronicles")]) {
        seen.push(String::from_utf8(zstd::decode_all(std::fs::File::open(blob).unwrap()).unwrap()).unwrap());
    }
    // The second is how every planted value starts in base64.
    for text in seen {
        assert!(!text.contains("planted-") && !text.contains("cGxhbnRl"), "a value leaked into {text}");
    }
}

#[tokio::test]
async fn a_change_that_lands_during_a_freeze_is_marked_and_in_the_report_once() {
    let mut world = World::with_recorded_shop("landed").await;
    world.freeze("sale", &["block-delete"], json!({})).await;
    let cycle = world.record(NEW_IMAGE).await;
    assert_eq!(cycle["freezes"], json!([{ "id": "sale", "name": "Plan sale" }]));
    world.holdfast.kill().await;
    world.start().await;
    world.sync("web").await;
    let report = world.report_when("sale", |report| events(report).contains(&"changeLanded")).await;
    let landed: Vec<_> = items(&report["journal"]).iter().filter(|it| it["event"]["type"] == "changeLanded").collect();
    assert_eq!((landed.len(), &landed[0]["actor"]["name"]), (1, &json!(ALICE)));
    world.page_when("/plans/sale/report?format=md", |page| page.contains("Changes that landed")).await;
}

#[tokio::test]
async fn a_change_in_a_plans_last_seconds_is_in_its_saved_report() {
    let world = World::with_recorded_shop("last-seconds").await;
    world.freeze("sale", &["block-delete"], json!({})).await;
    world.run(NEW_IMAGE).await;
    let newest = format!("application={}&class=deployment&limit=1", world.id("web"));
    let found =
        eventually("the cycle", async || when(world.changes(&newest).await.into(), |it| it[0]["generation"] == 2));
    let detected_at = found.await[0]["detectedAt"].take();
    world.edit_plan("sale", json!({ "phase": "canceled" })).await;
    let ended = eventually("the end", async || {
        when(world.json("/api/v1/plans/sale").await["savedReports"][0].clone(), Value::is_string)
    });
    let report = world.json(&format!("/api/v1/plans/sale/report?saved={}", ended.await.as_str().unwrap())).await;
    let landed = items(&report["journal"]).iter().find(|record| record["event"]["type"] == "changeLanded");
    assert_eq!(landed.map(|record| &record["event"]["detectedAt"]), Some(&detected_at), "{report}");
}

#[tokio::test]
async fn a_plans_start_cuts_an_open_cycle_and_its_deletion_takes_no_change_from_its_report() {
    let world = World::with_recorded_shop("edges").await;
    let newest = format!("application={}&limit=1", world.id("web"));
    let until_newest = async |holds: fn(&Value) -> bool| {
        eventually("the cycle", async || when(world.changes(&newest).await.swap_remove(0), holds)).await
    };
    world.run("set env deployment/web BEFORE=1").await;
    until_newest(|cycle| cycle["generation"] == 2).await;
    world.freeze("sale", &["block-delete"], json!({})).await;
    world.run(NEW_IMAGE).await;
    until_newest(|cycle| cycle["class"] == "deployment").await;
    world.request_as(None, "DELETE", &world.own("protectionplans/sale"), json!({})).await;

    let report = world.report_when("sale", |report| events(report).contains(&"changeLanded")).await;
    let landed = items(&report["journal"]).iter().find(|record| record["event"]["type"] == "changeLanded").unwrap();
    assert_eq!(landed["event"]["generation"], 3, "{landed}");
}

#[tokio::test]
async fn the_timeline_of_many_applications_pages_in_order_and_is_whole_right_after_a_restart() {
    let mut world = World::with_recorded_shop("timeline").await;
    for name in ["one", "two", "three"] {
        world.run(&format!("create deployment {name} --image=registry.example.com/{name}:1 --replicas=0")).await;
    }
    world.record(NEW_IMAGE).await;
    let within = format!("namespace={}", world.namespace);
    let closed = |all: &Value| items(all).iter().all(|cycle| cycle["open"] == false);
    let all =
        eventually("the cycles", async || when(world.changes(&format!("{within}&limit=1000")).await.into(), closed));
    let all = all.await;
    let ids: BTreeSet<_> = items(&all).iter().map(|cycle| cycle["applicationId"].as_str()).collect();
    assert!(ids.len() >= 5, "{ids:?}");
    assert!(
        items(&all).is_sorted_by_key(|it| Reverse(it["detectedAt"].as_str().unwrap().parse::<Timestamp>().unwrap()))
    );

    world.holdfast.stop().await;
    world.start().await;
    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let mut page = world.json_once_ready(&format!("/api/v1/changes?{within}&limit=1&cursor={after}")).await;
        paged.push(page["items"][0].take());
        cursor = page["nextCursor"].as_str().map(String::from);
    }
    assert_eq!(Value::from(paged), all);
}

#[tokio::test]
async fn killed_at_random_moments_it_has_every_final_state_and_nothing_twice() {
    let mut world = World::with_recorded_shop("killed").await;
    let mut random = StdRng::seed_from_u64(4);
    let mut counter = 0;
    for _ in 0..6 {
        for _ in 0..random.random_range(2..6) {
            counter += 1;
            let target = ["configmaps/settings", "services/web", "statefulsets/cache"][random.random_range(0..3)];
            world
                .patch(&world.path(target), json!({ "metadata": { "labels": { "step": counter.to_string() } } }))
                .await;
            // A force sync makes it store now, so that kills fall around its writes. So does each start.
            world.call("POST", "web", "sync", Value::Null).await;
            tokio::time::sleep(Duration::from_millis(random.random_range(0..250))).await;
        }
        world.holdfast.kill().await;
        world.start().await;
    }
    world.history_when("web", |history| history["generation"].is_i64()).await;
    world.sync("web").await;
    world.sync("web").await;

    let cycles = world.cycles_when("web", |_| true).await;
    assert_eq!(generations(&cycles.clone().into()), Vec::from_iter(1..=cycles.len() as i64));
    let snapshot = world.call("GET", "web", &format!("snapshots/{}", cycles.len()), Value::Null).await.1;
    for (kind, target) in
        [("ConfigMap", "configmaps/settings"), ("Service", "services/web"), ("StatefulSet", "statefulsets/cache")]
    {
        let mut step = Value::Null;
        for change in cycles[1..].iter().flat_map(|cycle| items(&cycle["changes"])).filter(|it| it["kind"] == kind) {
            assert_eq!(change["fields"][0]["before"], step, "{kind} has a gap or a repeat in {cycles:?}");
            step = change["fields"][0]["after"].clone();
        }
        assert_eq!(step, world.object(&world.path(target)).await["metadata"]["labels"]["step"]);
        let stored = items(&snapshot["items"]).iter().find(|object| object["kind"] == kind).unwrap();
        assert_eq!(stored["metadata"]["labels"]["step"], step);
    }
}
