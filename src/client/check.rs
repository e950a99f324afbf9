//! `holdfast check`. The server decides; this asks, waits and reports.

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::Args;
use holdfast_model::plans::{Bearing, Clearance, GatePlan, listed, parse_duration};

use super::{
    Common,
    api::{Api, Call, Failure, Reply},
    output::{Progress, lines, until},
    target::Target,
};

const POLL: Duration = Duration::from_secs(2);
/// A wait of hours has to outlast a restart of Holdfast.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Args)]
#[command(after_help = "Exit status:
  0  free to deploy
  1  an enforcing plan would refuse a deployment
  2  anything else, such as an unknown name or no answer

Examples:
  holdfast check --application checkout -n shop
  holdfast check --namespace shop --wait --timeout 30m
  holdfast check --namespace shop --as system:serviceaccount:ci:deployer")]
pub struct Arguments {
    /// An application's name or ID; without it, anything in --namespace
    #[arg(long, visible_alias = "app", value_name = "APP")]
    application: Option<String>,
    /// The same as --application
    #[arg(value_name = "APP", conflicts_with = "application")]
    named: Option<String>,
    /// The Kubernetes user or service account that will deploy; its exemptions count
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user; can be repeated
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
    /// Wait until it is free
    #[arg(long)]
    wait: bool,
    /// Give up waiting after this long, such as 30m
    #[arg(long, value_name = "DURATION", requires = "wait")]
    timeout: Option<String>,
    #[command(flatten)]
    common: Common,
}

pub fn ask<'a>(api: &'a Api, target: &Target) -> Call<'a> {
    api.get(&["check"]).query(&[target.parameter()])
}

/// Fails only if the server says that there is no such thing, or not for this caller.
pub async fn require_known(api: &Api, target: &Target) -> Result<()> {
    match ask(api, target).bytes().await {
        Err(failure) if !failure.may_pass() => Err(failure.into()),
        _ => Ok(()),
    }
}

pub fn describe(GatePlan { id, name, until: end, .. }: &GatePlan) -> String {
    format!("plan \"{name}\" ({id}) {}", until(*end))
}

pub async fn run(arguments: Arguments, namespace: Option<&str>) -> Result<ExitCode> {
    let Arguments { application, named, user, groups, wait, timeout, common } = arguments;
    let patience = match timeout {
        Some(text) => parse_duration("--timeout", &text)?.unsigned_abs(),
        None if wait => Duration::MAX,
        None => Duration::ZERO,
    };
    let api = common.server.connect()?;
    let target = Target::find(&api, application.or(named).as_deref(), namespace).await?;
    let groups = (!groups.is_empty()).then(|| groups.join(","));
    let answer = async || ask(&api, &target).with("as", &user).with("asGroups", &groups).reply().await;
    let Reply { raw, value: clearance } = wait_until_free(patience, answer).await?;
    let state = if clearance.free { "free to deploy" } else { "frozen, in whole or in part" };
    let verdict = format!("The {target} is {state}.");
    let remark = |plan: &GatePlan| match plan.bearing {
        Bearing::Refuses => format!("Refused by {}.", describe(plan)),
        Bearing::Exempts => format!("Exempt from {}.", describe(plan)),
        Bearing::Limits => format!("Still applies: {}, with {}.", describe(plan), listed(&plan.templates)),
    };
    common.output.show(&raw, || lines([verdict].into_iter().chain(clearance.plans.iter().map(remark))))?;
    Ok(if clearance.free { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn wait_until_free(
    patience: Duration,
    answer: impl AsyncFn() -> Result<Reply<Clearance>>,
) -> Result<Reply<Clearance>> {
    let (progress, started, mut last_answered) = (Progress::new(), Instant::now(), None::<Instant>);
    loop {
        let outcome = answer().await;
        let left = patience.saturating_sub(started.elapsed());
        let is_recent = last_answered.is_some_and(|at| at.elapsed() < OUTAGE_PATIENCE);
        match &outcome {
            _ if left.is_zero() => return outcome,
            Ok(Reply { value: Clearance { free: false, plans }, .. }) => {
                let refusing = plans.iter().filter(|plan| plan.bearing == Bearing::Refuses);
                progress.say(format!("Waiting for {}", listed(refusing.map(describe))));
                last_answered = Some(Instant::now());
            }
            Err(error) if is_recent && error.downcast_ref().is_some_and(Failure::may_pass) => {
                progress.say(format!("Trying again: {error}"));
            }
            _ => return outcome,
        }
        tokio::time::sleep(POLL.min(left)).await;
    }
}
