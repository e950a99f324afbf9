//! What Holdfast and its plans add to a write that they permit.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::apps::v1::Deployment;
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
};
use serde_json::{Value, json};

use super::{
    Options, api_server,
    plans::{self, Engine},
    population::{self, Application},
    report::{self, Figure, Row, Target},
    timing::{median, time},
};
use crate::{Cluster, ControlPlane, Kyverno, progress::step};

const WARM_UP: usize = 20;
const PATCHES: usize = 120;
/// Lets the controllers finish with one patch before the next is timed.
const PAUSE: Duration = Duration::from_millis(10);

/// Latencies in each setting. Every round visits them all, so that drift in the machine's speed hits them alike.
#[derive(Default)]
struct Samples {
    no_holdfast: Vec<Duration>,
    no_plan: Vec<Duration>,
    native_plan: Vec<Duration>,
    kyverno_plan: Vec<Duration>,
    plans_elsewhere: Vec<Duration>,
}

struct Writer<'a> {
    cluster: &'a Cluster,
    alice: Client,
    application: &'a Application,
}

pub async fn run(options: &Options) -> Result<()> {
    let control_plane = step("Starting a sandbox", ControlPlane::start()).await?;
    let cluster = control_plane.cluster();
    let applications = population::generate(options.plans.get() + 1, 1, options.seed);
    step("Creating a namespace for each plan", population::load(&cluster.client().await?, &applications)).await?;
    let kyverno = step("Starting Kyverno, if KYVERNO_BIN is set", Kyverno::from_env(cluster)).await?;

    let (application, others) = applications.split_first().context("there is no application")?;
    let other = others.last().context("there is no other application")?;
    let one_plan = [plans::on_application(application)];
    let many_plans: Vec<_> = others.iter().map(plans::on_namespace).collect();
    let writer = Writer { cluster, alice: cluster.client_as("alice").await?, application };
    let mut holdfast = options.holdfast_on(cluster).await?;
    let mut samples = Samples::default();

    for round in 1..=options.rounds.get() {
        step(&format!("Timing writes, round {round} of {}", options.rounds), async {
            ensure_no_witness(cluster).await?;
            samples.no_holdfast.extend(writer.sample().await?);
            holdfast.start().await?;
            let with_holdfast = async {
                // The first writes after a start are slow, and as the baseline they would flatter every ratio.
                writer.sample().await?;
                samples.native_plan.extend(writer.sample_under(Engine::Native, &one_plan, application).await?);
                samples.no_plan.extend(writer.sample().await?);
                if kyverno.is_some() {
                    samples.kyverno_plan.extend(writer.sample_under(Engine::Kyverno, &one_plan, application).await?);
                }
                samples.plans_elsewhere.extend(writer.sample_under(Engine::Native, &many_plans, other).await?);
                Ok(())
            };
            holdfast.supervise(with_holdfast).await?;
            holdfast.stop().await;
            Ok(())
        })
        .await?;
    }

    report::print("A permitted Deployment patch (median)", &samples.rows(many_plans.len())?);
    if kyverno.is_none() {
        println!("SKIPPED: the comparison with Kyverno, as KYVERNO_BIN is not set");
    }
    Ok(())
}

/// A witness left registered by the last round would slow the baseline.
async fn ensure_no_witness(cluster: &Cluster) -> Result<()> {
    let kinds = "validatingwebhookconfigurations,mutatingwebhookconfigurations";
    let query = ["get", kinds, "--selector=!webhook.kyverno.io/managed-by", "--output=name"];
    let left = cluster.administer(&query, None).await?;
    ensure!(left.is_empty(), "Holdfast stopped but left {left}");
    Ok(())
}

impl Writer<'_> {
    async fn sample_under(&self, engine: Engine, plans: &[Value], covered: &Application) -> Result<Vec<Duration>> {
        plans::enforce(self.cluster, engine, plans, covered).await?;
        let samples = self.sample().await?;
        plans::lift(self.cluster, covered).await?;
        Ok(samples)
    }

    async fn sample(&self) -> Result<Vec<Duration>> {
        api_server::until_quiet(&self.alice).await?;
        let mut samples = Vec::new();
        for _ in 0..WARM_UP + PATCHES {
            samples.push(time(self.annotate()).await?);
            tokio::time::sleep(PAUSE).await;
        }
        Ok(samples.split_off(WARM_UP))
    }

    async fn annotate(&self) -> Result<()> {
        let deployments = Api::<Deployment>::namespaced(self.alice.clone(), &self.application.namespace);
        let patch = json!({ "metadata": { "annotations": { "example.com/touched": jiff::Timestamp::now() } } });
        deployments.patch(&self.application.name, &PatchParams::default(), &Patch::Merge(patch)).await?;
        Ok(())
    }
}

impl Samples {
    fn rows(self, plans: usize) -> Result<Vec<Row>> {
        let no_plan = median(self.no_plan)?;
        let native = median(self.native_plan)?;
        let elsewhere = format!("{plans} plans on other namespaces");
        let mut rows = vec![
            Row::new("recording authors, no plan", no_plan, "no Holdfast", median(self.no_holdfast)?),
            Row::new("under one native plan", native, "no plan", no_plan),
            Row::new(&elsewhere, median(self.plans_elsewhere)?, "no plan", no_plan)
                .aiming_at(Target::TimesBaseline(1.25)),
        ];
        if !self.kyverno_plan.is_empty() {
            let kyverno = median(self.kyverno_plan)?;
            let added = |latency| Figure::Milliseconds(Figure::from(latency).value() - Figure::from(no_plan).value());
            rows.extend([
                Row::new("under the same plan on Kyverno", kyverno, "no plan", no_plan),
                Row::new("added by the native plan", added(native), "added by Kyverno", added(kyverno))
                    .aiming_at(Target::TimesBaseline(0.5)),
            ]);
        }
        Ok(rows)
    }
}
