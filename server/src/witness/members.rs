//! Tells the trail who is about to write to something that can be an application's member.

use holdfast_model::{
    discovery::{Kind, ObjectRef},
    enforcement::Operation,
    history::{self, Manifest},
};
use serde::Deserialize;

use super::review::Request;
use crate::{Holdfast, now};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    metadata: Named,
    spec: Replicas,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

/// A Scale leaves it out when it is 0.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Replicas {
    replicas: i64,
}

pub fn announce(holdfast: &Holdfast, request: &Request) -> Option<()> {
    let (write, replaces) = request.write();
    let trail = &holdfast.discovery.trail;
    if write.target.kind == "Namespace" {
        trail.lock().announce_namespace_deletion(&write.target.name, &write.user, now());
        return None;
    }
    // Other API groups have kinds of the same names.
    let kind = write.target.kind.parse::<Kind>().ok().filter(|kind| kind.coordinates().0 == request.resource.group)?;
    let json = request.object.or(request.old_object)?.get();
    let Written { metadata, spec } = serde_json::from_str(json).ok()?;
    let manifest;
    let asked = match (write.operation, write.target.subresource.as_deref()) {
        (Operation::Delete, _) => history::Request::Delete,
        (_, Some("scale")) => history::Request::Scale(spec.replicas),
        _ => {
            manifest = Manifest::parse(json).ok()?;
            history::Request::Write(&manifest)
        }
    };
    let object = ObjectRef::new(kind, write.target.namespace, metadata.name);
    trail.lock().announce(object, replaces.parse().unwrap_or_default(), asked, &write.user, now());
    Some(())
}
