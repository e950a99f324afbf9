//! Takes Holdfast through its life on a fresh cluster of each size, and then again with pods.

use anyhow::Result;
use kube::Client;

use super::{
    NAMESPACE, Options,
    api_server::{self, ALL_FOUR_KINDS, WITH_PODS},
    burst, changes,
    dashboard::Dashboard,
    idle, memory,
    pages::{self, Times},
    population::{self, APPLICATIONS_PER_NAMESPACE, Application},
    report::{self, Row},
    startup,
};
use crate::{ControlPlane, Holdfast, progress::step};

pub async fn run(options: &Options) -> Result<()> {
    let mut smallest = None;
    for size in &options.sizes {
        let control_plane = step("Starting a sandbox", ControlPlane::start()).await?;
        let client = control_plane.cluster().client().await?;
        let applications = population::generate(size.get(), APPLICATIONS_PER_NAMESPACE, options.seed);
        step(&format!("Creating {size} applications"), population::load(&client, &applications)).await?;
        let mut holdfast = options.holdfast_on(control_plane.cluster()).await?;
        step("Starting Holdfast", start_and_settle(&mut holdfast, &client, size.get())).await?;

        let dashboard = Dashboard::open(options, &holdfast).await?;
        let pages = step("Timing pages", Times::of_applications(&dashboard, &applications)).await?;
        let mut rows = vec![pages::list_against_api_server(&dashboard, &client, size.get()).await?];
        rows.extend(smallest.iter().flat_map(|(size, then)| pages.grown_from(&format!("the same at {size}"), then)));
        smallest.get_or_insert((size, pages));
        rows.extend(step("Watching it idle", idle::measure(&holdfast, &control_plane)).await?);
        rows.extend(step("Timing changes", changes::measure(&dashboard, &client, &applications)).await?);
        rows.push(step("Changing many at once", burst::measure(&holdfast, &dashboard, &client, &applications)).await?);
        rows.push(memory::measure(&holdfast, &client, &ALL_FOUR_KINDS, size.get()).await?);
        rows.push(step("Timing restarts", startup::measure(&mut holdfast, &client, &ALL_FOUR_KINDS)).await?);
        report::print(&format!("{size} applications (seed {})", options.seed), &rows);

        if !options.no_pods {
            let rows = with_pods(&mut holdfast, &dashboard, &client, &applications).await?;
            report::print(&format!("{size} applications of two pods each"), &rows);
        }
    }
    Ok(())
}

/// Returns once it has written every application's resource and history.
pub async fn start_and_settle(holdfast: &mut Holdfast, client: &Client, applications: usize) -> Result<()> {
    holdfast.start().await?;
    let written = async {
        let resources = format!("/apis/erpi.telark/v1alpha1/namespaces/{NAMESPACE}/applicationsasresources");
        api_server::until_count(client, &resources, applications).await?;
        api_server::until_quiet(client).await
    };
    holdfast.supervise(written).await
}

async fn with_pods(
    holdfast: &mut Holdfast,
    dashboard: &Dashboard,
    client: &Client,
    applications: &[Application],
) -> Result<Vec<Row>> {
    holdfast.stop().await;
    step("Giving each application two pods", population::scale(client, applications, 2)).await?;
    step("Starting Holdfast", start_and_settle(holdfast, client, applications.len())).await?;
    Ok(vec![
        pages::list_against_api_server(dashboard, client, applications.len()).await?,
        memory::measure(holdfast, client, &WITH_PODS, applications.len()).await?,
        step("Timing restarts", startup::measure(holdfast, client, &WITH_PODS)).await?,
    ])
}
