use holdfast_model::{discovery::Index, resources::HealthStatus};
use jiff::ToSpan;

use crate::support::*;

const OWNED: &str = "labels: {pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, uid: u, controller: true}]";

fn health(index: &Index) -> (HealthStatus, String) {
    let health = &index.catalog().get("web.shop").unwrap().health;
    (health.status, health.reason.clone().unwrap_or_default())
}

#[test]
fn a_pod_that_waits_is_progress_for_five_minutes_and_then_a_fault() {
    let unschedulable = "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no room}]";
    let pod = format!(
        "{{kind: Pod, metadata: {{name: p, creationTimestamp: '{}', {OWNED}}}, status: {{phase: Pending, {unschedulable}}}}}",
        start()
    );
    for (ready, fault) in [(1, HealthStatus::Degraded), (0, HealthStatus::Down)] {
        let web = format!(
            "{{kind: Deployment, metadata: {{name: web}}, spec: {{replicas: 2}}, status: {{replicas: 2, updatedReplicas: 2, readyReplicas: {ready}}}}}"
        );
        let mut index = index_of(&[&web, &pod]);
        assert_eq!(health(&index).0, HealthStatus::Progressing);
        assert_eq!(index.next_recheck(), Some(start() + 5.minutes()));
        index.settle(start() + 5.minutes());
        assert_eq!(health(&index), (fault, "Deployment web: Unschedulable: no room".to_owned()));
        assert_eq!(index.next_recheck(), None);
    }
}

#[test]
fn nothing_to_run_is_healthy() {
    for workload in ["Deployment, spec: {replicas: 0}", "CronJob", "DaemonSet", "Job"] {
        assert_eq!(
            health(&index_of(&[&format!("{{metadata: {{name: web}}, kind: {workload}}}")])).0,
            HealthStatus::Healthy,
            "{workload}"
        );
    }
}

#[test]
fn a_rollout_past_its_deadline_is_degraded() {
    let conditions = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]";
    let index = index_of(&[&format!(
        "{{kind: Deployment, metadata: {{name: web}}, status: {{readyReplicas: 1, {conditions}}}}}"
    )]);
    assert_eq!(health(&index), (HealthStatus::Degraded, "Deployment web: ProgressDeadlineExceeded".to_owned()));
}
