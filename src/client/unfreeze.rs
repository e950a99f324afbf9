//! `holdfast unfreeze`.

use anyhow::{Result, bail};
use clap::Args;
use holdfast_model::{
    plans::{Bearing, Clearance, listed},
    resources::{Mode, Phase, TimeMode},
    views::PlanView,
};
use serde_json::{Value, json};

use super::{
    Common,
    api::Api,
    check,
    output::{lines, note},
    plan_id,
    target::Target,
};

#[derive(Args)]
#[command(
    after_help = "It cancels the running plans that have one window and exactly this scope, as `freeze` makes them.
If a wider, permanent or recurring plan still refuses deployments, it names that plan and fails.

Examples:
  holdfast unfreeze checkout -n shop
  holdfast unfreeze --namespace shop
  holdfast unfreeze --plan black-friday"
)]
pub struct Arguments {
    /// An application's name or ID; without it, --namespace
    app: Option<String>,
    /// Cancel this plan instead, whatever it covers
    #[arg(long, value_name = "ID", conflicts_with = "app", value_parser = plan_id)]
    plan: Option<String>,
    #[command(flatten)]
    common: Common,
}

pub async fn run(Arguments { app, plan, common }: Arguments, namespace: Option<&str>) -> Result<()> {
    let api = common.server.connect()?;
    if let Some(id) = plan {
        return cancel(&api, &[id], &common).await;
    }
    let target = Target::find(&api, app.as_deref(), namespace).await?;
    let plans = api.get(&["plans"]).with("q", target.parameter().1).list::<PlanView>(None).await?.value;
    let freezes = |phase| {
        let is_freeze = |plan: &&PlanView| {
            let terms = plan.effective_terms();
            (plan.phase, terms.mode, terms.time_mode) == (phase, Mode::Enforce, TimeMode::TimeRange)
                && terms.scope == target.scope()
        };
        plans.iter().filter(is_freeze).map(|plan| plan.id.clone()).collect::<Vec<_>>()
    };
    let running = freezes(Phase::Active);
    cancel(&api, &running, &common).await?;
    for id in freezes(Phase::Scheduled) {
        note(format!("Plan {id} is still to come; `holdfast unfreeze --plan {id}` cancels it."));
    }
    let left = check::ask(&api, &target).reply::<Clearance>().await?.value;
    if !left.free {
        let plans = listed(left.plans.iter().filter(|plan| plan.bearing == Bearing::Refuses).map(check::describe));
        bail!("the {target} is still frozen by {plans}; `holdfast unfreeze --plan ID` cancels a plan");
    }
    if running.is_empty() {
        note(format!("The {target} is not frozen."));
    }
    Ok(())
}

/// A refusal does not keep the other plans from being canceled.
async fn cancel(api: &Api, ids: &[String], common: &Common) -> Result<()> {
    let (mut canceled, mut said, mut outcome) = (Vec::<Value>::new(), Vec::new(), Ok(()));
    for id in ids {
        match api.post(&["plans", id, "cancel"], &json!({})).value().await {
            Ok(plan) => {
                canceled.push(plan);
                said.push(format!("Canceled plan {id}."));
            }
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    common.output.show(&json!({ "items": canceled }), || lines(said)).and(outcome)
}
