//! News of a plan, from its journal and from where it stands.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{Audience, Notification};
use crate::{
    access::Actor,
    history::distinct,
    ledger::{Journal, PlanEvent, PlanRecord},
    names::fingerprint,
    plans::{Schedule, format_time},
    resources::{Mode, NotificationKind as Kind, Phase, ProtectionPlan, Terms},
};

const WARNING_TIME: SignedDuration = SignedDuration::from_mins(15);
/// Drift and violations come in bursts. After one notification, the next of its kind waits this long.
pub(super) const QUIET_TIME: SignedDuration = SignedDuration::from_mins(15);

pub struct PlanNews<'a> {
    pub id: &'a str,
    pub journal: &'a Journal,
    /// The namespaces that terms reach into. None, where that is not known.
    pub namespaces: &'a dyn Fn(&Terms) -> BTreeSet<String>,
}

impl Journal {
    /// The participants of the plan as it stands, and those who last edited it and let it run.
    pub fn audience(&self, namespaces: BTreeSet<String>) -> Audience {
        let terms = self.intent.iter().map(|intent| &intent.terms).chain(self.enforced.iter().map(|(terms, _)| terms));
        Audience {
            namespaces,
            participants: terms.flat_map(|terms| terms.participant_ids.iter().cloned()).collect(),
            actors: distinct(self.asker.iter().chain(&self.editor).cloned()),
        }
    }
}

impl PlanNews<'_> {
    /// What the journal has recorded after `since`.
    pub fn recorded(&self, since: Timestamp) -> Vec<Notification> {
        let (mut then, mut last_drift, mut news) = (Journal::default(), None::<Timestamp>, Vec::new());
        for record in &self.journal.records {
            let was_running = then.running;
            then.push(record.clone());
            match record.event {
                PlanEvent::Drift { .. } if last_drift.is_some_and(|at| record.at < at + QUIET_TIME) => continue,
                PlanEvent::Drift { .. } => last_drift = Some(record.at),
                // Ending a plan between two of its windows ends no freeze.
                PlanEvent::Stopped { .. } if !was_running => continue,
                _ => {}
            }
            if record.at > since {
                news.extend(self.of_record(record, &then));
            }
        }
        news
    }

    fn of_record(&self, PlanRecord { at, actor, event }: &PlanRecord, then: &Journal) -> Option<Notification> {
        let (asked, enforced) = (then.intent.as_ref().map(|it| &it.terms), then.enforced.as_ref().map(|it| &it.0));
        let (kind, terms, title, detail) = match event {
            PlanEvent::Approved { .. } => (Kind::ApprovalDecided, asked?, "was approved", format!("By {actor}.")),
            PlanEvent::Rejected { reason, .. } => {
                (Kind::ApprovalDecided, asked?, "was rejected", format!("By {actor}: {reason}"))
            }
            PlanEvent::Started => (Kind::FreezeStarted, enforced?, "has started", effect(enforced?, *at)),
            PlanEvent::Stopped { last } => {
                let detail = match (last, actor) {
                    (false, _) => "It starts again with its next window.".to_owned(),
                    (true, Actor::Holdfast) => "Its time is over.".to_owned(),
                    (true, _) => format!("Lifted by {actor}."),
                };
                (Kind::FreezeEnded, enforced?, "has ended", detail)
            }
            PlanEvent::ExemptionGranted { exemption } if exemption.break_glass => {
                let detail = format!("By {actor}: {}", exemption.reason);
                (Kind::GlassBroken, enforced.or(asked)?, "had its glass broken", detail)
            }
            PlanEvent::Drift { object } => {
                let detail = format!("{object} was changed or deleted. Holdfast has put it back.");
                (Kind::Drift, enforced?, "has drifted", detail)
            }
            _ => return None,
        };
        Some(self.word(kind, *at, then, terms, title, detail))
    }

    /// While the plan's latest terms wait for an approver.
    pub fn approval_asked(&self, plan: &ProtectionPlan) -> Option<Notification> {
        let terms = &self.journal.intent.as_ref().filter(|intent| intent.hold.is_none())?.terms;
        let conditions = &plan.status.as_ref()?.conditions;
        let is_current = *terms == plan.spec.terms
            && conditions.iter().any(|condition| condition.observed_generation == plan.metadata.generation);
        let PlanRecord { at, actor, .. } = self.journal.last_command()?;
        (is_current && plan.awaits_approval() && self.journal.decision.is_none()).then(|| {
            self.word(Kind::ApprovalAsked, *at, self.journal, terms, "needs approval", format!("Asked by {actor}."))
        })
    }

    /// The warning of the next window, whose time may still be ahead. Each window is a subject of its own.
    pub fn warning(&self, plan: &ProtectionPlan, now: Timestamp) -> Option<Notification> {
        let is_let_run = self.journal.intent.as_ref().is_some_and(|intent| intent.hold.is_none());
        let terms = plan.accepted().filter(|_| is_let_run && plan.phase() == Phase::Scheduled)?;
        let schedule = Schedule::of(terms).ok()?;
        let start = schedule.window_at(now).filter(|window| window.start > now)?.start;
        let at = now.max(start - WARNING_TIME);
        let detail = format!("At {}. {}", format_time(start, &schedule.zone()), effect(terms, start));
        let warning = self.word(Kind::FreezeSoon, at, self.journal, terms, "is about to start", detail);
        Some(Notification { subject: fingerprint(&(self.id, start)), ..warning })
    }

    fn word(
        &self,
        kind: Kind,
        at: Timestamp,
        then: &Journal,
        terms: &Terms,
        what: &str,
        detail: String,
    ) -> Notification {
        Notification {
            title: format!("The plan “{}” {what}", terms.name),
            detail,
            path: format!("/plans/{}", self.id),
            ..Notification::about(kind, &self.id, at, then.audience((self.namespaces)(terms)))
        }
    }
}

fn effect(terms: &Terms, at: Timestamp) -> String {
    let verb = if terms.mode == Mode::Enforce { "refused" } else { "audited" };
    let end = Schedule::of(terms).ok().and_then(|it| Some(format_time(it.window_at(at)?.end, &it.zone())));
    format!("The changes that it covers are {verb} until {}.", end.as_deref().unwrap_or("it is lifted"))
}
