//! A watched object, cut down to what grouping, health and history need.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Labels, ObjectRef, Selector};
use crate::history::Manifest;

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub reference: ObjectRef,
    /// Every workload has one.
    pub claim: Option<Claim>,
    pub owners: Box<[Owner]>,
    /// The latest write, other than to its status.
    pub changed_at: Option<Timestamp>,
    pub part: Part,
    pub manifest: Manifest,
    pub origin: Origin,
}

/// Which write made the object what it is. A change in this alone wakes nobody.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// The resourceVersion. Those of one kind are etcd revisions, so they are ordered.
    pub version: u64,
    pub is_deleting: bool,
    /// The field manager that wrote last, other than to the status.
    pub manager: Option<Box<str>>,
    /// The field manager that set the replica count through `/scale`.
    pub scaler: Option<Box<str>>,
}

/// The part that an object plays in an application.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Runs(Box<Workload>),
    /// A Service, PodDisruptionBudget or NetworkPolicy.
    Selects(Box<Selector>),
    /// An Ingress or HTTPRoute at Services, or an autoscaler at a workload.
    Targets(Box<[ObjectRef]>),
    /// A Job that a CronJob or a controller made. It only links its pods to its owner.
    OwnedJob,
    Passive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub pod_labels: Labels,
    pub images: Box<[Box<str>]>,
    /// What its pods name.
    pub uses: Box<[ObjectRef]>,
    /// A StatefulSet's claims are named by one of these and an ordinal.
    pub claim_prefixes: Box<[Box<str>]>,
    /// Scaling it down deletes claims.
    pub drops_claims: bool,
    pub ready: i32,
    pub desired: i32,
    pub rollout: Rollout,
}

/// What the workload's own controller reports.
#[derive(Clone, Debug, PartialEq)]
pub enum Rollout {
    Settled,
    /// The controller has not caught up with the spec.
    UnderWay,
    Failed(String),
}

/// An entry of `ownerReferences`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    #[serde(default)]
    pub controller: bool,
}

impl Object {
    pub fn workload(&self) -> Option<&Workload> {
        match &self.part {
            Part::Runs(workload) => Some(workload),
            _ => None,
        }
    }
}

impl From<OwnerReference> for Owner {
    fn from(OwnerReference { api_version, kind, name, uid, controller, .. }: OwnerReference) -> Self {
        Self { api_version, kind, name, uid, controller: controller.unwrap_or(false) }
    }
}
