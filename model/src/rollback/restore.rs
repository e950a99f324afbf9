//! What one object becomes, given what must stay as it is.

use serde_json::{Map, Value};

use crate::{
    discovery::{Kind, ObjectRef},
    history::{is_set_by_cluster, with_identity},
};

/// The tree to restore, and what of the live object was kept against the snapshot.
pub(super) fn wanted(kind: Kind, target: &Value, live: &Value, is_autoscaled: bool) -> (Value, Option<&'static str>) {
    let mut wanted = target.clone();
    let kept = match kind {
        Kind::Job => {
            wanted = live.clone();
            "A Job is not run again"
        }
        Kind::PersistentVolumeClaim => {
            wanted["spec"] = live["spec"].clone();
            "A claim keeps its size and its volume"
        }
        Kind::Service => {
            keep_node_ports(&mut wanted, live);
            "Its node ports are kept"
        }
        // An autoscaler does not act on a workload that was scaled to zero.
        _ if is_autoscaled && live["spec"]["replicas"] != 0 => {
            wanted["spec"]["replicas"] = live["spec"]["replicas"].clone();
            "Its autoscaler owns the replica count"
        }
        _ => return (wanted, None),
    };
    let kept = (wanted != *target).then_some(kept);
    (wanted, kept)
}

fn keep_node_ports(wanted: &mut Value, live: &Value) {
    let allocated = live["spec"]["ports"].as_array().map_or(&[][..], Vec::as_slice);
    for port in wanted.pointer_mut("/spec/ports").and_then(Value::as_array_mut).into_iter().flatten() {
        let same = allocated.iter().find(|own| own["port"] == port["port"] && own["protocol"] == port["protocol"]);
        if let Some((own, live)) = port.get_mut("nodePort").zip(same.and_then(|same| same.get("nodePort"))) {
            own.clone_from(live);
        }
    }
}

/// The object that replaces `live` whole, so that fields added since the snapshot are gone. `tree` is unsealed.
pub fn replacement(object: &ObjectRef, tree: Value, live: &Value) -> Value {
    let mut whole = with_identity(object, tree);
    for field in ["uid", "resourceVersion", "finalizers", "ownerReferences"] {
        whole["metadata"][field] = live["metadata"][field].clone();
    }
    let annotations = live["metadata"]["annotations"].as_object().into_iter().flat_map(Map::iter);
    for (key, value) in annotations.filter(|(key, _)| is_set_by_cluster(key)) {
        whole["metadata"]["annotations"][key] = value.clone();
    }
    // The API server itself keeps the addresses of a Service that leaves them out.
    if object.kind == Kind::PersistentVolumeClaim {
        whole["spec"] = live["spec"].clone();
    }
    whole
}

/// An immutable difference that the API server would not refuse, but silently keep.
pub fn unnoticed_conflict(wanted: &Value, live: &Value) -> Option<&'static str> {
    let (wanted, live) = (&wanted["spec"], &live["spec"]);
    (live["clusterIP"] == "None" && wanted["clusterIP"] != "None" && wanted["type"] != "ExternalName")
        .then_some("spec.clusterIP: a headless Service cannot be given an address")
}
