//! What the services answer about Trilio.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::InstanceState;
use crate::{
    discovery::ObjectRef,
    history::LinePair,
    resources::{Health, TrilioCondition, TrilioScope, TrilioSettings},
};

/// Who turns an instance into a release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Keeper {
    Holdfast,
    /// Trilio's own operator, as the `namespace/name` of its Deployment.
    TrilioOperator {
        deployment: String,
    },
    OtherHoldfast {
        namespace: String,
    },
    /// No Admin has listed its namespace.
    Nobody,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceSummary {
    pub namespace: String,
    pub name: String,
    pub scope: TrilioScope,
    pub state: InstanceState,
    pub message: Option<String>,
    /// The version that runs.
    pub version: Option<String>,
    pub revision: Option<i64>,
    pub keeper: Keeper,
    /// Of its workloads, taken together.
    pub health: Option<Health>,
    pub created_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceDetail {
    #[serde(flatten)]
    pub summary: InstanceSummary,
    pub generation: i64,
    pub release: String,
    pub conditions: Vec<TrilioCondition>,
    pub warnings: Vec<String>,
    pub components: Vec<InstanceComponent>,
    /// The application that the release is.
    pub application_id: Option<Arc<str>>,
    pub operator: Option<String>,
    /// The resource, with credentials masked.
    pub manifest: Value,
    /// The release's objects as YAML, with credentials masked.
    pub rendered: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct InstanceComponent {
    #[serde(flatten)]
    pub object: ObjectRef,
    /// Only a workload has it.
    pub health: Option<Health>,
}

/// What saving a manifest would do.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstancePreview {
    /// The resource as YAML.
    pub manifest: String,
    /// How it differs from the one in the cluster, with a little context.
    pub changes: Vec<Vec<LinePair>>,
    /// The generation of the one in the cluster.
    pub generation: Option<i64>,
    pub warnings: Vec<String>,
    /// The namespace and the CRDs that would be created too.
    pub also_creates: Vec<String>,
    /// Nothing where Trilio's operator brings its own chart.
    pub chart_version: Option<String>,
    /// The chart's objects as YAML, with credentials masked.
    pub rendered: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrilioSetup {
    #[serde(flatten)]
    pub settings: TrilioSettings,
    /// From `--trilio-chart`.
    pub default_chart: Option<String>,
    pub crd_installed: bool,
    /// The Deployment of Trilio's own operator, as `namespace/name`.
    pub trilio_operator: Option<String>,
}
