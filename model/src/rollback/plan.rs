//! From a snapshot and the live objects to an ordered list of steps.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Obstacle, restore::wanted};
use crate::{
    discovery::{Kind, ObjectRef},
    history::{FieldChange, State, diff},
};

/// What others depend on comes first.
const ORDER: [Kind; 15] = [
    Kind::ServiceAccount,
    Kind::Secret,
    Kind::ConfigMap,
    Kind::PersistentVolumeClaim,
    Kind::NetworkPolicy,
    Kind::Service,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Deployment,
    Kind::CronJob,
    Kind::Job,
    Kind::HorizontalPodAutoscaler,
    Kind::PodDisruptionBudget,
    Kind::Ingress,
    Kind::HTTPRoute,
];

/// An object that exists now, and is in the snapshot or in the application.
#[derive(Clone, Debug, Default)]
pub struct Live {
    /// Sealed with the same key as the snapshot.
    pub tree: Value,
    /// The other applications that use it.
    pub shared_with: Vec<Arc<str>>,
    /// The kind of the object that controls it.
    pub controller: Option<String>,
    pub is_deleting: bool,
    /// It is no member now, so the snapshot that undoes the rollback will not hold it.
    pub has_left: bool,
}

impl Live {
    /// False for an object that is as in the snapshot, and that no other's step or warning depends on.
    pub fn matters_to_plan(&self, kind: Kind, target: &Value) -> bool {
        self.tree != *target || self.is_deleting || kind.is_workload() || kind == Kind::HorizontalPodAutoscaler
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub verb: Verb,
    pub choice: Choice,
    /// Why it needs a tick or is left, or what to know about it.
    pub note: Option<String>,
    /// From live to restored.
    pub fields: Vec<FieldChange>,
    /// What the dry run said against it.
    pub obstacle: Option<Obstacle>,
    /// The tree to write, still sealed.
    #[serde(skip)]
    pub wanted: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Create,
    Update,
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Always,
    Ticked,
    Unticked,
    Never,
}

impl Step {
    /// A StatefulSet waits for ever for a pod that never became ready, even once its template is put back.
    pub fn may_strand_pods(&self) -> bool {
        self.object.kind == Kind::StatefulSet && self.fields.iter().any(|field| field.path.starts_with("spec.template"))
    }

    pub fn is_taken(&self) -> bool {
        matches!(self.choice, Choice::Always | Choice::Ticked)
    }
}

/// Every difference, in the order in which to act on them.
pub fn plan(target: &State, live: &BTreeMap<ObjectRef, Live>, ticked: &[ObjectRef]) -> Vec<Step> {
    let step = |object: &ObjectRef, verb, choice, note: Option<&str>| Step {
        object: object.clone(),
        verb,
        choice: if choice == Choice::Unticked && ticked.contains(object) { Choice::Ticked } else { choice },
        note: note.map(str::to_owned),
        fields: Vec::new(),
        obstacle: None,
        wanted: Value::Null,
    };
    let staying = live.iter().filter(|(object, _)| !ticked.contains(object)).map(|(object, live)| (object, &live.tree));
    let autoscalers: Vec<_> =
        staying.chain(target).filter(|(object, _)| object.kind == Kind::HorizontalPodAutoscaler).collect();

    let mut steps = Vec::new();
    for (object, tree) in target {
        let Some(live) = live.get(object) else {
            let (choice, note) = match object.kind {
                Kind::Job => (Choice::Never, Some("A Job is not run again")),
                Kind::PersistentVolumeClaim => (Choice::Always, Some("The claim comes back, but not its data")),
                _ => (Choice::Always, None),
            };
            steps.push(Step { wanted: tree.clone(), ..step(object, Verb::Create, choice, note) });
            continue;
        };
        let is_autoscaled = autoscalers.iter().any(|(autoscaler, tree)| scales(autoscaler, tree, object));
        let (wanted, kept) = wanted(object.kind, tree, &live.tree, is_autoscaled);
        let fields = diff(&live.tree, &wanted);
        let kept = live.is_deleting.then_some("It is being deleted; roll back again once it is gone").or(kept);
        let (choice, note) = match reservation(object, live) {
            _ if fields.is_empty() && kept.is_none() => continue,
            _ if fields.is_empty() => (Choice::Never, kept.map(str::to_owned)),
            Some(reason) => (Choice::Unticked, Some(reason)),
            None => (Choice::Always, kept.map(str::to_owned)),
        };
        steps.push(Step { fields, wanted, ..step(object, Verb::Update, choice, note.as_deref()) });
    }
    for (object, live) in live.iter().filter(|(object, _)| !target.contains_key(object)) {
        let reason = reservation(object, live).unwrap_or_else(|| "Added since".to_owned());
        steps.push(match object.kind {
            Kind::PersistentVolumeClaim => step(object, Verb::Remove, Choice::Never, Some("A claim is never deleted")),
            _ => step(object, Verb::Remove, Choice::Unticked, Some(&reason)),
        });
    }
    // Nothing is removed until whatever used it has been restored.
    steps.sort_by_key(|step| {
        let rank = ORDER.iter().position(|kind| *kind == step.object.kind).unwrap_or_default();
        if step.verb == Verb::Remove { 2 * ORDER.len() - rank } else { rank }
    });
    steps
}

fn scales(autoscaler: &ObjectRef, tree: &Value, workload: &ObjectRef) -> bool {
    let target = &tree["spec"]["scaleTargetRef"];
    autoscaler.namespace == workload.namespace
        && target["kind"] == workload.kind.to_string()
        && target["name"] == *workload.name
}

/// Why the object is not this application's alone to change.
fn reservation(object: &ObjectRef, live: &Live) -> Option<String> {
    if let [first, rest @ ..] = &live.shared_with[..] {
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        return Some(format!("Shared with {first}{more}"));
    }
    if live.has_left {
        return Some("Changed since it left the application; restoring it cannot be undone".to_owned());
    }
    let has = |annotation| live.tree["metadata"]["annotations"].get(annotation).is_some();
    let rotator = match object.kind {
        Kind::Secret if has("cert-manager.io/certificate-name") => "cert-manager",
        Kind::Secret if has("reconcile.external-secrets.io/data-hash") => "External Secrets",
        Kind::Secret if has("kubernetes.io/service-account.uid") => "Kubernetes",
        Kind::Secret => live.controller.as_deref()?,
        _ => return None,
    };
    Some(format!("Rotated by {rotator}"))
}
