//! How long after a raw watch an open page learns of a change, and how the timelines fare as history grows.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client,
    api::{ListParams, Patch, PatchParams, WatchParams},
};
use serde_json::json;

use super::{
    api_server,
    dashboard::Dashboard,
    pages::Times,
    population::Application,
    report::{Figure, Row, Target},
};
use crate::wait::{self, Patience};

const CHANGES: usize = 100;
const TARGET: Target = Target::AtMost(Figure::Milliseconds(100.0));
const GIVE_UP: Duration = Duration::from_secs(30);
/// As many as a timeline's page shows.
const BUSY_APPLICATIONS: usize = 50;
const ROUNDS: usize = 10;

/// Does what the dashboard's script does: it holds the stream, and fetches its page again when that says so.
/// Returns when the stream announced the change, and when the page that shows it had arrived.
async fn until_shown(
    dashboard: &Dashboard,
    events: &mut (impl Stream<Item = reqwest::Result<impl AsRef<[u8]>>> + Unpin),
    marker: &str,
) -> Result<[Instant; 2]> {
    loop {
        let event = events.try_next().await?.context("the live stream ended")?;
        let announced = Instant::now();
        if String::from_utf8_lossy(event.as_ref()).contains("history")
            && dashboard.page("/changes").await?.contains(marker)
        {
            return Ok([announced, Instant::now()]);
        }
    }
}

async fn edit(client: &Client, application: &Application, marker: &str) -> Result<()> {
    let patch = Patch::Merge(json!({ "data": { marker: "set" } }));
    let maps = Api::<ConfigMap>::namespaced(client.clone(), &application.namespace);
    maps.patch(&application.name, &PatchParams::default(), &patch).await?;
    Ok(())
}

pub async fn measure(dashboard: &Dashboard, client: &Client, applications: &[Application]) -> Result<Vec<Row>> {
    let mut rows = timelines(dashboard, client, &applications[..applications.len().min(BUSY_APPLICATIONS)]).await?;
    rows.extend(latency(dashboard, client, applications).await?);
    Ok(rows)
}

async fn latency(dashboard: &Dashboard, client: &Client, applications: &[Application]) -> Result<[Row; 2]> {
    let maps = Api::<ConfigMap>::all(client.clone());
    let version = maps.list_metadata(&ListParams::default().limit(1)).await?.metadata.resource_version;
    let mut watch = pin!(maps.watch(&WatchParams::default().disable_bookmarks(), &version.unwrap_or_default()).await?);
    let mut events = pin!(dashboard.get("/live").await?.bytes_stream());
    let mut samples = [const { Vec::new() }; 3];
    for (number, application) in applications.iter().rev().take(CHANGES).enumerate() {
        let (marker, sent) = (format!("CHANGE_{number}_"), Instant::now());
        let watched = async {
            watch.try_next().await?.context("the raw watch ended")?;
            anyhow::Ok(Instant::now())
        };
        let all = async {
            tokio::try_join!(edit(client, application, &marker), watched, until_shown(dashboard, &mut events, &marker))
        };
        let ((), watched, [announced, shown]) = tokio::time::timeout(GIVE_UP, all).await??;
        let delays = [watched - sent, announced.saturating_duration_since(watched), shown - watched];
        samples.iter_mut().zip(delays).for_each(|(samples, delay)| samples.push(delay));
        // Long enough that earlier cycles close, and are stored, among the samples.
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let [raw, announced, shown] = samples.map(|mut samples| {
        samples.sort();
        samples[(samples.len() * 95).div_ceil(100) - 1]
    });
    let rows = [("raw watch to live stream, p95", announced), ("raw watch to page with it, p95", shown)];
    Ok(rows.map(|(what, delay)| Row::new(what, delay, "write to raw watch, p95", raw).aiming_at(TARGET)))
}

async fn timelines(dashboard: &Dashboard, client: &Client, busy: &[Application]) -> Result<Vec<Row>> {
    let own = format!("/api/v1/changes?limit=2&application={}", busy.first().context("no application")?.id());
    let pages = [("changes page", "/changes", "ROUND_"), ("one application's changes", &own, "ROUND_")];
    let mut times = Vec::new();
    for round in 1..=ROUNDS {
        let marker = &format!("ROUND_{round}");
        stream::iter(busy).map(Ok).try_for_each_concurrent(8, |application| edit(client, application, marker)).await?;
        wait::until("the cycles to close", Patience::BULK, || async {
            let page = dashboard.page("/changes").await?;
            ensure!(page.contains(marker) && !page.contains("In progress"), "some are open");
            Ok(())
        })
        .await?;
        if round == 1 || round == ROUNDS {
            api_server::until_quiet(client).await?;
            times.push(Times::of(dashboard, &pages).await?);
        }
    }
    Ok(times[1].grown_from("with a tenth of the changes", &times[0]))
}
