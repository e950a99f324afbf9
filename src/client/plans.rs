//! `holdfast plans` and `holdfast violations`.

use anyhow::Result;
use clap::{Args, value_parser};
use holdfast_model::{
    ledger::{Outcome, Violation},
    plans::{listed, parse_duration, parse_moment},
    resources::Phase,
    views::PlanView,
};

use super::{
    Listing,
    output::{moment, table, time},
    plan_id,
};
use crate::cli::one_of;

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast plans --phase active
  holdfast plans -n shop -o yaml")]
pub struct PlanArguments {
    /// Part of a plan's name, ID or scope
    search: Option<String>,
    /// Only those in this phase
    #[arg(long, ignore_case = true, value_parser = one_of::<Phase>())]
    phase: Option<Phase>,
    #[command(flatten)]
    listing: Listing,
}

pub async fn plans(PlanArguments { search, phase, listing }: PlanArguments, namespace: Option<&str>) -> Result<()> {
    let api = listing.common.server.connect()?;
    let call = api.get(&["plans"]).with("q", search).with("phase", phase).with("namespace", listing.within(namespace));
    let found = call.list::<PlanView>(None).await?;
    let row = |plan: PlanView| {
        let (terms, PlanView { id, phase, health, window, .. }) = (plan.effective_terms().clone(), plan);
        let when = match (phase, window) {
            (Phase::Terminated | Phase::Canceled, _) => String::new(),
            (Phase::Active, Some(window)) => format!("until {}", time(window.end)),
            (_, Some(window)) => format!("from {}", time(window.start)),
            (_, None) => terms.time_mode.to_string(),
        };
        let health = if phase == Phase::Active { health.to_string() } else { String::new() };
        let scope = listed(terms.scope.application_ids.iter().chain(&terms.scope.namespaces));
        [id, phase.to_string(), terms.mode.to_string(), health, when, scope, terms.name]
    };
    let columns = ["ID", "Phase", "Mode", "Health", "When", "Scope", "Name"];
    listing.common.output.show(&found.raw, || table("plans", &columns, found.value.into_iter().map(row)))
}

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast violations --since 2h
  holdfast violations --plan black-friday --outcome refused -o json")]
pub struct ViolationArguments {
    /// Part of a user's, an object's or a plan's name
    search: Option<String>,
    /// A plan's ID
    #[arg(long, value_parser = plan_id)]
    plan: Option<String>,
    /// Only those that ended so
    #[arg(long, ignore_case = true, value_parser = one_of::<Outcome>())]
    outcome: Option<Outcome>,
    /// Only those within this long, such as 90m or 7d
    #[arg(long, value_name = "DURATION")]
    since: Option<String>,
    /// Only those after this time, such as '2027-03-01 18:00 Europe/Berlin'
    #[arg(long, value_name = "TIME", conflicts_with = "since")]
    since_time: Option<String>,
    /// How many at most, newest first
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    listing: Listing,
}

pub async fn violations(arguments: ViolationArguments, namespace: Option<&str>) -> Result<()> {
    let ViolationArguments { search, plan, outcome, since, since_time, limit, listing } = arguments;
    let api = listing.common.server.connect()?;
    let since = match since.map(|text| parse_duration("--since", &text)).transpose()? {
        Some(length) => Some(api.now().await? - length),
        None => since_time.map(|text| parse_moment("--since-time", &text, None)).transpose()?,
    };
    let call =
        api.get(&["violations"]).with("q", search).with("plan", plan).with("outcome", outcome).with("since", since);
    let found = call.with("namespace", listing.within(namespace)).list::<Violation>(Some(limit)).await?;
    let row = |Violation { attempt, last_at, count, .. }| {
        let (action, user) = (attempt.action(), attempt.user.unwrap_or_default());
        [moment(last_at), attempt.outcome.to_string(), attempt.plan_id, user, count.to_string(), action]
    };
    let columns = ["Time", "Outcome", "Plan", "User", "Count", "Attempt"];
    listing.common.output.show(&found.raw, || table("violations", &columns, found.value.into_iter().map(row)))
}
