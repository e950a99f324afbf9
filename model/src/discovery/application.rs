use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ObjectRef, Pod, Signal};
use crate::resources::Health;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    pub id: Arc<str>,
    pub name: Arc<str>,
    /// What decided the grouping.
    #[schemars(with = "String")]
    pub signal: Signal,
    pub namespaces: Vec<Arc<str>>,
    /// Sorted, so workloads come first.
    pub resources: Vec<ObjectRef>,
    pub health: Health,
    /// The latest write to a member, other than to its status.
    pub changed_at: Option<Timestamp>,
}

/// An application's members and how they hang together.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Graph {
    /// In the order of `Application::resources`.
    pub nodes: Vec<Node>,
    /// Indexes into `nodes`: from what routes to, selects, targets or uses, to the other.
    pub edges: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub object: ObjectRef,
    /// The IDs of the other applications that use it.
    pub shared_with: Vec<Arc<str>>,
    /// Only a workload has health, images and pods.
    pub health: Option<Health>,
    pub images: Vec<Box<str>>,
    pub pods: Vec<Arc<Pod>>,
}
