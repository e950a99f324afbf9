//! Holdfast on a sandbox that holds the demo shop.

use std::{future::pending, path::Path};

use anyhow::Result;

use crate::{ControlPlane, Holdfast, Rights, progress::step, shop};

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
    let link = holdfast.admin(&["enroll", "--email", "demo@example.com"]).await?;

    println!(
        "
Holdfast is running at {url}

1. Open this one-time link and create a passkey:

   {link}

2. Freeze the application checkout in shop-production.

3. In another terminal, try to scale it as alice@example.com:

   ./dev exec kubectl --kubeconfig {alice} -n shop-production scale deployment checkout --replicas=5

Ctrl-C stops everything and removes the cluster.",
        url = holdfast.url(),
        alice = cluster.kubeconfig("alice").display(),
    );
    tokio::select! {
        failure = control_plane.failed() => Err(failure),
        outcome = holdfast.supervise(pending()) => outcome,
    }
}
