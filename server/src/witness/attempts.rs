//! From suspect requests to violations.
//!
//! The witness is never told an outcome. But a request that a native policy refuses gets no further, while
//! any other goes on to the authors' entry. So a suspect waits a moment to see whether it comes by again.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use holdfast_model::{
    enforcement::{Operation, Output},
    ledger::{Attempt, HEARSAY_SLACK, Outcome, Source},
    names::fingerprint,
    resources::{Mode, Template},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tokio::sync::Notify;

use super::{
    Witness,
    review::{Request, Write},
};
use crate::{Holdfast, clock::sleep_until, now, plans::Armed, replicas::Seen};

const WAIT: Duration = Duration::from_millis(750);
/// How long Kyverno's Event for a dry run may take to arrive.
const DRY_RUN_MEMORY: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub struct Attempts {
    /// Oldest first.
    suspects: VecDeque<Suspect>,
    arrived: Arc<Notify>,
    /// Updates that were let through a moment ago, oldest first, each with the fingerprint of what it wrote.
    let_through: VecDeque<(Write, String, Timestamp)>,
    /// By `Attempt::subject`.
    dry_runs: HashMap<String, Timestamp>,
}

struct Suspect {
    /// The UID of the review.
    review: String,
    write: Write,
    replaces: String,
    content: String,
    at: Timestamp,
    plan: Arc<Armed>,
    template: Template,
    is_exempt: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Vanished,
    WentOn,
    /// It went on, and with the API server's own values filled in it changes nothing.
    Harmless,
}

impl Suspect {
    fn asks_the_same_as(&self, other: &Self) -> bool {
        (&self.write, &self.content, &self.plan.uid, self.template)
            == (&other.write, &other.content, &other.plan.uid, other.template)
    }

    fn outcome(&self, fate: Fate) -> Option<Outcome> {
        match (fate, self.plan.summary.mode, self.plan.output) {
            (Fate::Harmless, ..) => None,
            _ if self.is_exempt => Some(Outcome::Exempted),
            (_, Mode::Audit, _) => Some(Outcome::Audited),
            (Fate::Vanished, Mode::Enforce, _) => Some(Outcome::Refused),
            (Fate::WentOn, Mode::Enforce, Output::Native) => None,
            // Kyverno is called alongside the authors' entry, so there only the probe says that it refuses.
            (Fate::WentOn, Mode::Enforce, _) => self.plan.seems_to_hold.then_some(Outcome::Refused),
        }
    }

    fn attempt(self, outcome: Outcome) -> Attempt {
        let Write { user, operation, target, .. } = self.write;
        Attempt {
            plan_id: self.plan.summary.id.clone(),
            plan_name: self.plan.summary.name.clone(),
            plan_uid: self.plan.uid.clone(),
            template: Some(self.template),
            outcome,
            user: Some(user),
            operation: Some(operation),
            target,
            source: Source::Witness,
        }
    }

    fn conclude(self, holdfast: &Holdfast, fate: Fate) {
        if let Some(outcome) = self.outcome(fate) {
            let (review, at, attempt) = (self.review.clone(), self.at, self.attempt(outcome));
            if let Some(spool) = holdfast.spool() {
                spool.push(Seen::Attempt { review, attempt: attempt.into(), at });
            } else if holdfast.replica.as_ref().is_none_or(|replica| replica.spool.is_news(&review)) {
                holdfast.ledger.count_attempt(attempt, at);
            }
        }
    }
}

/// What a request asks for, less what the API server fills in between the two calls.
fn content(request: &Request) -> String {
    if request.operation != Operation::Update {
        return String::new();
    }
    let mut declared = request.declared();
    if let Some(spec) =
        declared.get_mut("spec").and_then(Value::as_object_mut).filter(|_| request.resource.resource == "services")
    {
        spec.retain(|field, _| {
            !matches!(
                field.as_str(),
                "clusterIP" | "clusterIPs" | "ipFamilies" | "ipFamilyPolicy" | "healthCheckNodePort"
            )
        });
        let ports = spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
        ports.filter_map(Value::as_object_mut).for_each(|port| drop(port.remove("nodePort")));
    }
    fingerprint(&declared)
}

pub fn note(holdfast: &Holdfast, request: &Request, plan_id: &str, template: Template) {
    let Some(plan) = holdfast.plans.armed.get(plan_id) else { return };
    let ((write, replaces), user) = (request.write(), &request.user_info);
    let is_exempt = plan.exemptions.iter().any(|exemption| exemption.admits(&user.username, &user.groups));
    let review = request.uid.clone();
    let suspect = Suspect { review, write, replaces, content: content(request), at: now(), plan, template, is_exempt };
    let mut attempts = holdfast.witness.attempts.lock();
    if request.dry_run {
        let at = suspect.at;
        attempts.dry_runs.retain(|_, seen| *seen + DRY_RUN_MEMORY > at);
        attempts.dry_runs.insert(suspect.attempt(Outcome::Audited).subject(), at);
    } else {
        // The API server first tries an update on its cached object, and if that was stale, again on the stored one.
        let earlier = attempts.suspects.iter().rposition(|earlier| earlier.asks_the_same_as(&suspect));
        if let Some(stale) = earlier.filter(|position| attempts.suspects[*position].replaces != suspect.replaces) {
            attempts.suspects.remove(stale);
        }
        attempts.suspects.push_back(suspect);
        attempts.arrived.notify_one();
    }
}

pub fn went_on(holdfast: &Holdfast, request: &Request) {
    if holdfast.witness.attempts.lock().suspects.is_empty() {
        return;
    }
    let ((write, replaces), content) = (request.write(), content(request));
    let mut same_request: Vec<Suspect> = Vec::new();
    let mut attempts = holdfast.witness.attempts.lock();
    // An equal request a moment earlier may have been refused, so each rule gives up only its latest suspect.
    for position in (0..attempts.suspects.len()).rev() {
        let suspect = &attempts.suspects[position];
        let is_taken =
            same_request.iter().any(|taken| taken.plan.uid == suspect.plan.uid && taken.template == suspect.template);
        if !is_taken && (&suspect.write, &suspect.replaces, &suspect.content) == (&write, &replaces, &content) {
            same_request.extend(attempts.suspects.remove(position));
        }
    }
    // After a conflict the API server admits a patch again. A person's repeat of it would have changed nothing.
    let (now, let_through) = (now(), &mut attempts.let_through);
    while let_through.pop_front_if(|(.., at)| *at + WAIT < now).is_some() {}
    let is_let_through = same_request.iter().all(|suspect| suspect.outcome(Fate::WentOn) != Some(Outcome::Refused));
    if write.operation == Operation::Update && is_let_through && !same_request.is_empty() {
        if let_through.iter().rfind(|(earlier, ..)| *earlier == write).is_some_and(|(_, wrote, _)| *wrote == content) {
            return;
        }
        let_through.push_back((write, content, now));
    }
    drop(attempts);
    for suspect in same_request {
        suspect.conclude(holdfast, if request.changes_nothing() { Fate::Harmless } else { Fate::WentOn });
    }
}

pub async fn conclude_in_time(holdfast: Holdfast) {
    let attempts = &holdfast.witness.attempts;
    let arrived = attempts.lock().arrived.clone();
    loop {
        let oldest = attempts.lock().suspects.front().map(|suspect| suspect.at);
        match oldest {
            Some(at) => sleep_until(Some(at + WAIT)).await,
            None => arrived.notified().await,
        }
        conclude_until(&holdfast, now() - WAIT);
    }
}

pub fn conclude_all(holdfast: &Holdfast) {
    conclude_until(holdfast, Timestamp::MAX);
}

fn conclude_until(holdfast: &Holdfast, latest: Timestamp) {
    let due: Vec<Suspect> = {
        let suspects = &mut holdfast.witness.attempts.lock().suspects;
        std::iter::from_fn(|| suspects.pop_front_if(|suspect| suspect.at <= latest)).collect()
    };
    due.into_iter().for_each(|suspect| suspect.conclude(holdfast, Fate::Vanished));
}

/// Waits until every attempt up to `time` is in the ledger.
pub async fn concluded(time: Timestamp) {
    sleep_until(Some(time + WAIT + Duration::from_millis(100))).await;
}

impl Witness {
    pub fn was_dry_run(&self, attempt: &Attempt, at: Timestamp) -> bool {
        self.attempts
            .lock()
            .dry_runs
            .get(&attempt.subject())
            .is_some_and(|seen| seen.duration_since(at).abs() <= HEARSAY_SLACK)
    }
}
