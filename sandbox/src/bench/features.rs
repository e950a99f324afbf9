//! Each feature through each interface, on small applications and on one of 2,000 objects.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::{
    Options,
    api_server::{self, ALL_FOUR_KINDS},
    dashboard::Dashboard,
    memory,
    pages::Times,
    population::{self, APPLICATIONS_PER_NAMESPACE, Application},
    report::{self, Row},
    rollback, scale, startup,
    timing::{median, median_of, time},
    violations::{self, PLAN},
};
use crate::{Cluster, ControlPlane, process::output_of, progress::step, wait};

const APPLICATIONS: usize = 500;
const LARGE: usize = 2000;
const RUNS: usize = 7;
const KUBECTL_GET: &str = "kubectl get of a Deployment";
const RAW_READ: &str = "raw read of a Deployment";

pub async fn run(options: &Options) -> Result<()> {
    let control_plane = step("Starting a sandbox", ControlPlane::start()).await?;
    let (cluster, client) = (control_plane.cluster(), control_plane.cluster().client().await?);
    let applications = population::generate(APPLICATIONS, APPLICATIONS_PER_NAMESPACE, options.seed);
    let [small, medium, large, ..] = &applications[..] else { anyhow::bail!("too few applications") };
    step(&format!("Creating {APPLICATIONS} applications"), population::load(&client, &applications)).await?;
    step("Making one of them large", population::create_all(&client, large.with_members(LARGE).split_off(4))).await?;
    let mut holdfast = options.holdfast_on(cluster).await?;
    step("Starting Holdfast", scale::start_and_settle(&mut holdfast, &client, APPLICATIONS)).await?;
    let dashboard = Dashboard::open(options, &holdfast).await?;

    for (application, objects) in [(small, 4), (large, LARGE)] {
        let rows = step("Timing an application's features", of_application(cluster, &dashboard, application)).await?;
        report::print(&format!("An application of {objects} objects, among {APPLICATIONS}"), &rows);
    }
    let rows = [
        memory::measure(&holdfast, &client, &ALL_FOUR_KINDS, APPLICATIONS).await?,
        step("Timing restarts", startup::measure(&mut holdfast, &client, &ALL_FOUR_KINDS)).await?,
    ];
    report::print(&format!("The cluster with the application of {LARGE} objects"), &rows);
    let mut rows = Vec::from(step("Timing rollbacks", rollback::measure(cluster, &dashboard, medium)).await?);
    let others = applications.iter().step_by(APPLICATIONS_PER_NAMESPACE).skip(1);
    let frozen: Vec<&str> = others.map(|application| &*application.namespace).collect();
    rows.extend(step("Making violations", violations::measure(cluster, &dashboard, &frozen)).await?);
    rows.extend(step("Timing the other features", of_the_rest(cluster, &dashboard, small)).await?);
    report::print(&format!("Other features, with {} violations", violations::MANY), &rows);
    Ok(())
}

async fn of_application(cluster: &Cluster, dashboard: &Dashboard, application: &Application) -> Result<Vec<Row>> {
    let (client, id, marker) = (cluster.client().await?, application.id(), "registry.example.com/base/next");
    let (page, route) = (format!("/applications/{id}"), format!("/api/v1/applications/{id}"));
    let changes = format!("/api/v1/changes?application={id}");
    let shown = time(async {
        application.set_image(&client, marker).await?;
        until_shows(dashboard, &changes, marker).await
    })
    .await?;
    until_shows(dashboard, &format!("{route}/history"), "\"generation\":2").await?;

    let read = raw_read(cluster, application).await?;
    let pages = [
        ("its page", &*page, &*application.name),
        ("  through the API", &route, &application.name),
        ("its history", &format!("{page}/history"), marker),
        ("a diff", &format!("{page}/compare?from=1&to=2"), marker),
        ("  through the API", &format!("{route}/diff?from=1&to=2"), marker),
    ];
    let mut rows = vec![Row::new("a write, until history shows it", shown, RAW_READ, read)];
    rows.extend(Times::of(dashboard, &pages).await?.beside(RAW_READ, read));
    let commands = [format!("history {id}"), format!("diff {id} 1 2"), format!("rollback {id} --to 1 --dry-run")];
    rows.extend(time_commands(cluster, dashboard, application, &commands).await?);
    Ok(rows)
}

async fn until_shows(dashboard: &Dashboard, path: &str, text: &str) -> Result<()> {
    wait::until(path, wait::Patience::PRECISE, || async {
        dashboard.page(path).await?.contains(text).then_some(()).with_context(|| format!("it lacks {text}"))
    })
    .await
}

async fn of_the_rest(cluster: &Cluster, dashboard: &Dashboard, application: &Application) -> Result<Vec<Row>> {
    let id = application.id();
    let read = raw_read(cluster, application).await?;
    let pages = [
        ("plans page", "/plans", PLAN),
        ("calendar", "/plans/calendar", PLAN),
        ("a search of the audit log", &format!("/audit?q={PLAN}"), "bench@example.com"),
        ("users page", "/access", "bench@example.com"),
    ];
    let mut rows = Times::of(dashboard, &pages).await?.beside(RAW_READ, read);
    for (what, path) in [
        ("a report as a page", format!("/plans/{PLAN}/report")),
        ("  through the API", format!("/api/v1/plans/{PLAN}/report")),
        ("a step of the Trilio wizard", "/trilio/new/scope".to_owned()),
        ("  its preflight, through the API", "/api/v1/trilio/preflight".to_owned()),
    ] {
        rows.push(Row::new(what, median_of(RUNS, async || dashboard.page(&path).await).await?, RAW_READ, read));
    }
    let manager = json!({
        "apiVersion": "triliovault.trilio.io/v1",
        "kind": "TrilioVaultManager",
        "metadata": { "name": "main", "namespace": "trilio-system" },
        "spec": { "applicationScope": "Cluster" },
    });
    let review = median_of(RUNS, async || dashboard.post("/api/v1/trilio/previews", &manager).await).await?;
    let render = async || output_of(tokio::process::Command::new("helm").args(["template", crate::TRILIO_CHART])).await;
    rows.push(Row::new("  its review, through the API", review, "helm template", median_of(RUNS, render).await?));

    let commands = ["apps", "plans", "violations", &format!("report {PLAN}"), &format!("check --application {id}")];
    rows.extend(time_commands(cluster, dashboard, application, &commands.map(str::to_owned)).await?);
    let (mut freezes, mut thaws) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        freezes.push(time(dashboard.command(&format!("freeze {id} --for 1h"))).await?);
        thaws.push(time(dashboard.command(&format!("unfreeze {id}"))).await?);
    }
    let kubectl = kubectl_get(cluster, application).await?;
    rows.push(Row::new("holdfast freeze, until proven", median(freezes)?, KUBECTL_GET, kubectl));
    rows.push(Row::new("holdfast unfreeze", median(thaws)?, KUBECTL_GET, kubectl));
    Ok(rows)
}

async fn raw_read(cluster: &Cluster, application: &Application) -> Result<Duration> {
    let client = cluster.client().await?;
    median_of(51, async || api_server::raw_list(&client, &[&application.deployment_path()]).await).await
}

async fn kubectl_get(cluster: &Cluster, application: &Application) -> Result<Duration> {
    let get = ["get", "deployment", &application.name, "--namespace", &application.namespace];
    median_of(RUNS, async || cluster.administer(&get, None).await).await
}

async fn time_commands(
    cluster: &Cluster,
    dashboard: &Dashboard,
    application: &Application,
    commands: &[String],
) -> Result<Vec<Row>> {
    let (kubectl, mut rows) = (kubectl_get(cluster, application).await?, Vec::new());
    for arguments in commands {
        let what = format!("holdfast {}", arguments.replace(&application.id(), "APP"));
        rows.push(Row::new(
            &what,
            median_of(RUNS, async || dashboard.command(arguments).await).await?,
            KUBECTL_GET,
            kubectl,
        ));
    }
    Ok(rows)
}
