//! The part of a plan that its author writes and its approver agrees to.

use jiff::Timestamp;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// Shown in lists and in every refusal.
    #[schemars(length(min = 1, max = 120))]
    pub name: String,
    /// Why the plan exists.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 2000))]
    pub description: String,
    #[serde(default)]
    pub severity: Severity,
    /// Orders plans in lists, highest first. Every overlapping plan applies, whatever its priority.
    #[serde(default)]
    pub priority: i32,
    pub scope: Scope,
    /// What is refused.
    #[schemars(length(min = 1, max = 10))]
    pub policies: Vec<Policy>,
    pub mode: Mode,
    #[serde(default)]
    pub time_mode: TimeMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_range: Option<TimeRange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recurrence: Option<Recurrence>,
    /// Kinds and named objects that the plan leaves alone.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 200))]
    pub exclusions: Vec<Exclusion>,
    /// Namespaced kinds to protect besides the built-in ones.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 50))]
    pub extra_kinds: Vec<ExtraKind>,
    /// The users and groups whom the plan concerns.
    #[serde(rename = "participantsIDs", default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 200))]
    pub participant_ids: Vec<String>,
    /// The plan, and each edit of it, takes effect only once someone else has approved it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub require_approval: bool,
    /// Where to ask for an exemption, such as a chat channel. Refusals always link to the plan's page too.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 200))]
    pub contact: String,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

/// What the plan protects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[x_kube(validation = Rule::new("self.type != 'applications' || (has(self.applicationIds) && size(self.applicationIds) > 0)")
    .message("name at least one application").field_path(".applicationIds"))]
#[x_kube(validation = Rule::new("self.type != 'namespaces' || (has(self.namespaces) && size(self.namespaces) > 0)")
    .message("name at least one namespace").field_path(".namespaces"))]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    #[serde(rename = "type")]
    pub kind: ScopeKind,
    /// IDs as `kubectl get applicationsasresources` lists them.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 500))]
    pub application_ids: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 500))]
    pub namespaces: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ScopeKind {
    #[default]
    Applications,
    Namespaces,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[x_kube(validation = Rule::new("(self.templateID == 'block-image-types') == (has(self.params) && has(self.params.imagePatterns))")
    .message("block-image-types needs params.imagePatterns, and no other template takes it"))]
#[x_kube(validation = Rule::new("(self.templateID == 'block-image-tags') == (has(self.params) && has(self.params.tags))")
    .message("block-image-tags needs params.tags, and no other template takes it"))]
#[x_kube(validation = Rule::new("self.templateID == 'block-replica-scaling' || !has(self.params) || !has(self.params.blockAutoscaler)")
    .message("only block-replica-scaling takes params.blockAutoscaler"))]
pub struct Policy {
    #[serde(rename = "templateID")]
    pub template: Template,
    #[serde(default, skip_serializing_if = "is_default")]
    pub params: Params,
}

impl From<Template> for Policy {
    fn from(template: Template) -> Self {
        Self { template, params: Params::default() }
    }
}

/// The kind of change that a policy refuses.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Template {
    BlockCreate,
    BlockUpdate,
    BlockDelete,
    BlockReplicaScaling,
    BlockImageChanges,
    BlockImageTypes,
    BlockImageTags,
    BlockStorageChanges,
    BlockConfigSecretResourceChanges,
    BlockWorkloadConfigMountChanges,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    /// For block-replica-scaling: refuse the autoscaler too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub block_autoscaler: bool,
    /// For block-image-types: globs such as `docker.io/*`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(min = 1, max = 50))]
    pub image_patterns: Vec<String>,
    /// For block-image-tags. An image with no tag and no digest has the tag `latest`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(min = 1, max = 50))]
    pub tags: Vec<String>,
}

/// `enforce` refuses a violating request. `audit` lets it through with a warning. Both record it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    Audit,
    #[default]
    Enforce,
}

/// When the plan is in force: always, during `timeRange`, or during the windows of `recurrence`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TimeMode {
    #[default]
    Permanent,
    TimeRange,
    Recurring,
}

/// One window, as RFC 3339 times such as `2027-03-01T18:00:00+01:00`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[x_kube(validation = Rule::new("self.endAt > self.startAt").message("must be after startAt").field_path(".endAt"))]
#[x_kube(validation = Rule::new("self.endAt < timestamp('9000-01-01T00:00:00Z')")
    .message("is too far off; for no end, use timeMode permanent").field_path(".endAt"))]
#[serde(rename_all = "camelCase")]
pub struct TimeRange {
    pub start_at: Timestamp,
    pub end_at: Timestamp,
}

/// Windows that come back every week.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recurrence {
    /// An IANA zone, such as `Europe/Berlin`.
    #[schemars(length(max = 64))]
    pub time_zone: String,
    #[schemars(length(min = 1, max = 21))]
    pub windows: Vec<WeeklyWindow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WeeklyWindow {
    pub start_day: Day,
    /// Local time as `HH:MM`.
    #[schemars(regex(pattern = r"^([01]?[0-9]|2[0-3]):[0-5][0-9]$"))]
    pub start_time: String,
    pub end_day: Day,
    /// Local time as `HH:MM`.
    #[schemars(regex(pattern = r"^([01]?[0-9]|2[0-3]):[0-5][0-9]$"))]
    pub end_time: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumString, VariantArray)]
#[strum(ascii_case_insensitive)]
pub enum Day {
    Monday,
    Tuesday,
    Wednesday,
    Thursday,
    Friday,
    Saturday,
    Sunday,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exclusion {
    /// Such as `ConfigMap`.
    pub kind: String,
    /// Left out: every object of the kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Left out: in every namespace of the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtraKind {
    /// Such as `cert-manager.io/v1`.
    pub api_version: String,
    /// Such as `Certificate`.
    pub kind: String,
}
