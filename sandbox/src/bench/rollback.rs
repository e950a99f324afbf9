//! A rollback of fifty objects, against applying their old manifests with kubectl.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    api_server,
    dashboard::Dashboard,
    population::Application,
    report::{Row, Target},
    timing::{median, time},
};
use crate::{Cluster, wait};

const OBJECTS: usize = 50;
const ROUNDS: usize = 3;
const WAYS: [&[&str]; 2] = [&[], &["--server-side", "--force-conflicts"]];

/// Every object differs from one release to the next.
fn manifests(application: &Application, release: usize) -> String {
    let mut objects = application.with_members(OBJECTS);
    objects.iter_mut().for_each(|it| it["metadata"]["annotations"] = json!({ "release": release.to_string() }));
    json!({ "apiVersion": "v1", "kind": "List", "items": objects }).to_string()
}

pub async fn measure(cluster: &Cluster, dashboard: &Dashboard, application: &Application) -> Result<[Row; 2]> {
    let (client, id) = (cluster.client().await?, application.id());
    let history = async || dashboard.json(&format!("/api/v1/applications/{id}/history")).await;
    let generation = async || history().await?["generation"].as_i64().context("it has no generation");
    let apply = async |release, how: &[&str]| {
        let (before, manifests) = (generation().await?, manifests(application, release));
        let took = time(cluster.administer(&[&["apply", "--filename=-"], how].concat(), Some(&manifests))).await?;
        wait::until("the release to be recorded", wait::Patience::NORMAL, || async {
            ensure!(generation().await? > before, "it is still at generation {before}");
            Ok(())
        })
        .await?;
        api_server::until_quiet(&client).await.map(|()| took)
    };
    wait::until("its history to be read", wait::Patience::NORMAL, || async {
        ensure!(generation().await? > 0, "it has none");
        Ok(())
    })
    .await?;
    apply(1, &[]).await?;
    let (mut applies, mut rollbacks) = ([const { Vec::new() }; WAYS.len()], Vec::new());
    for way in (0..ROUNDS).flat_map(|_| 0..WAYS.len()) {
        let target = generation().await?;
        applies[way].push(apply(2, WAYS[way]).await?);
        rollbacks.push(time(dashboard.command(&format!("rollback {id} --to {target}"))).await?);
        let entry = history().await?["rollbacks"].as_array_mut().and_then(Vec::pop).unwrap_or(Value::Null);
        ensure!(entry["progress"]["done"] == OBJECTS, "the rollback did not restore {OBJECTS} objects: {entry}");
        api_server::until_quiet(&client).await?;
    }
    let (rollback, [client_side, server_side]) = (median(rollbacks)?, applies.map(median));
    let rows = [("kubectl apply", client_side?), ("kubectl apply --server-side", server_side?)];
    Ok(rows.map(|(name, baseline)| {
        Row::new("holdfast rollback of 50 objects", rollback, name, baseline).aiming_at(Target::TimesBaseline(2.0))
    }))
}
