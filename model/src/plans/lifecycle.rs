//! From what was asked for, and the time, to a plan's phase.

use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Schedule, Window};
use crate::{
    FieldError,
    ledger::{Decision, PlanEvent},
    resources::{Exemption, Phase, ProtectionPlan, Terms},
};

/// Policies go out this long before a window opens, since the API server takes up to a second to load one.
pub(super) const LEAD_TIME: SignedDuration = SignedDuration::from_millis(2500);

/// A person's decision to keep a plan out of force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Hold {
    Draft,
    Canceled,
}

/// The parts of a plan that people write.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Intent {
    #[serde(skip)]
    pub uid: String,
    pub terms: Terms,
    pub hold: Option<Hold>,
    pub exemptions: Vec<Exemption>,
}

impl Intent {
    pub fn of(plan: &ProtectionPlan) -> Self {
        let hold = match plan.spec.phase {
            Some(Phase::Draft) => Some(Hold::Draft),
            Some(Phase::Canceled) => Some(Hold::Canceled),
            _ => None,
        };
        Self {
            uid: plan.uid().unwrap_or_default(),
            terms: plan.spec.terms.clone(),
            hold,
            exemptions: plan.spec.exemptions.clone(),
        }
    }

    /// The events that lead from `before` to this.
    pub fn events_since(&self, before: Option<&Self>) -> Vec<PlanEvent> {
        let granted = |exemption: &Exemption| PlanEvent::ExemptionGranted { exemption: exemption.clone() };
        let terms = Box::new(self.terms.clone());
        let Some(before) = before.filter(|before| before.uid == self.uid) else {
            let created = PlanEvent::Created { uid: self.uid.clone(), terms, hold: self.hold };
            return [created].into_iter().chain(self.exemptions.iter().map(granted)).collect();
        };
        let mut events = Vec::new();
        if before.terms != self.terms {
            events.push(PlanEvent::Edited { terms });
        }
        let revoked = before.exemptions.iter().filter(|exemption| !self.exemptions.contains(exemption));
        events.extend(revoked.map(|exemption| PlanEvent::ExemptionRevoked { exemption: exemption.clone() }));
        events.extend(self.exemptions.iter().filter(|exemption| !before.exemptions.contains(exemption)).map(granted));
        if before.hold != self.hold {
            events.push(self.hold.map_or(PlanEvent::Released, |hold| PlanEvent::Held { hold }));
        }
        events
    }

    /// Replays an event, and says whether it was one that changes an intent.
    pub fn apply(&mut self, event: &PlanEvent) -> bool {
        match event {
            PlanEvent::Created { .. } => {}
            PlanEvent::Edited { terms } => self.terms = (**terms).clone(),
            PlanEvent::Held { hold } => self.hold = Some(*hold),
            PlanEvent::Released => self.hold = None,
            PlanEvent::ExemptionGranted { exemption } => self.exemptions.push(exemption.clone()),
            PlanEvent::ExemptionRevoked { exemption } => self.exemptions.retain(|own| own != exemption),
            _ => return false,
        }
        true
    }

    /// Whether the terms wait for an approver. Dropping the need for approval needs approval too.
    fn needs_approval(&self, accepted: Option<&Terms>) -> bool {
        self.hold.is_none()
            && accepted != Some(&self.terms)
            && (self.terms.require_approval || accepted.is_some_and(|accepted| accepted.require_approval))
    }
}

/// Why the latest terms are not the accepted ones.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error(transparent)]
    Invalid(FieldError),
    #[error("waiting for approval")]
    Unapproved,
    #[error("rejected: {0}")]
    Rejected(String),
}

/// Where a plan stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub phase: Phase,
    /// The terms to act on. They are in force while the phase is `Active`.
    pub accepted: Option<Terms>,
    pub obstacle: Option<Obstacle>,
    /// The window that is open, or else the next.
    pub window: Option<Window>,
    /// When time alone will next change the policies.
    pub wake_at: Option<Timestamp>,
}

impl Standing {
    /// `checked` is the validation of the intent's terms. It is ignored when they are the accepted ones already.
    pub fn decide(
        intent: &Intent,
        accepted: Option<&Terms>,
        decision: Option<&Decision>,
        checked: Result<(), FieldError>,
        now: Timestamp,
    ) -> Self {
        let idle = |phase, obstacle| Self { phase, accepted: None, obstacle, window: None, wake_at: None };
        match intent.hold {
            Some(Hold::Draft) => return idle(Phase::Draft, checked.err().map(Obstacle::Invalid)),
            Some(Hold::Canceled) => return idle(Phase::Canceled, None),
            None => {}
        }
        let obstacle = if accepted == Some(&intent.terms) {
            None
        } else if let Err(error) = checked {
            Some(Obstacle::Invalid(error))
        } else {
            match decision {
                _ if !intent.needs_approval(accepted) => None,
                Some(Decision::Approved) => None,
                Some(Decision::Rejected { reason }) => Some(Obstacle::Rejected(reason.clone())),
                None => Some(Obstacle::Unapproved),
            }
        };
        let terms = match (&obstacle, accepted) {
            (None, _) => &intent.terms,
            (Some(_), Some(accepted)) => accepted,
            (Some(Obstacle::Unapproved), None) => return idle(Phase::PendingApproval, obstacle),
            (Some(_), None) => return idle(Phase::Failed, obstacle),
        };
        let schedule = match Schedule::of(terms) {
            Ok(schedule) => schedule,
            Err(error) => return idle(Phase::Failed, Some(Obstacle::Invalid(error))),
        };
        let window = schedule.window_at(now);
        let (phase, edge) = match (&schedule, window) {
            (Schedule::Permanent, _) => (Phase::Active, None),
            (_, Some(window)) if window.is_armed(now) => (Phase::Active, Some(window.end)),
            (_, Some(window)) => (Phase::Scheduled, Some(window.start - LEAD_TIME)),
            (_, None) if obstacle == Some(Obstacle::Unapproved) => (Phase::PendingApproval, None),
            (_, None) => (Phase::Terminated, None),
        };
        let expiries = intent.exemptions.iter().map(|exemption| exemption.expires_at).filter(|expiry| *expiry > now);
        Self { phase, accepted: Some(terms.clone()), obstacle, window, wake_at: expiries.chain(edge).min() }
    }

    pub fn reason(&self) -> Option<String> {
        let obstacle = self.obstacle.as_ref()?;
        Some(if self.accepted.is_some() {
            format!("the last edit is not in force: {obstacle}")
        } else {
            obstacle.to_string()
        })
    }
}
