//! How soon a change to many applications at once is on disk.

use std::{collections::HashSet, fs, time::Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::Client;

use super::{
    api_server,
    dashboard::Dashboard,
    population::{Application, PARALLEL_WRITES},
    report::{Row, Target},
    timing::time,
};
use crate::{
    Holdfast,
    wait::{self, Patience},
};

const AT_ONCE: usize = 1000;
const IMAGE: &str = "registry.example.com/base/patched:1.0";

pub async fn measure(
    holdfast: &Holdfast,
    dashboard: &Dashboard,
    client: &Client,
    applications: &[Application],
) -> Result<Row> {
    let changed = &applications[..applications.len().min(AT_ONCE)];
    // Asking Holdfast again and again for so many changes would slow what is being timed.
    let folder = holdfast.data().join("history/v1/chronicles");
    let stored_at = |application: &Application| fs::metadata(folder.join(application.id()))?.modified();
    api_server::until_quiet(client).await?;
    let before = changed.iter().map(stored_at).collect::<Result<Vec<_>, _>>()?;

    let started = Instant::now();
    let patches = stream::iter(changed).map(Ok);
    let writes = time(patches.try_for_each_concurrent(PARALLEL_WRITES, |it| it.set_image(client, IMAGE))).await?;
    wait::until("every change to be stored", Patience::NORMAL, || async {
        for (application, before) in changed.iter().zip(&before).rev() {
            ensure!(stored_at(application)? != *before, "that of {} is not", application.id());
        }
        Ok(())
    })
    .await?;
    let recorded = started.elapsed();

    let latest = dashboard.json(&format!("/api/v1/changes?limit={}", changed.len())).await?;
    let cycles = latest["items"].as_array().context("the changes are no list")?.iter();
    let closed = cycles.filter(|cycle| cycle["open"] != true && cycle["changes"].to_string().contains(IMAGE));
    let with_the_image: HashSet<_> = closed.map(|cycle| &cycle["applicationId"]).collect();
    ensure!(with_the_image.len() == changed.len(), "only {} have the change in their history", with_the_image.len());
    api_server::until_quiet(client).await?;
    let target = (changed.len() == AT_ONCE).then_some(Target::TimesBaseline(2.0));
    Ok(Row { target, ..Row::new(&format!("{} new images, all stored", changed.len()), recorded, "the writes", writes) })
}
