//! Holdfast on a sandbox that holds the demo shop.

mod story;
mod terminal;

use std::{future::pending, path::Path};

use anyhow::Result;

use self::terminal::Terminal;
use crate::{ControlPlane, Holdfast, Rights, progress::step, shop};

const VISITOR: &str = "demo@example.com";

/// Returns only if something fails.
pub async fn run(binary: &Path) -> Result<()> {
    let mut control_plane = step("Starting etcd and Kubernetes", ControlPlane::start()).await?;
    let cluster = control_plane.cluster();
    step("Loading the shop into shop-production and shop-staging", shop::load(cluster)).await?;

    let account = cluster.chart_account("holdfast", Rights::Trilio).await?;
    let mut holdfast = Holdfast::new(binary, &account, "holdfast")?;
    holdfast.prefer_port(3000);
    holdfast.set_variable("HOLDFAST_TRILIO_CHART", crate::TRILIO_CHART);
    step("Starting Holdfast", holdfast.start()).await?;
    let token = holdfast.admin(&["token", "--email", VISITOR]).await?;
    let terminal = Terminal::new(cluster, binary, holdfast.url(), token)?;
    step("Making some history, a freeze and an incident", holdfast.supervise(story::play(cluster, &terminal))).await?;
    let link = holdfast.admin(&["enroll", "--email", VISITOR]).await?;

    println!(
        "
Holdfast is running at {url}. In shop-production, payments is frozen and recommendations is broken.

1. Open this one-time link and create a passkey:

   {link}

2. Open the application checkout in shop-production, press Freeze, give the plan a name and save it.

3. In another terminal, try to scale it. The first line sets up kubectl as alice@example.com, and holdfast as you.

   . {profile}
   kubectl -n shop-production scale deployment checkout --replicas=5

4. Open recommendations in shop-production, see who broke it, and roll it back.

Ctrl-C stops everything and removes the cluster.",
        url = holdfast.url(),
        profile = terminal.save()?.display(),
    );
    tokio::select! {
        failure = control_plane.failed() => Err(failure),
        outcome = holdfast.supervise(pending()) => outcome,
    }
}
