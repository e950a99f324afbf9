//! Measures Holdfast, each figure beside a baseline from the same run.

mod admission;
mod api_server;
mod burst;
mod changes;
mod dashboard;
mod edges;
mod features;
mod idle;
mod memory;
mod pages;
mod plans;
mod population;
mod report;
mod rollback;
mod scale;
mod startup;
mod timing;
mod violations;

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::{Cluster, Holdfast, Rights};

/// Where Holdfast keeps its resources.
const NAMESPACE: &str = "holdfast";

#[derive(Args)]
pub struct Options {
    /// The holdfast binary
    #[arg(long)]
    holdfast: PathBuf,
    /// Which parts to run
    #[arg(long, value_delimiter = ',', default_value = "scale,features,admission,edges")]
    parts: Vec<Part>,
    /// Numbers of applications to measure at; pages are compared with the first
    #[arg(long, value_delimiter = ',', default_value = "500,5000")]
    sizes: Vec<NonZeroUsize>,
    /// Leave out the measurements with two pods for each application, which take the longest to set up
    #[arg(long)]
    no_pods: bool,
    /// Decides the applications' names and sizes
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many plans are active on other namespaces
    #[arg(long, default_value = "100")]
    plans: NonZeroUsize,
    /// How often each admission setting is revisited
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Start-up, memory, pages, live changes and idle CPU
    Scale,
    /// Rollback, violations, an application of 2,000 objects, reports, the wizard and each command
    Features,
    /// What Holdfast and its plans add to a permitted write
    Admission,
    /// How promptly a plan starts, ends and is repaired
    Edges,
}

impl Options {
    /// Not yet started.
    async fn holdfast_on(&self, cluster: &Cluster) -> Result<Holdfast> {
        let account = cluster.chart_account(NAMESPACE, Rights::Trilio).await?;
        let mut holdfast = Holdfast::new(&self.holdfast, &account, NAMESPACE)?;
        holdfast.set_variable("HOLDFAST_TRILIO_CHART", crate::TRILIO_CHART);
        Ok(holdfast)
    }
}

/// Progress goes to standard error and figures to standard output. A missed target is not an error.
pub async fn run(options: &Options) -> Result<()> {
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, whose slow client inflates the baselines; use `./dev bench`");
    }
    if options.parts.contains(&Part::Scale) {
        scale::run(options).await?;
    }
    if options.parts.contains(&Part::Features) {
        features::run(options).await?;
    }
    if options.parts.contains(&Part::Admission) {
        admission::run(options).await?;
    }
    if options.parts.contains(&Part::Edges) {
        edges::run(options).await?;
    }
    Ok(())
}
