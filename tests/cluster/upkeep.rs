//! What an operator sees and runs: logs, metrics, Events, `doctor`, `backup` and `restore`.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::{Value, json};

use crate::support::*;

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cluster/fixtures/stores");
const ALERTS: &str = include_str!("../../chart/files/alerts.yaml");

/// As the chart's account, on the data of the world's Holdfast.
async fn upkeep(world: &World, arguments: &str) -> Ran {
    let mut command = world.cli_command(arguments);
    Ran::of(command.env("KUBECONFIG", &world.account).env("HOLDFAST_DATA", world.holdfast.data())).await
}

#[tokio::test]
async fn logs_metrics_events_and_the_doctor_tell_how_it_is() {
    let mut world = World::stopped("doctor").await;
    world.holdfast.set_variable("HOLDFAST_LOG_FORMAT", "json");
    world.apply(SHOP).await;
    world.start().await;
    world.freeze("sale", &["block-delete"], json!({})).await;
    let events = format!("/api/v1/namespaces/{}/events?fieldSelector=involvedObject.name%3Dsale", world.home);
    let tell =
        |events: &Value, reason: &str| items(&events["items"]).iter().filter(|it| it["reason"] == reason).count();
    world.object_when(&events, |events| ["Active", "Healthy"].map(|reason| tell(events, reason)) == [1, 1]).await;

    let metrics = world.get("/metrics").await.text().await.unwrap();
    let named = ALERTS.split(['(', '{']).filter(|word| word.starts_with("holdfast_"));
    assert!(named.inspect(|name| assert!(metrics.contains(&format!("\n{name}")), "{name}: {metrics}")).count() > 0);
    assert!(metrics.contains("\nholdfast_leading 1") && metrics.contains("{kind=\"forbidden\"} 0"), "{metrics}");
    let lines: Vec<Value> = world.holdfast.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["message"] == "started" && line["level"] == "INFO"), "{lines:?}");

    let well = eventually("a clean bill", async || {
        let ran = upkeep(&world, "doctor").await;
        if ran.code == 0 { Ok(ran) } else { Err(format!("{ran:?}")) }
    });
    assert_eq!(well.await.says(0, &["and roll back"]).stdout.lines().filter(|line| line.starts_with("ok")).count(), 6);

    world.holdfast.stop().await;
    world.run(&format!("delete clusterrolebinding holdfast:{}", world.home)).await;
    let ill = eventually("the rights to go", async || {
        let ran = upkeep(&world, "doctor --data /nowhere/at-all").await;
        if ran.stdout.contains("may not list deployments") { Ok(ran) } else { Err(format!("{ran:?}")) }
    });
    ill.await
        .says(1, &["none is running", "does not reach it", "no data folder /nowhere/at-all", "not reached from here"]);
}

#[tokio::test]
async fn a_backup_carries_everything_to_an_empty_installation() {
    let (mut old, folder) = (World::with_recorded_shop("backup").await, tempfile::tempdir().unwrap());
    old.record(r#"patch secret keys -p {"stringData":{"password":"second-secret-value"}}"#).await;
    old.freeze("sale", &["block-replica-scaling"], json!({})).await;
    old.assert_refused("alice", SCALE_WEB).await;
    old.violations_when(|rows| rows.len() == 1).await;
    let reader = old.add_user("reader", &[]).await;
    old.run(&format!("-n {} create secret generic holdfast-s3 --from-literal=key=not-ours", old.home)).await;
    let archive = folder.path().join("backup.tar.gz");
    upkeep(&old, &format!("backup {}", archive.display())).await.fails(0, "1 Secrets");
    upkeep(&old, &format!("restore {}", archive.display())).await.fails(1, "Holdfast is running");
    old.holdfast.stop().await;
    upkeep(&old, &format!("backup {}", archive.display())).await.fails(0, "Backed up");
    upkeep(&old, &format!("restore {}", archive.display())).await.fails(1, "already holds records");
    let admin = old.cluster.kubeconfig("admin");
    let elsewhere = Ran::of(old.cli_command("uninstall --namespace nowhere").env("KUBECONFIG", admin)).await;
    elsewhere.fails(0, &format!("add --namespace {}.", old.home));
    upkeep(&old, "uninstall").await.fails(0, "Removed");
    old.until_scaling_is_refused(ALICE, false).await;
    assert_eq!(fs::metadata(&archive).unwrap().permissions().mode() & 0o077, 0);
    if std::env::var_os("HOLDFAST_WRITE_STORE").is_some() {
        fs::copy(&archive, format!("{STORES}/{}.tar.gz", env!("CARGO_PKG_VERSION"))).unwrap();
    }

    let (mut new, whole) = (World::stopped("restore").await, fs::read(&archive).unwrap());
    for length in [0, whole.len() * 3 / 4, whole.len() - 4] {
        let cut = folder.path().join("cut");
        fs::write(&cut, &whole[..length]).unwrap();
        upkeep(&new, &format!("restore {}", cut.display())).await.fails(1, "not a whole Holdfast backup");
        assert!(new.object(&new.own("protectionplans/sale")).await.is_null());
    }
    new.run(&format!("-n {} create secret generic holdfast-history-key --from-literal=key=old", new.home)).await;
    restore_and_start(&mut new, &archive).await;
    let secret = format!("/api/v1/namespaces/{}/secrets/holdfast-history-key", new.home);
    let keys = new.object(&secret).await["data"].take();
    assert!(keys["key"] != "b2xk" && keys.as_object().unwrap().values().any(|key| key == "b2xk"), "{keys}");
    new.plan_when("sale", is_ready).await;
    assert!(old.scaling_is_refused(ALICE).await);
    new.until_status(&reader, "/api/v1/status", 200).await;
    new.roll_back(&old.id("web"), json!({ "targetGeneration": 1 })).await;
    assert_eq!(old.object(&old.path("secrets/keys")).await["data"]["password"], "cGxhbnRlZC1zZWNyZXQtdmFsdWU=");
    let events = format!("/api/v1/namespaces/{}/events", new.home);
    new.object_when(&events, |events| events.to_string().contains("RollbackSuccess")).await;

    // Making a new key must spare those that the restore wrote.
    new.holdfast.kill().await;
    new.patch(&secret, json!({ "data": { "key": null, "earlier": keys["key"] } })).await;
    new.start().await;
    let keys = new.object_when(&secret, |secret| secret["data"]["key"].is_string()).await["data"].take();
    assert!(keys.as_object().unwrap().values().any(|key| key == "b2xk"), "{keys}");
}

/// The backup replaces alice, and with her the world's token.
async fn restore_and_start(world: &mut World, archive: &Path) {
    upkeep(world, &format!("restore {}", archive.display())).await.fails(0, "Restored");
    world.renew_token().await;
    world.start().await;
}

/// Each is what the test above backed up. They are never edited: see docs/contributing.md.
#[tokio::test]
async fn the_store_of_every_release_still_opens() {
    let stores: Vec<_> = fs::read_dir(STORES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(stores.iter().any(|store| store.ends_with("0.1.0.tar.gz")));
    for store in stores {
        let mut world = World::stopped("opens").await;
        restore_and_start(&mut world, &store).await;
        let violation = world.violations_when(|rows| rows.len() == 1).await.remove(0);
        assert_eq!((&violation["user"], &violation["outcome"]), (&json!(ALICE), &json!("refused")));
        world.report_when("sale", |report| report["ledger"]["verified"] == true).await;

        // The application is in no cluster any more. Bringing it back reads a snapshot and opens its Secret.
        let namespace = violation["target"]["namespace"].as_str().unwrap();
        let id = format!("web.{namespace}");
        world.edit_plan("sale", json!({ "phase": "canceled" })).await;
        world.plan_when("sale", |plan| plan["status"]["conditions"][0]["reason"] == "Canceled").await;
        world.until_swept("sale").await;
        world.history_when(&id, |history| history["generation"].as_i64() > Some(2)).await;
        let change = world.call("GET", &id, "changes/2", Value::Null).await.1;
        assert!(change.to_string().contains(ALICE) && change["changes"][0].to_string().contains("Secret"), "{change}");
        world.roll_back(&id, json!({ "targetGeneration": 1 })).await;
        let secret = world.object(&format!("/api/v1/namespaces/{namespace}/secrets/keys")).await;
        assert_eq!(secret["data"]["password"], "cGxhbnRlZC1zZWNyZXQtdmFsdWU=");
        world.request("DELETE", &format!("/api/v1/namespaces/{namespace}"), Value::Null).await;
    }
}
