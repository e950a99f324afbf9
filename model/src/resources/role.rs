use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::is_default;
use crate::access::Action;

/// A set of rights.
#[derive(CustomResource, KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "Role", namespaced, shortname = "hfrole")]
#[kube(derive = "PartialEq", doc = "A set of rights in Holdfast.")]
#[kube(printcolumn(name = "Role", type_ = "string", json_path = ".spec.name"))]
#[kube(printcolumn(name = "Type", type_ = "string", json_path = ".spec.type"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".spec.status"))]
#[serde(rename_all = "camelCase")]
pub struct RoleSpec {
    /// Equals `metadata.name`; filled in when left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// Counts the edits.
    #[serde(default)]
    pub version: i64,
    #[serde(rename = "type", default)]
    pub origin: RoleOrigin,
    /// Orders roles in lists and explanations, highest first. It never beats a deny rule.
    #[serde(default)]
    pub priority: i32,
    #[serde(rename = "categoryID", skip_serializing_if = "Option::is_none")]
    pub category_id: Option<String>,
    #[serde(default)]
    pub scopes_and_permissions: Vec<Grant>,
    /// Guards the role against deletion.
    #[serde(default)]
    pub protection: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validity: Option<Validity>,
    #[serde(default)]
    pub status: RoleState,
    #[serde(default, skip_serializing_if = "is_default")]
    pub assigned_to: Assignees,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RoleOrigin {
    BuiltIn,
    #[default]
    Custom,
}

/// Only an active role grants anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RoleState {
    #[default]
    Active,
    Deprecated,
    Deleted,
}

/// One level of access to one area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[x_kube(validation = Rule::new("!has(self.namespaces) || size(self.namespaces) == 0 || self.scope in ['applications', 'plans', 'violations']")
    .message("only applications, plans and violations can be limited to namespaces"))]
pub struct Grant {
    pub scope: Area,
    /// Left out: the grant allows nothing, and is there for its rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// Single actions that are denied within the grant's namespaces, whatever any other role allows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Vec<Action>,
    /// Limits the grant to these namespaces. For applications, plans and violations.
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespaces: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Area {
    Applications,
    Plans,
    Violations,
    Users,
    Groups,
    Roles,
    Settings,
    Trilio,
    Operators,
    Audit,
}

/// Each level includes the ones before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display, VariantArray,
)]
pub enum Level {
    ReadOnly,
    Contributor,
    Owner,
    Admin,
}

/// Outside these times the role grants nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Validity {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_at: Option<Timestamp>,
}

/// A mirror of the users' and groups' `assignedRoles`. It grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assignees {
    #[serde(rename = "userIDs", default)]
    pub user_ids: Vec<String>,
    #[serde(rename = "groupIDs", default)]
    pub group_ids: Vec<String>,
}
