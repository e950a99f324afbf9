//! What the services answer about Operators.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::OperatorHealth;
use crate::{discovery::Selector, resources::ComponentRef};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperatorSummary {
    pub name: String,
    pub health: OperatorHealth,
    pub component_count: usize,
    pub kept_by: KeptBy,
    pub created_at: Option<Timestamp>,
}

/// What creates the Operator again when it is deleted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum KeptBy {
    Nothing,
    /// OLM, for as long as any of the components carries its label.
    LabelledComponents,
    TrilioInstance {
        namespace: String,
        name: String,
    },
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperatorDetail {
    #[serde(flatten)]
    pub summary: OperatorSummary,
    /// The label that its components carry.
    pub label: String,
    pub selector: Selector,
    pub components: Vec<OperatorComponent>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OperatorComponent {
    #[serde(flatten)]
    pub reference: ComponentRef,
    pub health: Option<OperatorHealth>,
}

/// Who keeps the Operators' status current.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OperatorMode {
    /// The cluster has no Operator CRD.
    Off,
    Holdfast,
    Olm,
}
