//! What happened to one plan, and who did it.

use std::fmt;

use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::Actor,
    names::fingerprint,
    plans::{Hold, Intent, Window, format_time},
    resources::{AuditTrail, Exemption, Terms, TrustedController},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanRecord {
    pub at: Timestamp,
    pub actor: Actor,
    pub event: PlanEvent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PlanEvent {
    Created {
        uid: String,
        terms: Box<Terms>,
        hold: Option<Hold>,
    },
    Edited {
        terms: Box<Terms>,
    },
    Held {
        hold: Hold,
    },
    /// A draft was let run, or a canceled plan reactivated.
    Released,
    Approved {
        revision: String,
    },
    Rejected {
        revision: String,
        reason: String,
    },
    ExemptionGranted {
        exemption: Exemption,
    },
    ExemptionRevoked {
        exemption: Exemption,
    },
    Deleted,
    /// Its policies were deployed.
    Started,
    /// What its policies say from now on, where that differs from before.
    Enforced {
        terms: Box<Terms>,
        trusted: Vec<TrustedController>,
    },
    /// The plan is older than this ledger. `audit` is what the plan itself said of its past.
    Adopted {
        audit: Box<AuditTrail>,
    },
    /// Its policies were removed. `last` unless another window follows.
    Stopped {
        last: bool,
    },
    /// A deployed object was changed or deleted, and put back.
    Drift {
        object: String,
    },
    /// The plan should have been in force since `from`, and was not proven to be.
    GapOpened {
        from: Timestamp,
        cause: String,
    },
    GapClosed,
    /// The API server has not been seen to reach the witness since `from`.
    WitnessLost {
        from: Timestamp,
    },
    WitnessBack,
    /// A change to a covered application took effect while the plan was in force.
    ChangeLanded {
        application_id: String,
        generation: i64,
        summary: String,
        /// It is recorded when its cycle closes, seconds later. Nothing in a record that did not keep this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        detected_at: Option<Timestamp>,
    },
}

impl PlanRecord {
    pub fn happened_at(&self) -> Timestamp {
        match self.event {
            PlanEvent::ChangeLanded { detected_at: Some(at), .. } => at,
            _ => self.at,
        }
    }
}

impl fmt::Display for PlanEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grant =
            |e: &Exemption| format!("{} until {}: {}", e.name, format_time(e.expires_at, &TimeZone::UTC), e.reason);
        match self {
            Self::Created { hold: Some(Hold::Draft), .. } => f.write_str("Created as a draft"),
            Self::Created { .. } => f.write_str("Created"),
            Self::Edited { .. } => f.write_str("Edited"),
            Self::Held { hold: Hold::Draft } => f.write_str("Returned to draft"),
            Self::Held { hold: Hold::Canceled } => f.write_str("Canceled"),
            Self::Released => f.write_str("Activated"),
            Self::Approved { .. } => f.write_str("Approved"),
            Self::Rejected { reason, .. } => write!(f, "Rejected: {reason}"),
            Self::ExemptionGranted { exemption } if exemption.break_glass => {
                write!(f, "Broke glass for {}", grant(exemption))
            }
            Self::ExemptionGranted { exemption } => write!(f, "Exempted {}", grant(exemption)),
            Self::ExemptionRevoked { exemption } => write!(f, "Removed the exemption of {}", exemption.name),
            Self::Deleted => f.write_str("Deleted"),
            Self::Started => f.write_str("Protection started"),
            Self::Enforced { terms, trusted } => {
                write!(f, "Now in force: {terms}; {} trusted controllers pass", trusted.len())
            }
            Self::Adopted { .. } => f.write_str("Earlier records are missing: the ledger was lost or replaced"),
            Self::Stopped { last: true } => f.write_str("Protection ended"),
            Self::Stopped { last: false } => f.write_str("Protection paused until the next window"),
            Self::Drift { object } => write!(f, "Repaired {object}, which was changed or deleted"),
            Self::GapOpened { cause, .. } => write!(f, "Protection not proven: {cause}"),
            Self::GapClosed => f.write_str("Protection proven again"),
            Self::WitnessLost { .. } => f.write_str("Attempts are not being recorded"),
            Self::WitnessBack => f.write_str("Attempts are being recorded again"),
            Self::ChangeLanded { application_id, generation, summary, .. } => {
                write!(f, "A change landed in {application_id} (generation {generation}): {summary}")
            }
        }
    }
}

/// A plan's records since it was created, and the state that they add up to.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    pub records: Vec<PlanRecord>,
    /// What was last asked for. Nothing once the plan is deleted.
    pub intent: Option<Intent>,
    pub audit: AuditTrail,
    pub running: bool,
    /// It has started, and not yet ended for good.
    pub unfinished: bool,
    /// What was last in force.
    pub enforced: Option<(Terms, Vec<TrustedController>)>,
    /// Each time that it, or an earlier plan with its ID, ended. A report was saved then.
    pub endings: Vec<Timestamp>,
    pub gap_open: bool,
    pub witness_lost: bool,
    /// The approver's answer to the current terms.
    pub decision: Option<Decision>,
    /// Who let the plan run, and who last edited it. Neither may approve.
    pub asker: Option<Actor>,
    pub editor: Option<Actor>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    Approved,
    Rejected { reason: String },
}

impl Journal {
    pub fn push(&mut self, record: PlanRecord) {
        let PlanRecord { at, actor, event } = &record;
        let stamp = (Some(*at), Some(actor.to_string()));
        if let PlanEvent::Created { uid, terms, hold } = event {
            let intent = Intent { uid: uid.clone(), terms: (**terms).clone(), hold: *hold, exemptions: Vec::new() };
            *self = Self {
                intent: Some(intent),
                asker: Some(actor.clone()),
                editor: Some(actor.clone()),
                endings: std::mem::take(&mut self.endings),
                ..Self::default()
            };
            (self.audit.created_at, self.audit.created_by) = stamp.clone();
        }
        if self.intent.as_mut().is_some_and(|intent| intent.apply(event)) {
            (self.audit.last_updated_at, self.audit.last_updated_by) = stamp.clone();
        }
        let is_current = |revision: &str| self.intent.as_ref().is_some_and(|it| fingerprint(&it.terms) == revision);
        match event {
            PlanEvent::Edited { .. } => (self.editor, self.decision) = (Some(actor.clone()), None),
            PlanEvent::Released => (self.asker, self.decision) = (Some(actor.clone()), None),
            PlanEvent::Approved { revision } if is_current(revision) => {
                self.decision = Some(Decision::Approved);
                (self.audit.approved_at, self.audit.approved_by) = stamp;
            }
            PlanEvent::Rejected { revision, reason } if is_current(revision) => {
                self.decision = Some(Decision::Rejected { reason: reason.clone() });
            }
            PlanEvent::Held { hold: Hold::Canceled } => (self.audit.terminated_at, self.audit.terminated_by) = stamp,
            PlanEvent::Deleted => self.intent = None,
            PlanEvent::Adopted { audit } => self.audit = (**audit).clone(),
            PlanEvent::Enforced { terms, trusted } => {
                if self.decision != Some(Decision::Approved) && !terms.require_approval {
                    (self.audit.approved_at, self.audit.approved_by) = (None, None);
                }
                self.enforced = Some(((**terms).clone(), trusted.clone()));
            }
            PlanEvent::Started => {
                (self.running, self.unfinished) = (true, true);
                (self.audit.started_at, self.audit.started_by) = stamp;
                (self.audit.terminated_at, self.audit.terminated_by) = (None, None);
            }
            PlanEvent::Stopped { last } => {
                (self.running, self.gap_open, self.witness_lost) = (false, false, false);
                if *last {
                    self.unfinished = false;
                    self.endings.push(*at);
                    (self.audit.terminated_at, self.audit.terminated_by) = stamp;
                }
            }
            PlanEvent::GapOpened { .. } => self.gap_open = true,
            PlanEvent::GapClosed => self.gap_open = false,
            PlanEvent::WitnessLost { .. } => self.witness_lost = true,
            PlanEvent::WitnessBack => self.witness_lost = false,
            _ => {}
        }
        self.records.push(record);
    }

    pub fn knows_editor(&self) -> bool {
        self.editor.as_ref().is_some_and(Actor::is_known)
    }

    /// When its policies were deployed, up to `now`.
    pub fn runs(&self, now: Timestamp) -> Vec<Window> {
        let mut runs: Vec<Window> = Vec::new();
        for record in &self.records {
            match (&record.event, runs.last_mut()) {
                (PlanEvent::Started, _) => runs.push(Window { start: record.at, end: now }),
                (PlanEvent::Stopped { .. }, Some(run)) => run.end = run.end.min(record.at),
                _ => {}
            }
        }
        runs
    }

    /// Nothing unless the plan ended at that time.
    pub fn as_it_ended(&self, ended: Timestamp) -> Option<Self> {
        let mut journal = Self::default();
        for record in self.records.iter().filter(|record| record.happened_at() <= ended) {
            journal.push(record.clone());
        }
        journal.endings.contains(&ended).then_some(journal)
    }

    /// The latest record of a person's decision about whether or on what terms the plan runs.
    pub fn last_command(&self) -> Option<&PlanRecord> {
        use PlanEvent::*;
        let commands = |event: &PlanEvent| {
            matches!(event, Created { .. } | Edited { .. } | Held { .. } | Released | Approved { .. } | Deleted)
        };
        self.records.iter().rfind(|record| commands(&record.event))
    }
}
