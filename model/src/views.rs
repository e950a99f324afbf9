//! What the services answer, for pages and the HTTP API alike.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    discovery::{Application, Graph, ObjectRef},
    ledger::PlanRecord,
    plans::Window,
    resources::{AuditTrail, ConfigSpec, Engine, Exemption, HealthStatus, Phase, PlanHealth, Template, Terms},
};

/// What every page says about the state of Holdfast itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SystemStatus {
    pub cluster_version: String,
    /// False until the application list is complete.
    pub ready: bool,
    /// Set while the API server cannot be reached: what is shown is as of then.
    pub stale_since: Option<Timestamp>,
    pub notices: Vec<Notice>,
    /// Within the last day, on plans of which the caller is a participant.
    pub broken_glass: Vec<BrokenGlass>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrokenGlass {
    pub plan_id: String,
    pub plan_name: String,
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
}

/// Something that Holdfast cannot read or write, while it goes on with the rest.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Notice {
    pub kind: NoticeKind,
    /// A kind, or one object.
    pub subject: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoticeKind {
    /// The cluster does not serve the kind, which is normal for optional ones such as HTTPRoute.
    Absent,
    Forbidden,
    Unavailable,
    Malformed,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationCounts {
    pub by_health: BTreeMap<HealthStatus, usize>,
    pub total: usize,
    pub namespaces: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ApplicationRow {
    #[serde(flatten)]
    pub application: Arc<Application>,
    /// The active plans that cover it.
    pub plans: Vec<Arc<PlanSummary>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ApplicationDetail {
    #[serde(flatten)]
    pub application: Arc<Application>,
    pub graph: Graph,
    /// The plans whose scope includes it, in any phase.
    pub plans: Vec<PlanView>,
}

/// An active plan in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanSummary {
    pub id: String,
    pub name: String,
    pub mode: crate::resources::Mode,
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PlanQuery {
    /// Matches the name, the ID and the scope.
    pub q: String,
    pub phase: Option<Phase>,
    /// Only plans that cover something in it.
    pub namespace: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Plan")]
pub struct PlanView {
    pub id: String,
    /// As last written. `accepted` holds what is in force where that differs.
    #[serde(flatten)]
    pub terms: Terms,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Terms>,
    /// Identifies `terms`. Edits and approvals quote it, so that neither acts on terms that the caller has not seen.
    pub revision: String,
    pub phase: Phase,
    pub reason: Option<String>,
    pub health: PlanHealth,
    pub health_detail: Vec<String>,
    /// The window that is open, or else the next. A permanent plan has none.
    pub window: Option<Window>,
    pub exemptions: Vec<Exemption>,
    pub rendered_policies: Vec<String>,
    #[serde(flatten)]
    pub audit: AuditTrail,
}

impl PlanView {
    /// What Holdfast acts on, which lags behind an edit that is invalid or not yet approved.
    pub fn effective_terms(&self) -> &Terms {
        self.accepted.as_ref().unwrap_or(&self.terms)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanDetail {
    #[serde(flatten)]
    pub plan: PlanView,
    pub engine: Engine,
    /// When the probe last ran.
    pub probed_at: Option<Timestamp>,
    /// The plan is active, but the API server does not reach the witness.
    pub attempts_unrecorded: bool,
    pub awaits_approval: bool,
    pub covered: Vec<ObjectRef>,
    /// Oldest first.
    pub journal: Vec<PlanRecord>,
    /// When the plan ended, each time that it did. A report was saved then.
    pub saved_reports: Vec<Timestamp>,
    /// Local times in coming windows that a daylight-saving change skips or repeats.
    pub clock_notes: Vec<String>,
    /// For each action, why the caller may not take it now. An action that is missing here is allowed.
    pub refusals: BTreeMap<PlanAction, String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum PlanAction {
    Edit,
    /// Let a draft run, or reactivate a canceled plan.
    Activate,
    Approve,
    Reject,
    Cancel,
    Delete,
    Duplicate,
    /// Grant or revoke an exemption.
    Exempt,
    BreakGlass,
}

/// What a plan would do, shown before it is saved.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanPreview {
    pub covered: Vec<ObjectRef>,
    /// Service accounts that have written in the scope since Holdfast started, at most a week ago.
    pub refused_automation: Vec<RefusedWriter>,
    /// The objects that it would deploy.
    pub policies: Vec<Value>,
    /// The first few windows.
    pub windows: Vec<Window>,
    pub clock_notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RefusedWriter {
    pub username: String,
    /// The templates that apply to the kinds of write that it made.
    pub templates: Vec<Template>,
    pub last_write: Timestamp,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CalendarEntry {
    pub plan: PlanView,
    /// Its windows within the days asked for. A permanent plan has one, from when it started.
    pub windows: Vec<Window>,
}

/// A user or group that a plan can name as a participant.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Participant {
    pub id: String,
    pub label: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Settings")]
pub struct SettingsView {
    #[serde(flatten)]
    pub config: ConfigSpec,
    pub own_namespace: String,
    pub kyverno_installed: bool,
}
