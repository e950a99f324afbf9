use std::sync::Arc;

use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::{Condition, Severity, is_default};
use crate::discovery::ObjectRef;

/// An application that Holdfast found in the cluster.
#[derive(CustomResource, KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "ApplicationAsResource", namespaced)]
#[kube(plural = "applicationsasresources", shortname = "hfapp", category = "holdfast")]
#[kube(status = "ApplicationStatus", derive = "PartialEq", doc = "An application that Holdfast found in the cluster.")]
#[kube(printcolumn(name = "Application", type_ = "string", json_path = ".spec.name"))]
#[kube(printcolumn(name = "Namespaces", type_ = "string", json_path = ".spec.namespaces"))]
#[kube(printcolumn(name = "Health", type_ = "string", json_path = ".spec.health.status"))]
#[kube(printcolumn(name = "Ready", type_ = "integer", json_path = ".spec.health.readyReplicas"))]
#[kube(printcolumn(name = "Desired", type_ = "integer", json_path = ".spec.health.desiredReplicas"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct ApplicationSpec {
    /// Equals `metadata.name`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    /// The name that the grouping signal gave.
    pub name: String,
    /// The namespaces that it spans.
    #[serde(default)]
    pub namespaces: Vec<Arc<str>>,
    /// Its members. Only the first 2,500 are listed.
    #[serde(default)]
    pub resources: Vec<MemberResource>,
    /// The newest change cycles, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub change_log: Vec<ChangeLogEntry>,
    /// Retained snapshots. Snapshot N is the state after cycle N.
    #[serde(default, skip_serializing_if = "is_default")]
    pub snapshots: Vec<SnapshotEntry>,
    /// Rollbacks, asked for and done.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rollbacks: Vec<RollbackEntry>,
    #[serde(default)]
    pub health: Health,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_force_sync: Option<ForceSync>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApplicationStatus {
    /// `Ready` is true while the application is healthy.
    #[serde(default)]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemberResource {
    #[serde(flatten)]
    pub object: ObjectRef,
    /// Another application uses it too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shared: bool,
}

/// The state of the workloads, taken together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Health {
    pub status: HealthStatus,
    /// Why it is not healthy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub ready_replicas: i32,
    pub desired_replicas: i32,
}

// Declared worst first, which is the order of lists.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HealthStatus {
    Down,
    Degraded,
    Progressing,
    #[default]
    Unknown,
    Healthy,
}

/// Writes that belong together. Old and new values are in the blob store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeLogEntry {
    pub generation: i64,
    pub detected_at: Timestamp,
    pub class: ChangeClass,
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_by: Option<String>,
    #[serde(default)]
    pub changes: Vec<ChangedField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedField {
    #[serde(flatten)]
    pub object: ObjectRef,
    #[serde(default)]
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChangeClass {
    Deployment,
    Config,
    Scaling,
    Autoscaling,
    Resources,
    Topology,
    Incident,
    Recovery,
    Rollback,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotEntry {
    pub generation: i64,
    pub class: ChangeClass,
    pub severity: Severity,
    /// Where it is in the blob store.
    pub path: String,
}

/// To ask for one, add an entry with `targetGeneration` and `status: pending`. To abort it, set `status: aborted`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollbackEntry {
    #[schemars(range(min = 1))]
    pub target_generation: i64,
    pub status: RollbackStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Objects to remove or restore that would otherwise be left alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub include: Vec<ObjectRef>,
    /// Why it must pass a freeze. It goes into the plan's report.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 300))]
    pub override_reason: Option<String>,
    /// Given when it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The snapshot of the state before it. Rolling back to that undoes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undo_generation: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<RollbackProgress>,
    /// What was left different from the snapshot, and why. Only the first 20 are listed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Timestamp>,
    /// How the application fared afterwards. It is `progressing` until that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<HealthStatus>,
}

/// Counted in objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RollbackProgress {
    pub done: i32,
    pub total: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RollbackStatus {
    #[default]
    Pending,
    InProgress,
    Success,
    Failed,
    Aborted,
}

/// The latest request to read the application afresh. To ask for one, set `phase: queued`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForceSync {
    pub phase: ForceSyncPhase,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ForceSyncPhase {
    Queued,
    Running,
    Completed,
    Failed,
}
