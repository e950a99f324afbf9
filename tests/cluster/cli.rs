//! The client commands that read and roll back.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_bad_change_is_found_compared_and_rolled_back_from_the_command_line() {
    let world = World::with_recorded_shop("cli").await;
    world.record(NEW_IMAGE).await;
    let web = world.id("web");

    world.cli("-n NS apps").await.says(0, &["HEALTH", &web, &world.id("other")]);
    assert_eq!(world.cli("apps WEB -n NS -o JSON").await.json()["items"][0]["id"], web);
    let yaml: Value = serde_saphyr::from_str(&world.cli("apps web -n NS -o yaml").await.stdout).unwrap();
    assert_eq!(yaml["items"][0]["id"], web);
    world.cli("apps nothing -n NS").await.fails(0, "No applications found");

    world.cli("history web -n NS").await.says(0, &[ALICE, "web:legacy → 2.0", "kept"]);
    let newest = world.cli("history web.NS --limit 1 -o json").await;
    assert!(newest.stderr.contains("--limit shows more"));
    assert_eq!(items(&newest.json()["items"]).len(), 1);
    world.cli("history wbe -n NS").await.fails(1, "wbe");
    world.cli("history web.NS -n default").await.fails(1, "is not in the namespace default");
    let twin = format!("{}-twin", world.namespace);
    world.add_namespace(&twin).await;
    world.run(&format!("-n {twin} create deployment web --image=registry.example.com/web:1 --replicas=0")).await;
    eventually("the twin", async || when(world.applications_in(&twin).await, |found| found[0].is_object())).await;
    world.cli("rollback web --to 1").await.fails(1, &format!("web.{twin}"));

    let diff = world.cli("diff web.NS 1 2").await.says(0, &["--- Deployment"]).stdout;
    let changed: Vec<String> =
        diff.lines().skip(2).filter(|line| line.starts_with(['-', '+'])).map(|line| line.replace(' ', "")).collect();
    assert!(matches!(&changed[..], [old, new] if old.ends_with("web:legacy") && new.starts_with('+')), "{diff}");
    world.cli("diff web.NS 1 99").await.fails(1, "generation 99 has no snapshot; retained: 1, 2");

    let image = async || world.run("get deployment web -o jsonpath={.spec.template.spec.containers[0].image}").await;
    world.cli("rollback web.NS --to 1 --dry-run").await.says(0, &["update Deployment", "web:2.0 → registry"]);
    world.cli("rollback web.NS --to 1 --include ConfigMap/NS/typo").await.fails(1, "not among the differences");
    world.freeze("sale", &["block-update"], json!({ "name": "Sale\u{1b}[2J\n::error::x" })).await;
    world.cli("rollback web.NS --to 1 --dry-run").await.says(1, &["refused: "]);
    world.cli("rollback web.NS --to 1").await.fails(1, "forbids updating");
    assert!(image().await.ends_with("2.0"));

    world.assert_refused("bob", SCALE_WEB).await;
    world.violations_when(|rows| !rows.is_empty()).await;
    world.cli("violations --since 90m --plan sale -n NS").await.says(0, &["refused", BOB, "scale Deployment"]);
    world.cli("violations --since-time 2999-01-01~00:00~UTC").await.fails(0, "No violations found");
    world.cli("plans -n NS --phase Active").await.says(0, &["sale", "healthy", "Sale [2J ::error::x"]);
    world.cli("plans -n NS-twin").await.fails(0, "No plans found");
    world.cli("report sale").await.says(0, &["Protection report: Sale [2J", BOB]);
    world.cli("report sale -o html").await.says(0, &["<!DOCTYPE html>", BOB]);
    assert_eq!(world.cli("report sale -o json").await.json()["planId"], "sale");
    world.cli("report sael").await.fails(1, "there is no plan");

    world.cli("rollback web.NS --to 1 --override-freeze outage").await.says(0, &["back to generation 1", "To undo it"]);
    assert!(image().await.ends_with("legacy"));

    world.cli("completion bash").await.says(0, &["unfreeze", "--dry-run"]);
    for command in "serve admin apps history diff rollback plans violations report freeze unfreeze check".split(' ') {
        world.cli(&format!("{command} --help")).await.says(0, &[&format!("\n  holdfast {command}")]);
    }
}
