//! `holdfast freeze`.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::{ArgGroup, Args};
use holdfast_model::{
    plans::{Preset, listed, parse_coming, parse_duration, parse_place, subject_kind},
    resources::{Exemption, Mode, Phase, PlanHealth, Terms, TimeMode, TimeRange},
    views::PlanView,
};
use jiff::{Timestamp, Unit, tz::TimeZone};

use super::{
    Common,
    api::{Api, Reply},
    check,
    output::{Progress, plain, time},
    target::Target,
};
use crate::cli::one_of;

const POLL: Duration = Duration::from_millis(200);
const PROOF_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args)]
#[command(group = ArgGroup::new("end").required(true), after_help = "Examples:
  holdfast freeze checkout -n shop --for 2h
  holdfast freeze --namespace shop --for 2h30m --preset no-deploys --reason 'Flash sale'
  holdfast freeze --namespace shop --from '2027-03-01 18:00 Europe/Berlin' --for 90m
  holdfast freeze --namespace shop --from 'Fri 16:00' --until 'Mon 08:00' --zone UTC --exempt bob@example.com
  holdfast freeze checkout.shop --until '2027-03-01 18:00' --zone America/New_York")]
pub struct Arguments {
    /// An application's name or ID; without it, the whole of --namespace
    app: Option<String>,
    /// How long, such as 90m, 2h30m or 3d
    #[arg(long = "for", value_name = "DURATION", group = "end")]
    length: Option<String>,
    /// When it ends, such as '2027-03-01 18:00 Europe/Berlin' or 'Mon 08:00 UTC'
    #[arg(long, value_name = "TIME", group = "end")]
    until: Option<String>,
    /// When it starts [default: now]
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// The zone of a time that names none, such as Europe/Berlin or UTC
    #[arg(long)]
    zone: Option<String>,
    /// What is refused
    #[arg(long, ignore_case = true, default_value = "full-freeze", value_parser = one_of::<Preset>())]
    preset: Preset,
    /// Let this Kubernetes user, or service account as namespace/name, through until the end; can be repeated
    #[arg(long, value_name = "USER")]
    exempt: Vec<String>,
    /// The plan's name, which every refusal shows
    #[arg(long)]
    name: Option<String>,
    /// The plan's description
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    fn window(&self, now: Timestamp) -> Result<TimeRange> {
        let zone = self.zone.as_ref().map(|name| parse_place("--zone", name)).transpose()?;
        let moment = |flag, text: &String, after| parse_coming(flag, text, zone.as_ref(), after);
        let from = self.from.as_ref().map(|text| moment("--from", text, now)).transpose()?;
        let start_at = from.unwrap_or(now.round(Unit::Second)?);
        let end_at = match &self.until {
            Some(text) => moment("--until", text, start_at)?,
            None => start_at.checked_add(parse_duration("--for", self.length.as_deref().unwrap_or_default())?)?,
        };
        if end_at <= start_at.max(now) {
            bail!("the freeze would end at {}, which is past or before its start", time(end_at));
        }
        Ok(TimeRange { start_at, end_at })
    }
}

pub async fn run(arguments: Arguments, namespace: Option<&str>) -> Result<()> {
    let api = arguments.common.server.connect()?;
    let target = Target::find(&api, arguments.app.as_deref(), namespace).await?;
    // A plan may name a namespace that does not exist yet, but here that is a typo, and would protect nothing.
    check::require_known(&api, &target).await?;
    let window = arguments.window(api.now().await?)?;
    let Arguments { preset, exempt, name, reason, common, .. } = arguments;
    let terms = Terms {
        name: name.unwrap_or_else(|| format!("Freeze {}", target.parameter().1)),
        description: reason.unwrap_or_default(),
        scope: target.scope(),
        policies: preset.templates().iter().map(|&template| template.into()).collect(),
        mode: Mode::Enforce,
        time_mode: TimeMode::TimeRange,
        time_range: Some(window),
        ..Terms::default()
    };
    let mut plan: Reply<PlanView> = api.post(&["plans"], &terms).reply().await?;
    for name in &exempt {
        plan = grant(&api, &plan.value.id, name, window.end_at).await?;
    }
    let plan = proven(&api, plan).await?;
    let PlanView { id, phase, .. } = &plan.value;
    let state = match phase {
        Phase::Scheduled => {
            let weekday = window.start_at.to_zoned(TimeZone::system()).strftime("%A");
            format!("will be frozen from {weekday} {}", time(window.start_at))
        }
        Phase::Active => "is frozen".to_owned(),
        _ => "was frozen".to_owned(),
    };
    let exempt = if exempt.is_empty() { String::new() } else { format!(" Exempt: {}.", listed(&exempt)) };
    let said = format!("The {target} {state} until {}, by plan {id}.{exempt}", time(window.end_at));
    common.output.show(&plan.raw, || plain(said))
}

async fn grant(api: &Api, plan: &str, name: &str, expires_at: Timestamp) -> Result<Reply<PlanView>> {
    let reason = "Named when the freeze was set".to_owned();
    let exemption =
        Exemption { kind: subject_kind(name), name: name.to_owned(), reason, expires_at, break_glass: false };
    let granted = api.post(&["plans", plan, "exemptions"], &exemption).reply().await;
    granted.with_context(|| format!("plan {plan} was saved and applies, but {name:?} is not exempt"))
}

/// Waits until the cluster has been seen to refuse, so that the next command in a script can rely on it.
async fn proven(api: &Api, mut plan: Reply<PlanView>) -> Result<Reply<PlanView>> {
    let (progress, started) = (Progress::new(), Instant::now());
    loop {
        let PlanView { id, phase, health, health_detail, reason, .. } = &plan.value;
        match (phase, health) {
            (Phase::Active, PlanHealth::Healthy) | (Phase::Scheduled | Phase::Terminated, _) => return Ok(plan),
            (Phase::Active, _) if started.elapsed() < PROOF_PATIENCE => {
                progress.say(format!("Waiting for the cluster to enforce plan {id}"));
            }
            _ => bail!(
                "plan {id} was saved, but is not proven to hold ({phase}). {}",
                listed(reason.iter().chain(health_detail))
            ),
        }
        tokio::time::sleep(POLL).await;
        plan = api.get(&["plans", id]).reply().await?;
    }
}
