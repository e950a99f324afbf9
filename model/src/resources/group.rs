use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::is_default;

/// Users who share roles.
#[derive(CustomResource, KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "Group", namespaced, shortname = "hfgroup")]
#[kube(derive = "PartialEq", doc = "Users who share roles.")]
#[kube(printcolumn(name = "Group", type_ = "string", json_path = ".spec.name"))]
#[kube(printcolumn(name = "Roles", type_ = "string", json_path = ".spec.assignedRoles"))]
#[serde(rename_all = "camelCase")]
pub struct GroupSpec {
    /// Equals `metadata.name`; filled in when left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// User IDs.
    #[serde(rename = "memberIDs", default)]
    pub member_ids: Vec<String>,
    /// Role IDs.
    #[serde(default)]
    pub assigned_roles: Vec<String>,
    #[serde(rename = "categoryID", skip_serializing_if = "Option::is_none")]
    pub category_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_date: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update_date: Option<Timestamp>,
}

/// Tags roles or groups by domain.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "Category", plural = "categories", namespaced)]
#[kube(derive = "PartialEq", doc = "Tags roles or groups by domain.")]
#[kube(printcolumn(name = "Category", type_ = "string", json_path = ".spec.name"))]
#[kube(printcolumn(name = "Type", type_ = "string", json_path = ".spec.type"))]
#[serde(rename_all = "camelCase")]
pub struct CategorySpec {
    /// Equals `metadata.name`; filled in when left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    pub name: String,
    /// The domain that it stands for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: String,
    #[serde(rename = "type")]
    pub tags: CategoryTarget,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_date: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CategoryTarget {
    Roles,
    Groups,
}
