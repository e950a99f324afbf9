//! How close to its window's edges a plan acts, and how soon a deleted policy is back.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{admissionregistration::v1::ValidatingAdmissionPolicyBinding, apps::v1::Deployment};
use kube::{Api, api::DeleteParams};
use serde_json::json;

use super::{
    NAMESPACE, Options, plans,
    population::{self, Application},
    report::{self, Figure, Row, Target},
    timing::time,
};
use crate::{
    Cluster, ControlPlane,
    progress::step,
    wait::{self, Patience},
};

const WINDOWS: usize = 5;
const NOTICE: SignedDuration = SignedDuration::from_millis(4300);
const LENGTH: SignedDuration = SignedDuration::from_millis(2900);

pub async fn run(options: &Options) -> Result<()> {
    let control_plane = step("Starting a sandbox", ControlPlane::start()).await?;
    let cluster = control_plane.cluster();
    let applications = population::generate(1, 1, options.seed);
    population::load(&cluster.client().await?, &applications).await?;
    let application = applications.first().context("there is no application")?;
    let mut holdfast = options.holdfast_on(cluster).await?;
    holdfast.start().await?;

    let (mut early, mut late, mut repairs) = (Vec::new(), Vec::new(), Vec::new());
    step("Opening and closing windows", async {
        for _ in 0..WINDOWS {
            let (opened, closed, repair) = one_window(cluster, application).await?;
            early.push(opened);
            late.push(closed);
            repairs.push(repair);
        }
        Ok(())
    })
    .await?;
    let row = |what, samples: &[f64], limit| {
        let (least, most) =
            samples.iter().fold((f64::MAX, f64::MIN), |(least, most), one| (least.min(*one), most.max(*one)));
        Row::new(what, Figure::Milliseconds(most), "least", Figure::Milliseconds(least))
            .aiming_at(Target::AtMost(Figure::Milliseconds(limit)))
    };
    let rows = [
        row("in force before the start", &early, 3000.0),
        row("lifted after the end", &late, 2000.0),
        row("deleted binding put back", &repairs, 2000.0),
    ];
    report::print(&format!("A plan's edges (most of {WINDOWS} windows)"), &rows);
    Ok(())
}

/// Milliseconds from the first refusal to the start, from the end to the first pass, and for a repair.
async fn one_window(cluster: &Cluster, application: &Application) -> Result<(f64, f64, f64)> {
    let client = cluster.client().await?;
    let start = Timestamp::now() + NOTICE;
    let mut plan = plans::on_application(application);
    plan["spec"]["timeMode"] = "time_range".into();
    plan["spec"]["timeRange"] = json!({ "startAt": start, "endAt": start + LENGTH });
    cluster.apply(&plan.to_string()).await?;

    let deployments = Api::<Deployment>::namespaced(client.clone(), &application.namespace);
    let until_refused = async |wanted: bool| {
        let dry_run = DeleteParams::default().dry_run();
        wait::until("the plan to act", Patience::PRECISE, || async {
            anyhow::ensure!(deployments.delete(&application.name, &dry_run).await.is_err() == wanted, "it has not");
            Ok(())
        })
        .await
        .map(|()| Timestamp::now())
    };
    let opened = until_refused(true).await?;
    let (bindings, name) =
        (Api::<ValidatingAdmissionPolicyBinding>::all(client), format!("{NAMESPACE}.{}", application.name));
    bindings.delete(&name, &DeleteParams::default()).await?;
    let repair =
        time(wait::until("the repair", Patience::PRECISE, || async { Ok(bindings.get(&name).await.map(drop)?) }))
            .await?;
    tokio::time::sleep(Duration::try_from(Timestamp::now().duration_until(start + LENGTH)).unwrap_or_default()).await;
    let closed = until_refused(false).await?;
    Ok((
        start.duration_since(opened).as_millis_f64(),
        closed.duration_since(start + LENGTH).as_millis_f64(),
        Figure::from(repair).value(),
    ))
}
