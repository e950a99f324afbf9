//! The pages that show violations, as there come to be ten times as many.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{
    dashboard::Dashboard,
    pages::Times,
    population::{self, PARALLEL_WRITES},
    report::Row,
};
use crate::{
    Cluster,
    wait::{self, Patience},
};

const FEW: usize = 1000;
pub const MANY: usize = 10 * FEW;
pub const PLAN: &str = "sale-0";

/// Gives each namespace a plan of its own.
pub async fn measure(cluster: &Cluster, dashboard: &Dashboard, namespaces: &[&str]) -> Result<Vec<Row>> {
    for (number, namespace) in namespaces.iter().enumerate() {
        dashboard.command(&format!("freeze --namespace {namespace} --for 2h --name sale-{number}")).await?;
    }
    let namespace = namespaces.first().context("there is no namespace")?;
    let pages = [
        ("violations page", "/violations", "attempt-"),
        ("  of one namespace", &format!("/violations?namespace={namespace}&outcome=refused"), "attempt-"),
        ("  with a search", "/violations?q=attempt-7", "attempt-7"),
        ("  through the API", &format!("/api/v1/violations?plan={PLAN}"), "attempt-"),
        ("the plan's page", &format!("/plans/{PLAN}"), "attempt-"),
        ("overview", "/", "attempt-"),
    ];
    attempt(cluster, dashboard, namespaces, 0..FEW).await?;
    let with_few = Times::of(dashboard, &pages).await?;
    attempt(cluster, dashboard, namespaces, FEW..MANY).await?;
    Ok(Times::of(dashboard, &pages).await?.grown_from("with a tenth of the violations", &with_few))
}

/// Each is for another object, and so a row of its own.
async fn attempt(cluster: &Cluster, dashboard: &Dashboard, namespaces: &[&str], numbers: Range<usize>) -> Result<()> {
    let (alice, total) = (&cluster.client_as("alice").await?, numbers.end);
    let refused = async |number: usize| {
        let metadata =
            json!({ "name": format!("attempt-{number}"), "namespace": namespaces[number % namespaces.len()] });
        let map = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata });
        ensure!(population::create(alice, map).await.is_err(), "the freeze let a ConfigMap through");
        Ok(())
    };
    stream::iter(numbers).map(Ok).try_for_each_concurrent(PARALLEL_WRITES, refused).await?;
    wait::until("every attempt to be recorded", Patience::NORMAL, || async {
        let recorded = dashboard.json("/api/v1/violations?limit=1").await?["total"].take();
        ensure!(recorded == total, "{recorded} of {total} are");
        Ok(())
    })
    .await
}
