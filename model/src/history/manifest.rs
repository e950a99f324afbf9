//! What was declared about an object: as text while it is only watched, as a tree once it is compared.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{
    declared::is_bookkeeping,
    discovery::{Kind, ObjectRef},
};

/// An application's members, each as a [`Manifest::tree`] whose credentials are sealed.
pub type State = BTreeMap<ObjectRef, Value>;

/// A [`State`] as JSON, which takes a fraction of the room.
pub type CompactState = BTreeMap<ObjectRef, Box<RawValue>>;

const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

/// Compact JSON without the object's identity, status or bookkeeping. It holds Secret values in the clear.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Manifest(Arc<str>);

/// The declared fields of every member kind, as slices of the watched text.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Slices<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    spec: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    data: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    binary_data: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    r#type: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    immutable: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    secrets: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    image_pull_secrets: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    automount_service_account_token: Option<&'a RawValue>,
}

#[derive(Deserialize, Serialize)]
struct Metadata<'a> {
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    labels: Option<&'a RawValue>,
    #[serde(borrow, default, skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<String, &'a RawValue>,
}

impl Manifest {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let mut slices: Slices = serde_json::from_str(json)?;
        slices.metadata.annotations.retain(|key, _| !is_bookkeeping(key));
        Ok(Self(serde_json::to_string(&slices)?.into()))
    }

    /// Without what the cluster allocated, which would differ for an object that is made again.
    pub fn tree(&self, kind: Kind) -> Value {
        let mut tree = self.whole_tree();
        let is_bound_by_controller = tree["metadata"]["annotations"].get(BOUND_BY_CONTROLLER).is_some();
        let allocated: &[&str] = match kind {
            Kind::Service if tree["spec"]["clusterIP"] != "None" => &["clusterIP", "clusterIPs", "healthCheckNodePort"],
            Kind::PersistentVolumeClaim if is_bound_by_controller => &["volumeName"],
            _ => &[],
        };
        retain_fields(&mut tree, "/spec", |key| !allocated.contains(&key));
        retain_fields(&mut tree, "/metadata/annotations", |key| !is_set_by_cluster(key));
        if tree["metadata"]["annotations"].as_object().is_some_and(|annotations| annotations.is_empty()) {
            retain_fields(&mut tree, "/metadata", |key| key != "annotations");
        }
        // Snapshots are named by their content, so equal trees must be spelled alike.
        tree.sort_all_objects();
        tree
    }

    pub(super) fn replicas(&self) -> Option<i64> {
        self.whole_tree()["spec"]["replicas"].as_i64()
    }

    fn whole_tree(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}

impl fmt::Debug for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Manifest({} bytes)", self.0.len())
    }
}

/// A member of a [`CompactState`] as a tree.
pub fn expanded(member: &RawValue) -> serde_json::Result<Value> {
    serde_json::from_str(member.get())
}

/// Whether the annotation is one that history leaves out, and a rollback leaves as it is.
pub fn is_set_by_cluster(annotation: &str) -> bool {
    const PREFIXES: [&str; 5] = [
        "pv.kubernetes.io/",
        "volume.kubernetes.io/",
        "volume.beta.kubernetes.io/storage-provisioner",
        "control-plane.alpha.kubernetes.io/leader",
        "cloud.google.com/neg-status",
    ];
    is_bookkeeping(annotation) || PREFIXES.iter().any(|prefix| annotation.starts_with(prefix))
}

fn retain_fields(tree: &mut Value, pointer: &str, keep: impl Fn(&str) -> bool) {
    if let Some(fields) = tree.pointer_mut(pointer).and_then(Value::as_object_mut) {
        fields.retain(|key, _| keep(key));
    }
}

/// The tree as a whole Kubernetes object.
pub fn with_identity(object: &ObjectRef, mut tree: Value) -> Value {
    tree["apiVersion"] = object.kind.api_resource().api_version.into();
    tree["kind"] = object.kind.to_string().into();
    tree["metadata"]["namespace"] = (*object.namespace).into();
    tree["metadata"]["name"] = (*object.name).into();
    tree.sort_all_objects();
    tree
}
