//! One plan's pass: journal what was asked for, decide where the plan stands, act, and write the outcome back.

use std::sync::Arc;

use holdfast_model::{
    access::Actor,
    enforcement::DeployedKind,
    ledger::{Entry, PlanEvent, PlanRecord},
    plans::{Intent, Obstacle, Schedule, Standing},
    resources::{Condition, Phase, PlanHealth, ProtectionPlan},
};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::enforce::{Enforcer, Outcome};
use crate::{Error, Holdfast, Result, exporter::last_manager, now};

const RETRY: SignedDuration = SignedDuration::from_millis(500);
const SLOWEST_RETRY: SignedDuration = SignedDuration::from_secs(5);
/// What made terms invalid, such as a kind that is not served yet, can pass without any watch saying so.
const RECHECK_INVALID: SignedDuration = SignedDuration::from_secs(30);

pub struct Reconciler {
    holdfast: Holdfast,
    id: String,
    enforcer: Enforcer,
    caught_up: bool,
    failures: i32,
}

impl Reconciler {
    pub fn new(holdfast: Holdfast, id: &str) -> Self {
        Self {
            enforcer: Enforcer::new(holdfast.clone(), id),
            holdfast,
            id: id.to_owned(),
            caught_up: false,
            failures: 0,
        }
    }

    /// Returns when the next pass is due if nothing happens before.
    pub async fn pass(&mut self) -> Option<Timestamp> {
        let result = self.reconcile().await;
        self.caught_up = true;
        self.failures = if result.is_ok() { 0 } else { self.failures.saturating_add(1) };
        let retry = now() + (RETRY * self.failures.min(100)).min(SLOWEST_RETRY);
        self.holdfast.notices.track(&format!("Plan {}", self.id), result).unwrap_or(Some(retry))
    }

    /// Journals what has changed in the plan. Without a `known` actor, the witness is asked who it was.
    pub async fn observe(&self, known: Option<Actor>) -> Option<Arc<ProtectionPlan>> {
        let (holdfast, id) = (&self.holdfast, &self.id);
        let plan = holdfast.exporter.plans.get(id);
        let intent = plan.as_deref().map(Intent::of);
        let before = holdfast.ledger.journal(id, |journal| journal.intent.clone());
        if before.as_ref().is_some_and(|before| intent.as_ref().is_none_or(|intent| intent.uid != before.uid)) {
            let actor = known.clone().or_else(|| holdfast.witness.author_of_plan(id, None));
            holdfast.ledger.record(id, &actor.unwrap_or(Actor::Unknown), [PlanEvent::Deleted]).await;
            // A namesake is about to take the journal over.
            if intent.is_some() {
                self.finish(true, false).await;
            }
        }
        let (plan, intent) = plan.zip(intent)?;
        let mut events = intent.events_since(before.as_ref());
        if before.is_none() && plan.spec.audit.created_at.is_some() && plan.status.is_some() {
            events.push(PlanEvent::Adopted { audit: plan.spec.audit.clone().into() });
        }
        if !events.is_empty() {
            let actor = known
                .or_else(|| holdfast.witness.author_of_plan(id, Some(&intent)))
                .unwrap_or_else(|| last_manager(&*plan));
            holdfast.ledger.record(id, &actor, events).await;
        }
        Some(plan)
    }

    async fn reconcile(&mut self) -> Result<Option<Timestamp>> {
        if self.holdfast.exporter.plans.is_malformed(&self.id) {
            return Ok(None);
        }
        let Some(plan) = self.observe(None).await else {
            self.record_lost_policies(&[]).await;
            self.enforcer.disarm().await?;
            self.finish(true, false).await;
            return Ok(None);
        };
        let standing = self.standing(&plan).await?;
        // When the terms are as they were, it is the clock that starts or stops the plan.
        let by_clock = standing.accepted.is_some() && standing.accepted.as_ref() == plan.accepted();
        if !self.caught_up && by_clock {
            self.record_missed_windows(&standing).await;
        }
        let outcome = match standing.accepted.as_ref().filter(|_| standing.phase == Phase::Active) {
            Some(terms) => self.enforcer.arm(&plan, terms, self.cause(by_clock), standing.wake_at).await?,
            None => {
                self.record_lost_policies(&plan.spec.rendered_policies).await;
                self.enforcer.disarm().await?;
                self.finish(standing.phase != Phase::Scheduled, by_clock).await;
                // Followed between windows too, so that nothing is relabelled out of the plan before one opens.
                let waiting = standing.accepted.as_ref().filter(|_| standing.phase == Phase::Scheduled);
                Outcome {
                    coverage: waiting.map(|terms| self.holdfast.follow_coverage(terms, plan.coverage())),
                    ..Outcome::default()
                }
            }
        };
        let recheck = standing.obstacle.as_ref().map(|_| now() + RECHECK_INVALID);
        let next = [standing.wake_at, outcome.next_at, recheck].into_iter().flatten().min();
        self.write_back(&plan, standing, outcome).await?;
        Ok(next)
    }

    async fn standing(&self, plan: &ProtectionPlan) -> Result<Standing> {
        let (intent, accepted) = (Intent::of(plan), plan.accepted());
        let checked = if accepted == Some(&intent.terms) || plan.phase() == Phase::Canceled {
            Ok(())
        } else {
            let vouched_for = accepted.cloned().or_else(|| {
                self.holdfast.ledger.journal(&self.id, |journal| journal.enforced.clone().map(|(terms, _)| terms))
            });
            match self.holdfast.check_terms(&self.id, &intent.terms, vouched_for.as_ref()).await {
                Ok(_) => Ok(()),
                Err(Error::Invalid(error)) => Err(error),
                Err(error) => return Err(error),
            }
        };
        let decision = self.holdfast.ledger.journal(&self.id, |journal| journal.decision.clone());
        Ok(Standing::decide(&intent, accepted, decision.as_ref(), checked, now()))
    }

    fn cause(&self, by_clock: bool) -> Actor {
        let commander =
            self.holdfast.ledger.journal(&self.id, |journal| journal.last_command().map(|record| record.actor.clone()));
        commander.filter(|_| !by_clock).unwrap_or(Actor::Holdfast)
    }

    /// Journals that the policies are gone, and at the plan's end saves its report.
    async fn finish(&self, last: bool, by_clock: bool) {
        let (holdfast, id) = (&self.holdfast, &self.id);
        if !holdfast.ledger.journal(id, |journal| journal.running || (last && journal.unfinished)) {
            return;
        }
        holdfast.ledger.record(id, &self.cause(by_clock), [PlanEvent::Stopped { last }]).await;
        if last {
            holdfast.save_final_report(id);
        }
    }

    /// A plan that ended while Holdfast was away gets no repair and no probe, so lost policies are looked for here.
    async fn record_lost_policies(&self, expected: &[String]) {
        let (holdfast, id) = (&self.holdfast, &self.id);
        if self.caught_up || holdfast.ledger.journal(id, |journal| !journal.running || journal.gap_open) {
            return;
        }
        let deployed = holdfast.plans.deployer.deployed(id);
        // A clean exit takes the witness away.
        let witness = DeployedKind::MutatingWebhookConfiguration.to_string();
        let is_lost =
            |name: &String| !name.starts_with(&witness) && deployed.iter().all(|address| address.to_string() != *name);
        let is_bound = deployed.iter().any(|address| address.kind == DeployedKind::ValidatingAdmissionPolicyBinding);
        if let Some(from) = holdfast.heartbeat.last_run_ended().filter(|_| !is_bound || expected.iter().any(is_lost)) {
            let cause = "its policies were deleted while Holdfast was not running".to_owned();
            holdfast.ledger.record(id, &Actor::Holdfast, [PlanEvent::GapOpened { from, cause }]).await;
        }
    }

    /// A window that opened while Holdfast was away had no policies.
    async fn record_missed_windows(&self, standing: &Standing) {
        let Some(schedule) = standing.accepted.as_ref().and_then(|terms| Schedule::of(terms).ok()) else { return };
        let Some(away_since) = self.holdfast.heartbeat.last_run_ended() else { return };
        let (running, last_record) = self
            .holdfast
            .ledger
            .journal(&self.id, |journal| (journal.running, journal.records.last().map(|record| record.at)));
        let (now, since) = (now(), last_record.map_or(away_since, |at| at.max(away_since)));
        let entry = |at, event| Entry::Plan {
            plan_id: self.id.clone(),
            record: PlanRecord { at, actor: Actor::Holdfast, event },
        };
        for window in schedule.windows(since, now).into_iter().filter(|window| !running && window.start > since) {
            let cause = "Holdfast was not running when the window opened".to_owned();
            let opened = entry(window.start, PlanEvent::GapOpened { from: window.start, cause });
            let closed = (window.end <= now).then(|| entry(window.end, PlanEvent::GapClosed));
            self.holdfast.ledger.append([opened].into_iter().chain(closed)).await;
        }
    }

    fn announce(&self, before: &ProtectionPlan, plan: &ProtectionPlan) {
        let (spec, phase) = (&plan.spec, plan.phase());
        // A user who cancels writes the phase, so the last pass's is taken from its condition.
        let reason = format!("{phase:?}");
        if before.status.iter().flat_map(|status| &status.conditions).all(|ready| ready.reason != reason) {
            let note = spec.reason.clone().unwrap_or_else(|| format!("The plan is {phase}"));
            self.holdfast.announce(plan, phase == Phase::Failed, reason, &note);
        }
        if let Some(health) = spec.health.filter(|now| before.spec.health != Some(*now) && *now != PlanHealth::Unknown)
        {
            let note = format!("The plan is {health}. {}", spec.health_detail.join(" "));
            self.holdfast.announce(plan, health != PlanHealth::Healthy, format!("{health:?}"), note.trim_end());
        }
    }

    async fn write_back(&self, seen: &ProtectionPlan, standing: Standing, outcome: Outcome) -> Result<()> {
        let (store, intent) = (&self.holdfast.exporter.plans, Intent::of(seen));
        let audit = self.holdfast.ledger.journal(&self.id, |journal| journal.audit.clone());
        let phase = if outcome.failure.is_some() { Phase::Failed } else { standing.phase };
        let reason = outcome.failure.clone().or(standing.reason());
        let is_ready =
            reason.is_none() && if phase == Phase::Active { outcome.proven } else { phase == Phase::Scheduled };
        let message = reason.clone().unwrap_or_else(|| outcome.detail.join(" "));
        let ready = Condition::ready(is_ready, &format!("{phase:?}"), &message, now());

        let spec = store.update(&self.id, |plan| {
            // Someone has just written something else, and the next pass is about that.
            if Intent::of(plan) != intent {
                return Ok(());
            }
            let spec = &mut plan.spec;
            let health = outcome.health.or(spec.health).unwrap_or(PlanHealth::Unknown);
            if (spec.health, &spec.health_detail) != (Some(health), &outcome.detail) {
                (spec.health, spec.health_detail, spec.health_checked_at) =
                    (Some(health), outcome.detail.clone(), Some(now()));
            }
            (spec.phase, spec.reason, spec.audit) = (Some(phase), reason.clone(), audit.clone());
            spec.rendered_policies.clone_from(&outcome.names);
            Ok(())
        });
        let written = async {
            self.announce(seen, &*spec.await?);
            let status = store.update_status(&self.id, |plan| {
                if plan.uid() != seen.uid() {
                    return Ok(());
                }
                let observed_generation =
                    if Intent::of(plan) == intent { plan.metadata.generation } else { seen.metadata.generation };
                let status = plan.status.get_or_insert_default();
                Condition { observed_generation, ..ready.clone() }.set_in(&mut status.conditions);
                status.awaiting_approval = standing.obstacle == Some(Obstacle::Unapproved);
                (status.accepted, status.coverage, status.deployed) =
                    (standing.accepted.clone(), outcome.coverage.clone(), outcome.fingerprints.clone());
                Ok(())
            });
            status.await
        };
        match written.await {
            Ok(_) | Err(Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
