//! What a person declared about an object, apart from what the cluster keeps on it.

use serde_json::Value;

use crate::discovery::LAST_APPLIED;

/// Annotations that tools and controllers keep for themselves.
pub const BOOKKEEPING: [&str; 3] =
    [LAST_APPLIED, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];

pub fn is_bookkeeping(annotation: &str) -> bool {
    BOOKKEEPING.contains(&annotation)
}

pub fn declared(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
            annotations.retain(|key, _| !is_bookkeeping(key));
        }
        metadata.retain(|key, value| {
            matches!(key.as_str(), "labels" | "annotations" | "ownerReferences" | "finalizers")
                && value.as_object().is_none_or(|map| !map.is_empty())
        });
    }
    object
}
