//! The plans that are in force, as the witness and the application list need to know them.

use std::{collections::HashMap, sync::Arc};

use holdfast_model::{
    enforcement::{ApiKind, DeployedKind, Output},
    plans::Schedule,
    resources::{Exemption, Phase, PlanHealth, ProtectionPlan, Scope},
    views::PlanSummary,
};
use jiff::Timestamp;
use kube::ResourceExt;
use parking_lot::RwLock;

use crate::{Holdfast, inbox::Fanout, now};

#[derive(Clone, Debug, PartialEq)]
pub struct Armed {
    pub summary: Arc<PlanSummary>,
    pub uid: String,
    pub scope: Scope,
    pub output: Output,
    /// As deployed.
    pub exemptions: Vec<Exemption>,
    /// What its policies match besides the built-in kinds.
    pub more_kinds: Vec<ApiKind>,
    /// Its policies are deployed, and no probe has shown them to fail.
    pub seems_to_hold: bool,
    pub probed_at: Option<Timestamp>,
}

#[derive(Default)]
pub struct ArmedPlans {
    by_id: RwLock<HashMap<String, Arc<Armed>>>,
    changed_at: RwLock<Timestamp>,
    /// Sent when a plan is armed, disarmed, or changed in more than its proof.
    pub changes: Fanout<()>,
}

impl ArmedPlans {
    pub fn get(&self, id: &str) -> Option<Arc<Armed>> {
        self.by_id.read().get(id).cloned()
    }

    pub fn list(&self) -> Vec<Arc<Armed>> {
        let mut plans: Vec<Arc<Armed>> = self.by_id.read().values().cloned().collect();
        plans.sort_by(|one, other| one.summary.id.cmp(&other.summary.id));
        plans
    }

    /// When a plan was last disarmed, or changed in what it lets through.
    pub(super) fn changed_at(&self) -> Timestamp {
        *self.changed_at.read()
    }

    pub(super) fn set(&self, id: &str, armed: Option<Armed>) {
        let outline = |armed: &Armed| (armed.summary.clone(), armed.scope.clone(), armed.more_kinds.clone());
        let after = armed.as_ref().map(outline);
        let exemptions = armed.as_ref().map(|armed| armed.exemptions.clone());
        let before = match armed {
            Some(armed) => self.by_id.write().insert(id.to_owned(), Arc::new(armed)),
            None => self.by_id.write().remove(id),
        };
        if before.as_ref().is_some_and(|it| Some(outline(it)) != after || Some(&it.exemptions) != exemptions.as_ref()) {
            *self.changed_at.write() = now();
        }
        if before.as_deref().map(outline) != after {
            self.changes.send(());
        }
    }
}

/// A follower has no reconciler, and takes what is in force from what the leader has written to the plans.
pub async fn follow_armed(holdfast: &Holdfast) {
    let store = &holdfast.exporter.plans;
    let edited = store.changes();
    edited.extend(store.list().iter().map(|plan| plan.name_any()));
    loop {
        for id in edited.take().await {
            holdfast.plans.armed.set(&id, store.get(&id).and_then(|plan| as_written(&plan)));
        }
    }
}

fn as_written(plan: &ProtectionPlan) -> Option<Armed> {
    let terms = plan.accepted().filter(|_| plan.phase() == Phase::Active)?;
    let until = match Schedule::of(terms).ok()? {
        Schedule::Permanent => None,
        schedule => schedule.window_at(now()).map(|window| window.end),
    };
    let native = DeployedKind::ValidatingAdmissionPolicy.to_string();
    let is_native = plan.spec.rendered_policies.iter().any(|name| name.starts_with(&native));
    Some(Armed {
        summary: PlanSummary { id: plan.name_any(), name: terms.name.clone(), mode: terms.mode, until }.into(),
        uid: plan.uid()?,
        scope: terms.scope.clone(),
        output: if is_native { Output::Native } else { Output::Kyverno },
        exemptions: plan.spec.exemptions.iter().filter(|exemption| exemption.expires_at > now()).cloned().collect(),
        more_kinds: Vec::new(),
        seems_to_hold: plan.spec.health == Some(PlanHealth::Healthy),
        probed_at: None,
    })
}
