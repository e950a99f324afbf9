use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::{Condition, Terms, is_default};
use crate::plans::Coverage;

/// A change freeze. Only `name`, `scope`, `policies` and `mode` have to be given.
#[derive(CustomResource, KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "ProtectionPlan", namespaced)]
#[kube(shortname = "plan", shortname = "plans", category = "holdfast", status = "PlanStatus", derive = "PartialEq")]
#[kube(doc = "A change freeze: which changes are refused, where and when.")]
#[kube(validation = Rule::new("size(self.metadata.name) <= 63").message("metadata.name must fit in a label: at most 63 characters"))]
#[kube(validation = Rule::new("!(self.metadata.name in ['new', 'calendar'])").message("the names new and calendar are taken by pages of the dashboard"))]
#[kube(printcolumn(name = "Plan", type_ = "string", json_path = ".spec.name"))]
#[kube(printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"))]
#[kube(printcolumn(name = "Phase", type_ = "string", json_path = ".spec.phase"))]
#[kube(printcolumn(name = "Health", type_ = "string", json_path = ".spec.health"))]
#[kube(printcolumn(name = "Reason", type_ = "string", json_path = ".spec.reason"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[x_kube(validation = Rule::new("(self.timeMode == 'time_range') == has(self.timeRange)")
    .message("timeMode time_range and timeRange go together").field_path(".timeRange"))]
#[x_kube(validation = Rule::new("(self.timeMode == 'recurring') == has(self.recurrence)")
    .message("timeMode recurring and recurrence go together").field_path(".recurrence"))]
#[serde(rename_all = "camelCase")]
pub struct PlanSpec {
    /// Equals `metadata.name`; filled in when left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    #[serde(flatten)]
    pub terms: Terms,
    /// Who may get through, and until when.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 100))]
    pub exemptions: Vec<Exemption>,
    /// Set `draft` or `canceled` to keep the plan out of force, and remove it to let the plan run.
    /// Holdfast sets every other value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// Why the plan failed, or why its last edit is not in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Names of the deployed objects.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rendered_policies: Vec<String>,
    /// `healthy` means that a probe request was really refused, or in audit mode noticed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<PlanHealth>,
    /// When `health` or `healthDetail` last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_checked_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub health_detail: Vec<String>,
    #[serde(flatten)]
    pub audit: AuditTrail,
}

/// Copied from the ledger, which is what reports rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditTrail {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminated_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminated_by: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanStatus {
    /// `Ready` is true once the plan's latest terms are proven to hold, or are scheduled.
    #[serde(default)]
    pub conditions: Vec<Condition>,
    /// The terms that Holdfast acts on. An edit replaces them only when it is valid and, where needed, approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Terms>,
    /// The latest terms are valid, and wait for an approver.
    #[serde(default, skip_serializing_if = "is_default")]
    pub awaiting_approval: bool,
    /// What the deployed policies cover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// Fingerprints of the deployed policies, to tell drift from an update.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deployed: Vec<String>,
}

// Declared in the order of lists.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Active,
    Failed,
    PendingApproval,
    Scheduled,
    Draft,
    Terminated,
    Canceled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PlanHealth {
    #[default]
    Unknown,
    Healthy,
    Drifted,
    Degraded,
}

/// Lets one Kubernetes identity through for a time. Each use is recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[x_kube(validation = Rule::new("self.expiresAt < timestamp('9000-01-01T00:00:00Z')")
    .message("is too far off; an exemption has to expire").field_path(".expiresAt"))]
#[x_kube(validation = Rule::new("self.kind != 'ServiceAccount' || self.name.contains('/') || self.name.startsWith('system:serviceaccount:')")
    .message("give a service account as namespace/name").field_path(".name"))]
#[serde(rename_all = "camelCase")]
pub struct Exemption {
    pub kind: SubjectKind,
    /// A user or group as Kubernetes names it, or a service account as `namespace/name`.
    #[schemars(length(min = 1, max = 320))]
    pub name: String,
    #[schemars(length(min = 1, max = 500))]
    pub reason: String,
    pub expires_at: Timestamp,
    /// An Owner gave it to themselves in an emergency.
    #[serde(default, skip_serializing_if = "is_default")]
    pub break_glass: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
pub enum SubjectKind {
    User,
    Group,
    ServiceAccount,
}
