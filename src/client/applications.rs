//! `holdfast apps`.

use anyhow::Result;
use clap::Args;
use holdfast_model::{
    plans::listed,
    resources::{Health, HealthStatus, Mode},
    views::PlanSummary,
};
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Listing,
    output::{table, time},
};
use crate::cli::one_of;

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast apps -n shop
  holdfast apps --health down
  holdfast apps checkout -o yaml")]
pub struct Arguments {
    /// Part of a name
    search: Option<String>,
    /// Only those in this state
    #[arg(long, ignore_case = true, value_parser = one_of::<HealthStatus>())]
    health: Option<HealthStatus>,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    id: String,
    namespaces: Vec<String>,
    health: Health,
    changed_at: Option<Timestamp>,
    plans: Vec<PlanSummary>,
}

pub async fn list(Arguments { search, health, listing }: Arguments, namespace: Option<&str>) -> Result<()> {
    let api = listing.common.server.connect()?;
    let call = api.get(&["applications"]).with("q", search).with("health", health);
    let found = call.with("namespace", listing.within(namespace)).list::<Row>(None).await?;
    let plan = |plan: PlanSummary| if plan.mode == Mode::Audit { format!("{} (audit)", plan.id) } else { plan.id };
    let row = |Row { id, namespaces, health, changed_at, plans }| {
        let ready = format!("{}/{}", health.ready_replicas, health.desired_replicas);
        let changed = changed_at.map(time).unwrap_or_default();
        [id, listed(namespaces), health.status.to_string(), ready, changed, listed(plans.into_iter().map(plan))]
    };
    let columns = ["ID", "Namespaces", "Health", "Ready", "Changed", "Plans"];
    listing.common.output.show(&found.raw, || table("applications", &columns, found.value.into_iter().map(row)))
}
