//! The class and severity of a cycle.

use super::{Action, FieldChange, ObjectChange};
use crate::{
    access::Actor,
    discovery::Kind,
    resources::{ChangeClass, Severity},
};

/// A cycle takes the first of these that any of its changes has.
const PRECEDENCE: [ChangeClass; 6] = [
    ChangeClass::Deployment,
    ChangeClass::Topology,
    ChangeClass::Config,
    ChangeClass::Resources,
    ChangeClass::Scaling,
    ChangeClass::Autoscaling,
];

pub const REPLICAS: &str = "spec.replicas";

pub fn classify(changes: &[ObjectChange]) -> (ChangeClass, Severity) {
    let mut verdicts = Vec::new();
    for change in changes {
        match change.action {
            Action::Deleted => verdicts.push((ChangeClass::Topology, Severity::High)),
            Action::Added | Action::Detached => verdicts.push((ChangeClass::Topology, Severity::Medium)),
            Action::Changed => verdicts.extend(change.fields.iter().map(|field| of_field(change, field))),
        }
    }
    let class = PRECEDENCE.into_iter().find(|class| verdicts.iter().any(|(own, _)| own == class));
    let severity = verdicts.iter().map(|(_, severity)| *severity).max();
    (class.unwrap_or(ChangeClass::Config), severity.unwrap_or(Severity::Low))
}

fn of_field(change: &ObjectChange, field: &FieldChange) -> (ChangeClass, Severity) {
    let has = |parts: &[&str]| parts.iter().any(|part| field.path.contains(part));
    if field.path.starts_with("metadata.") {
        return (ChangeClass::Config, Severity::Low);
    }
    let class = match change.object.kind {
        _ if field.path == REPLICAS => return of_scaling(change, field),
        Kind::HorizontalPodAutoscaler | Kind::PodDisruptionBudget => return (ChangeClass::Scaling, Severity::Low),
        Kind::ConfigMap | Kind::Secret | Kind::ServiceAccount => ChangeClass::Config,
        Kind::Service | Kind::Ingress | Kind::HTTPRoute | Kind::NetworkPolicy => ChangeClass::Topology,
        Kind::PersistentVolumeClaim => ChangeClass::Resources,
        _ if has(&["].env", ".volumes", "].volumeMounts"]) => ChangeClass::Config,
        _ if has(&[".resources"]) => ChangeClass::Resources,
        _ if has(&[".template."]) => ChangeClass::Deployment,
        _ => ChangeClass::Config,
    };
    (class, Severity::Medium)
}

fn of_scaling(change: &ObjectChange, replicas: &FieldChange) -> (ChangeClass, Severity) {
    if !change.authors.is_empty() && change.authors.iter().all(is_autoscaler) {
        return (ChangeClass::Autoscaling, Severity::Low);
    }
    (ChangeClass::Scaling, if replicas.after.as_deref() == Some("0") { Severity::High } else { Severity::Low })
}

fn is_autoscaler(actor: &Actor) -> bool {
    match actor {
        Actor::Kubernetes(user) => crate::enforcement::is_autoscaler(user) || user.ends_with(":keda-operator"),
        Actor::FieldManager(manager) => matches!(manager.as_str(), "kube-controller-manager" | "keda"),
        Actor::User(_) | Actor::Holdfast | Actor::Unknown => false,
    }
}
