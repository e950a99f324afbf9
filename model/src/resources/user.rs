use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// A person or a service account.
#[derive(CustomResource, KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "User", namespaced, shortname = "hfuser")]
#[kube(derive = "PartialEq", doc = "A person or a service account that may use Holdfast.")]
#[kube(printcolumn(name = "Email", type_ = "string", json_path = ".spec.email"))]
#[kube(printcolumn(name = "Roles", type_ = "string", json_path = ".spec.assignedRoles"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct UserSpec {
    /// Equals `metadata.name`; filled in when left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    pub username: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fullname: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub email: String,
    /// The name under which their kubectl requests arrive, where that is not their email.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes_username: Option<String>,
    #[serde(default)]
    pub identity: Identity,
    /// Role IDs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assigned_roles: Vec<String>,
    /// A mirror of `Group.memberIDs`. It grants nothing.
    #[serde(rename = "groupIDs", default, skip_serializing_if = "is_default")]
    pub group_ids: Vec<String>,
    /// The link that lets them create a passkey, until it is used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enrollment: Option<HashedToken>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub api_tokens: Vec<HashedToken>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_date: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update_date: Option<Timestamp>,
}

/// How the user signs in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    #[serde(default)]
    pub provider: IdentityProvider,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IdentityProvider {
    #[default]
    Passkey,
    OidcGoogle,
    Oidc,
    ServiceAccount,
}

/// A secret of which only the hash is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HashedToken {
    pub sha256: String,
    pub expires_at: Timestamp,
}
