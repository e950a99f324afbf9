//! `holdfast apps`, and finding an application by what was typed.

use std::fmt;

use anyhow::{Result, bail};
use clap::Args;
use holdfast_model::{
    names::is_id,
    plans::listed,
    resources::{Health, HealthStatus, Mode},
    views::PlanSummary,
};
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Listing,
    api::{Api, Failure},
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
    name: String,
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
    let row = |Row { id, namespaces, health, changed_at, plans, .. }| {
        let ready = format!("{}/{}", health.ready_replicas, health.desired_replicas);
        let changed = changed_at.map(time).unwrap_or_default();
        [id, listed(namespaces), health.status.to_string(), ready, changed, listed(plans.into_iter().map(plan))]
    };
    let columns = ["ID", "Namespaces", "Health", "Ready", "Changed", "Plans"];
    listing.common.output.show(&found.raw, || table("applications", &columns, found.value.into_iter().map(row)))
}

/// The ID of the application that has this ID or name. One that is not listed may have been deleted, so the server
/// gets the last word on it.
pub async fn resolve(api: &Api, typed: &str, namespace: Option<&str>) -> Result<String> {
    let typed = typed.trim().to_lowercase();
    if typed.is_empty() || namespace == Some("") {
        bail!("the name of the application or of its namespace is empty");
    }
    let mut rows = match api.get(&["applications"]).with("q", &typed).list::<Row>(None).await {
        Ok(found) => found.value,
        Err(error) if matches!(error.downcast_ref(), Some(Failure::Refused(problem)) if problem.status == 403) => {
            vec![]
        }
        Err(error) => return Err(error),
    };
    rows.retain(|row| row.id == typed || row.name.to_lowercase() == typed);
    let (here, elsewhere): (Vec<Row>, Vec<Row>) = rows
        .into_iter()
        .partition(|row| namespace.is_none_or(|namespace| row.namespaces.iter().any(|own| own == namespace)));
    match (&here[..], namespace) {
        ([only], _) => Ok(only.id.clone()),
        ([_, _, ..], _) if here.iter().any(|row| row.id == typed) => Ok(typed),
        ([_, _, ..], _) => {
            bail!("{typed:?} could be {}; give an ID, or add -n", listed(here.iter().map(|row| &row.id)))
        }
        ([], Some(namespace)) if elsewhere.iter().any(|row| row.id == typed) => {
            bail!("{typed} is not in the namespace {namespace}")
        }
        ([], _) if !is_id(&typed) => bail!("there is no application {typed:?}"),
        ([], Some(namespace)) if !typed.ends_with(&format!(".{namespace}")) => Ok(format!("{typed}.{namespace}")),
        ([], _) => Ok(typed),
    }
}

/// What is frozen, unfrozen or checked.
pub enum Target {
    Application(String),
    Namespace(String),
}

impl Target {
    pub async fn find(api: &Api, application: Option<&str>, namespace: Option<&str>) -> Result<Self> {
        match (application, namespace) {
            (Some(typed), _) => Ok(Self::Application(resolve(api, typed, namespace).await?)),
            (None, Some(namespace)) => Ok(Self::Namespace(namespace.to_owned())),
            (None, None) => bail!("name an application, or a namespace with --namespace"),
        }
    }

    /// As the API's parameter, and its value.
    pub fn parameter(&self) -> (&str, &str) {
        match self {
            Self::Application(id) => ("application", id),
            Self::Namespace(name) => ("namespace", name),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = self.parameter();
        write!(f, "{kind} {name}")
    }
}
