//! Who has been writing: to plans, and as automation to anything else.

use std::collections::{HashMap, VecDeque};

use holdfast_model::{
    access::Actor,
    enforcement::is_kubernetes_user,
    names::fingerprint,
    plans::{Intent, is_service_account},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::value::RawValue;

use super::{
    Witness,
    review::{Request, Write},
};
use crate::now;

const PLAN_WRITE_MEMORY: SignedDuration = SignedDuration::from_mins(1);
const AUTOMATION_MEMORY: SignedDuration = SignedDuration::from_hours(7 * 24);
const MAX_AUTOMATED_WRITES: usize = 10_000;

#[derive(Default)]
pub struct Authors {
    /// Oldest first.
    plan_writes: VecDeque<PlanWrite>,
    automated: HashMap<Write, Timestamp>,
}

struct PlanWrite {
    plan_id: String,
    /// The fingerprint of what was asked for. Nothing for a delete.
    intent: Option<String>,
    user: String,
    at: Timestamp,
}

impl Witness {
    pub(super) fn note_author(&self, request: &Request) {
        let (user, at) = (&request.user_info.username, now());
        if request.resource.resource == "protectionplans" {
            let intent_of =
                |plan: Option<&RawValue>| Some(fingerprint(&Intent::of(&serde_json::from_str(plan?.get()).ok()?)));
            let (intent, write) = (intent_of(request.object), request.write().0);
            if intent != intent_of(request.old_object) {
                let writes = &mut self.authors.lock().plan_writes;
                while writes.pop_front_if(|write| write.at + PLAN_WRITE_MEMORY < at).is_some() {}
                writes.push_back(PlanWrite { plan_id: write.target.name, intent, user: write.user, at });
            }
        } else if is_service_account(user) && !is_kubernetes_user(user) && request.resource.resource != "pods" {
            let automated = &mut self.authors.lock().automated;
            if automated.len() >= MAX_AUTOMATED_WRITES {
                let mut times: Vec<Timestamp> = automated.values().copied().collect();
                let median = *times.select_nth_unstable(MAX_AUTOMATED_WRITES / 2).1;
                automated.retain(|_, seen| *seen > median);
            }
            automated.insert(request.write().0, at);
        }
    }

    /// Who wrote exactly this intent to the plan, or with none who deleted it.
    pub fn author_of_plan(&self, plan_id: &str, intent: Option<&Intent>) -> Option<Actor> {
        let (wanted, now) = (intent.map(fingerprint), now());
        let writes = &mut self.authors.lock().plan_writes;
        let is_it = |write: &PlanWrite| {
            write.plan_id == plan_id && write.intent == wanted && write.at + PLAN_WRITE_MEMORY >= now
        };
        writes
            .iter()
            .rposition(is_it)
            .and_then(|position| writes.remove(position))
            .map(|write| Actor::Kubernetes(write.user))
    }

    /// What service accounts have written lately.
    pub fn recent_writes(&self) -> Vec<(Write, Timestamp)> {
        let since = now() - AUTOMATION_MEMORY;
        self.authors
            .lock()
            .automated
            .iter()
            .filter(|(_, at)| **at >= since)
            .map(|(write, at)| (write.clone(), *at))
            .collect()
    }
}
