//! Takes Holdfast through its life on a fresh cluster of each size.

use anyhow::{Context, Result};

use super::{
    NAMESPACE, Options,
    api_server::{self, ALL_FOUR_KINDS},
    changes, idle, memory,
    pages::{self, Pages},
    population, report, startup, timing,
};
use crate::{ControlPlane, Holdfast, progress::step};

const APPLICATIONS_PER_NAMESPACE: usize = 50;

pub async fn run(options: &Options) -> Result<()> {
    let mut reference = None;
    for size in &options.sizes {
        let pages = measure(options, size.get(), reference.as_ref()).await?;
        reference.get_or_insert(pages);
    }
    Ok(())
}

async fn measure(options: &Options, size: usize, reference: Option<&Pages>) -> Result<Pages> {
    let control_plane = step("Starting a sandbox", ControlPlane::start()).await?;
    let client = control_plane.cluster().client().await?;
    let applications = population::generate(size, APPLICATIONS_PER_NAMESPACE, options.seed);
    step(&format!("Creating {size} applications"), population::load(&client, &applications)).await?;
    let json_bytes = api_server::raw_list(&client, &ALL_FOUR_KINDS).await?;

    let mut holdfast = Holdfast::new(&options.holdfast, &control_plane.cluster().kubeconfig("admin"), NAMESPACE)?;
    let first_start = step("Starting Holdfast", timing::time(holdfast.start())).await?;
    let pid = holdfast.pid().context("Holdfast is not running")?;
    let written = async {
        let resources = format!("/apis/erpi.telark/v1alpha1/namespaces/{NAMESPACE}/applicationsasresources");
        api_server::until_count(&client, &resources, size).await?;
        api_server::until_quiet(&client).await
    };
    step("Waiting for it to write every application", holdfast.supervise(written)).await?;

    let pages = step("Timing pages", pages::measure(&holdfast, &client, &applications)).await?;
    let idle = step("Watching it idle", idle::measure(pid, control_plane.api_server_pid())).await?;
    let changes = step("Timing changes", changes::measure(&holdfast, &client, &applications)).await?;
    let memory = memory::measure(pid, size, json_bytes)?;
    let mut rows = step("Timing restarts", startup::measure(&mut holdfast, &client, first_start)).await?;
    rows.extend([memory, idle]);
    rows.extend(pages.rows(reference));
    rows.extend(changes);
    report::print(&format!("{size} applications (seed {})", options.seed), &rows);
    Ok(pages)
}
