use std::{borrow::Cow, collections::BTreeMap};

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Affinity, Toleration},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{CustomResource, KubeSchema};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{Display, VariantNames};

use super::{ConditionStatus, is_default};

/// Fields without a schema, kept as they came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FreeForm(pub Map<String, Value>);

impl JsonSchema for FreeForm {
    fn schema_name() -> Cow<'static, str> {
        "FreeForm".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true })
    }
}

/// One installation of Trilio backup.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(group = "triliovault.trilio.io", version = "v1", kind = "TrilioVaultManager", namespaced, shortname = "tvm")]
#[kube(status = "TrilioStatus", derive = "PartialEq", doc = "One installation of Trilio backup.")]
#[kube(printcolumn(name = "TrilioVault-Version", type_ = "string", json_path = ".status.releaseVersion"))]
#[kube(printcolumn(name = "Scope", type_ = "string", json_path = ".spec.applicationScope"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".status.status"))]
#[serde(rename_all = "camelCase")]
pub struct TrilioSpec {
    /// The chart's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trilio_vault_app_version: Option<String>,
    pub application_scope: TrilioScope,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment_limits: Option<Quantities>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata_job_resources: Option<JobResources>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_job_resources: Option<JobResources>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Affinity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerations: Option<Vec<Toleration>>,
    /// Extra values for the chart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_values: Option<FreeForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component_configuration: Option<ComponentConfiguration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingress_config: Option<IngressConfig>,
    /// Unique among instances.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tvk_instance_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_level: Option<LogLevel>,
    /// Deprecated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_version: Option<HelmVersion>,
    /// Deprecated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore_namespaces: Option<Vec<String>>,
    /// Deprecated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<JobResources>,
    /// Deprecated: use `metadataJobResources`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata_job_limits: Option<Quantities>,
    /// Deprecated: use `dataJobResources`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_job_limits: Option<Quantities>,
    /// Fields of later Trilio versions.
    #[serde(flatten)]
    pub later_fields: FreeForm,
}

/// Amounts by resource name, written as `1`, `"2"` or `1500m`.
pub type Quantities = BTreeMap<String, Amount>;

// `IntOrString` itself has 32 bits, too few for memory in bytes.
/// A quantity, such as `500m`, `2` or `4Gi`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a quantity such as 500m, 2 or 4Gi")]
#[schemars(with = "IntOrString")]
pub enum Amount {
    Whole(i64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobResources {
    #[serde(default, skip_serializing_if = "is_default")]
    pub requests: Quantities,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Quantities,
    #[serde(flatten)]
    pub later_fields: FreeForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantNames)]
pub enum TrilioScope {
    Cluster,
    Namespaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantNames)]
pub enum LogLevel {
    Panic,
    Fatal,
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmVersion {
    pub version: HelmMajor,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tiller_namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HelmMajor {
    V3,
}

/// Chart values for each component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ComponentConfiguration {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_plane: Option<FreeForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exporter: Option<FreeForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web: Option<FreeForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web_backend: Option<FreeForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingress_controller: Option<FreeForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admission_webhook: Option<FreeForm>,
    #[serde(flatten)]
    pub later_fields: FreeForm,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IngressConfig {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingress_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The Secret must exist already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls_secret_name: Option<String>,
    #[serde(flatten)]
    pub later_fields: FreeForm,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrilioStatus {
    #[serde(default)]
    pub conditions: Vec<TrilioCondition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployed_release: Option<DeployedRelease>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_revision: Option<i64>,
    /// The conditions in a word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrilioCondition {
    #[serde(rename = "type")]
    pub stage: TrilioStage,
    pub status: ConditionStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<TrilioReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
pub enum TrilioStage {
    Initialized,
    Deployed,
    Updated,
    ReleaseFailed,
    Irreconcilable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
pub enum TrilioReason {
    InstallSuccessful,
    UpdateSuccessful,
    UninstallSuccessful,
    InstallError,
    UpdateError,
    ReconcileError,
    UninstallError,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeployedRelease {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<String>,
}

/// How Holdfast installs Trilio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct TrilioSettings {
    /// A folder, an archive, a repository's URL or an `oci://` reference. Without it, `--trilio-chart` counts.
    #[serde(skip_serializing_if = "is_default")]
    pub chart: String,
    /// Whoever may write a TrilioVaultManager in one of these has the chart installed with Holdfast's rights.
    pub namespaces: Vec<String>,
    /// How long an install or an upgrade may take to become ready, and an uninstall to finish.
    #[schemars(range(min = 1, max = 7200))]
    pub timeout_seconds: i32,
}

impl Default for TrilioSettings {
    fn default() -> Self {
        Self { chart: String::new(), namespaces: vec!["trilio-system".to_owned()], timeout_seconds: 600 }
    }
}
