//! What conditions mean. `True` is often bad news: a failed ClusterServiceVersion says `Failed: True`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::resources::{
    ComponentCondition, ComponentRef,
    ConditionStatus::{False, True},
    HealthStatus,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct OperatorHealth {
    pub status: HealthStatus,
    /// Why it is not healthy.
    pub reason: Option<String>,
}

/// Nothing for a condition that says nothing about health, such as `Upgradeable`.
fn meaning(component: &ComponentRef, condition: &ComponentCondition) -> Option<HealthStatus> {
    use HealthStatus::*;
    let (aspect, reason) = (condition.aspect.as_str(), condition.reason.as_deref());
    let is_rolling_out = component.conditions.iter().any(|other| {
        other.aspect == "Progressing"
            && other.status == True
            && other.reason.as_deref() != Some("NewReplicaSetAvailable")
    });
    Some(match (component.kind.as_str(), aspect, condition.status) {
        ("ClusterServiceVersion", "Succeeded", _) => Healthy,
        ("ClusterServiceVersion", "Failed", _) => Down,
        ("ClusterServiceVersion", "Unknown", _) => Unknown,
        ("ClusterServiceVersion", ..) => Progressing,
        (_, "Available", False) if is_rolling_out => Progressing,
        (_, "Available", False) => Down,
        (_, "Progressing", True) if is_rolling_out => Progressing,
        (_, "Available" | "Established" | "Installed", True) => Healthy,
        (_, "Established" | "NamesAccepted" | "Installed" | "Progressing", False) => Degraded,
        (_, "InstallPlanPending", True) if reason == Some("RequiresApproval") => return None,
        (_, "InstallPlanPending" | "BundleUnpacking" | "Terminating", True) => Progressing,
        (_, _, True) if ["Failed", "Failure", "Unhealthy", "Missing"].iter().any(|end| aspect.ends_with(end)) => {
            Degraded
        }
        _ => return None,
    })
}

/// Its worst condition. Nothing for a component that does not report.
pub fn component_health(component: &ComponentRef) -> Option<OperatorHealth> {
    let meanings =
        component.conditions.iter().filter_map(|condition| Some((meaning(component, condition)?, condition)));
    let (status, condition) = meanings.min_by_key(|(status, _)| *status)?;
    let words = [&condition.message, &condition.reason].into_iter().flatten().find(|text| !text.is_empty());
    Some(OperatorHealth {
        status,
        reason: (status != HealthStatus::Healthy).then(|| words.unwrap_or(&condition.aspect).clone()),
    })
}

/// Its worst component. It is healthy only if something of it runs: a CRD left behind by an uninstall is not enough.
pub fn operator_health(components: &[ComponentRef]) -> OperatorHealth {
    let reporting = components.iter().filter_map(|component| Some((component, component_health(component)?)));
    let runs = reporting.clone().any(|(one, _)| matches!(one.kind.as_str(), "Deployment" | "ClusterServiceVersion"));
    let unknown = |reason: &str| OperatorHealth { status: HealthStatus::Unknown, reason: Some(reason.to_owned()) };
    match reporting.min_by_key(|(_, health)| health.status) {
        Some((one, OperatorHealth { status, reason: Some(reason) })) => {
            OperatorHealth { status, reason: Some(format!("{} {}: {reason}", one.kind, one.name)) }
        }
        Some((_, healthy)) if runs => healthy,
        _ if components.is_empty() => unknown("it has no components"),
        _ => unknown("no Deployment or ClusterServiceVersion reports on it"),
    }
}
