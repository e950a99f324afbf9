//! The kinds and requests that a plan can match.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::discovery::Kind;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, Display, EnumString,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// A kind as admission rules name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ApiKind {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    /// It has a `/scale` subresource.
    pub scalable: bool,
}

impl ApiKind {
    pub(super) fn new(group: &str, version: &str, kind: &str, plural: &str) -> Self {
        let scalable = matches!(kind, "Deployment" | "StatefulSet" | "ReplicaSet");
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            plural: plural.into(),
            namespaced: true,
            scalable,
        }
    }

    pub(super) fn namespace() -> Self {
        Self { namespaced: false, ..Self::new("", "v1", "Namespace", "namespaces") }
    }
}

impl From<Kind> for ApiKind {
    fn from(kind: Kind) -> Self {
        let (group, version, plural) = kind.coordinates();
        Self::new(group, version, &kind.to_string(), plural)
    }
}

/// The kinds that people declare, which every plan covers.
pub fn built_in_kinds() -> Vec<ApiKind> {
    let untracked = [
        ApiKind::new("apps", "v1", "ReplicaSet", "replicasets"),
        ApiKind::new("", "v1", "Pod", "pods"),
        ApiKind::new("rbac.authorization.k8s.io", "v1", "Role", "roles"),
        ApiKind::new("rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings"),
    ];
    Kind::VARIANTS.iter().map(|&kind| kind.into()).chain(untracked).collect()
}
