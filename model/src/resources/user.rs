use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Density, Theme, is_default};

/// A person or a service account.
#[derive(CustomResource, KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "User", namespaced, shortname = "hfuser")]
#[kube(derive = "PartialEq", doc = "A person or a service account that may use Holdfast.")]
#[kube(printcolumn(name = "Email", type_ = "string", json_path = ".spec.email"))]
#[kube(printcolumn(name = "Roles", type_ = "string", json_path = ".spec.assignedRoles"))]
#[kube(printcolumn(name = "Suspended", type_ = "boolean", json_path = ".spec.suspended"))]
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
    /// A suspended user cannot sign in, and their sessions and tokens do not work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub suspended: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub preferences: Preferences,
    /// The link that lets them in, until it is used.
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
    /// The OpenID provider that knows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    /// Their ID there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// What one person has chosen in place of the GlobalConfig's `userSettings`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preferences {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theme: Option<Theme>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub density: Option<Density>,
    /// Rows on a page.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub ui_view_size: Option<i32>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: String,
    pub sha256: String,
    pub expires_at: Timestamp,
}
