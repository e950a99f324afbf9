//! Health, from what workloads and their pods report.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Object, Pod, PodState, Rollout, Workload};
use crate::resources::{Health, HealthStatus};

/// How long something may stay `progressing` before it counts as a fault.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

pub(super) struct Assessment {
    pub health: Health,
    /// When time alone will change it.
    pub recheck_at: Option<Timestamp>,
}

pub(super) fn assess(object: &Object, workload: &Workload, pods: &[Arc<Pod>], now: Timestamp) -> Assessment {
    let Workload { ready, desired, .. } = *workload;
    let verdict = |status, why: Option<&str>, recheck_at| {
        let reason = why.map(|why| format!("{} {}: {why}", object.reference.kind, object.reference.name));
        Assessment { health: Health { status, reason, ready_replicas: ready, desired_replicas: desired }, recheck_at }
    };
    let fault = if ready == 0 && desired > 0 { HealthStatus::Down } else { HealthStatus::Degraded };
    let failing = pods.iter().find_map(|pod| match &pod.state {
        PodState::Failing { reason } => Some(reason),
        _ => None,
    });
    let waiting = pods.iter().filter_map(|pod| match &pod.state {
        PodState::Waiting { since, reason } => Some((*since, reason.as_str())),
        _ => None,
    });
    let waiting = waiting.min();
    match (failing, &workload.rollout) {
        (Some(reason), _) => return verdict(fault, Some(reason), None),
        (None, Rollout::Failed(reason)) => return verdict(fault, Some(waiting.map_or(reason, |(_, why)| why)), None),
        (None, Rollout::Settled) if ready >= desired => return verdict(HealthStatus::Healthy, None, None),
        _ => {}
    }
    // With pods and none of them waiting, the controller is only between two steps.
    let never_started = (pods.is_empty() && ready == 0 && desired > 0)
        .then(|| (object.changed_at.unwrap_or(now), "no pod has been created"));
    match waiting.or(never_started) {
        Some((since, why)) if now >= since + PATIENCE => verdict(fault, Some(why), None),
        Some((since, why)) => verdict(HealthStatus::Progressing, Some(why), Some(since + PATIENCE)),
        None => verdict(HealthStatus::Progressing, Some("rolling out"), None),
    }
}

/// The worst of the workloads, except that an application is down only when none of its pods is ready.
pub(super) fn combine<'a>(workloads: impl Iterator<Item = &'a Health> + Clone) -> Health {
    let worst = workloads.clone().min_by_key(|health| health.status).cloned().unwrap_or_default();
    let ready_replicas = workloads.clone().fold(0, |sum: i32, health| sum.saturating_add(health.ready_replicas));
    let desired_replicas = workloads.fold(0, |sum: i32, health| sum.saturating_add(health.desired_replicas));
    let status = if ready_replicas > 0 { worst.status.max(HealthStatus::Degraded) } else { worst.status };
    Health { status, reason: worst.reason, ready_replicas, desired_replicas }
}
