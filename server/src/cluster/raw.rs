//! An object before it is parsed.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use kube::{
    Resource,
    core::{ApiResource, DynamicResourceScope, ObjectMeta},
};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// An object's namespace, which is empty for a cluster-scoped one, and its name.
pub type Name = (Arc<str>, Arc<str>);

#[derive(Clone, Copy)]
pub struct Raw<'a> {
    pub json: &'a str,
    identity: &'a OnceLock<ObjectMeta>,
}

impl<'a> Raw<'a> {
    /// The name, namespace, UID and resourceVersion alone, which can be read even from a malformed object.
    pub fn identity(&self) -> &'a ObjectMeta {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Identity {
            name: Option<String>,
            namespace: Option<String>,
            uid: Option<String>,
            resource_version: Option<String>,
        }
        #[derive(Default, Deserialize)]
        struct Head {
            metadata: Identity,
        }
        self.identity.get_or_init(|| {
            let Identity { name, namespace, uid, resource_version } =
                serde_json::from_str::<Head>(self.json).unwrap_or_default().metadata;
            ObjectMeta { name, namespace, uid, resource_version, ..ObjectMeta::default() }
        })
    }

    pub fn name(&self) -> Name {
        let text = |part: &Option<String>| part.as_deref().unwrap_or_default().into();
        (text(&self.identity().namespace), text(&self.identity().name))
    }
}

/// Kept as text until a sink takes from it what it needs, so that no object can fail the list that it is in.
#[derive(Clone, Debug)]
pub struct Unparsed<const METADATA_ONLY: bool = false> {
    json: Box<RawValue>,
    identity: OnceLock<ObjectMeta>,
}

impl<const M: bool> Unparsed<M> {
    pub fn raw(&self) -> Raw<'_> {
        Raw { json: self.json.get(), identity: &self.identity }
    }
}

impl<'de, const M: bool> Deserialize<'de> for Unparsed<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { json: Deserialize::deserialize(deserializer)?, identity: OnceLock::new() })
    }
}

impl<const METADATA_ONLY: bool> Resource for Unparsed<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.plural)
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        self.raw().identity()
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        self.raw().identity();
        self.identity.get_mut().unwrap_or_else(|| unreachable!("set on the line above"))
    }
}
