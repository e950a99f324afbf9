//! What the access services answer. None of it holds a secret or the hash of one.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::{CategoryTerms, GroupTerms, RoleTerms, UserTerms};
use crate::{
    paging::mentions,
    resources::{IdentityProvider, Preferences, RoleOrigin},
};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Named {
    pub id: String,
    pub name: String,
}

impl Named {
    pub fn new(id: &str, name: &str) -> Self {
        Self { id: id.to_owned(), name: name.to_owned() }
    }
}

/// Empty text matches everything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UserQuery {
    /// Matches the username and the full name.
    pub q: String,
    pub state: Option<UserState>,
    /// The ID of a role that they hold, directly or through a group.
    pub role: String,
}

/// Empty text matches everything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NameQuery {
    /// Matches the name and the description.
    pub q: String,
    /// A category's ID.
    pub category: String,
}

impl NameQuery {
    pub fn matches(&self, name: &str, description: &str, category: &Option<String>) -> bool {
        [name, description].iter().any(|text| mentions(text, self.q.trim()))
            && (self.category.is_empty() || category.as_ref() == Some(&self.category))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum UserState {
    Active,
    /// They have a link, and have not used it.
    Invited,
    Suspended,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserView {
    pub id: String,
    pub username: String,
    pub email: String,
    #[serde(flatten)]
    pub terms: UserTerms,
    /// Identifies the fields that can be edited.
    pub revision: String,
    pub provider: IdentityProvider,
    pub state: UserState,
    /// Those that are assigned directly.
    pub roles: Vec<Named>,
    pub groups: Vec<Named>,
    /// When their unused link stops working.
    pub link_expires_at: Option<Timestamp>,
    pub created_at: Option<Timestamp>,
}

/// A user with each of their ways in.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub user: UserView,
    pub passkeys: Vec<PasskeyView>,
    /// The OpenID provider at which they have an identity.
    pub issuer: Option<String>,
    pub sessions: Vec<SessionView>,
    pub tokens: Vec<TokenView>,
    pub preferences: Preferences,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PasskeyView {
    pub id: String,
    pub label: String,
    pub created_at: Timestamp,
    pub last_used_at: Option<Timestamp>,
    /// It is their last way in, so it cannot be removed.
    pub is_last: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionView {
    pub id: String,
    pub device: String,
    pub created_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub expires_at: Timestamp,
    /// The request came with it.
    pub is_current: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenView {
    pub id: String,
    pub label: String,
    pub expires_at: Timestamp,
}

/// A link or an API token, at the one time that it can be read.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Issued {
    #[serde(rename = "userID")]
    pub user_id: String,
    pub secret: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupView {
    pub id: String,
    #[serde(flatten)]
    pub terms: GroupTerms,
    /// Identifies the fields that can be edited.
    pub revision: String,
    pub members: Vec<Named>,
    pub roles: Vec<Named>,
    pub category: Option<Named>,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

/// Whether a role has any effect now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RoleStanding {
    InForce,
    NotYet,
    Expired,
    Deprecated,
    Deleted,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoleView {
    pub id: String,
    #[serde(flatten)]
    pub terms: RoleTerms,
    /// Identifies the fields that can be edited.
    pub revision: String,
    /// Counts the edits.
    pub version: i64,
    #[serde(rename = "type")]
    pub origin: RoleOrigin,
    pub standing: RoleStanding,
    pub category: Option<Named>,
    /// Those who have it directly.
    pub users: Vec<Named>,
    pub groups: Vec<Named>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CategoryView {
    pub id: String,
    #[serde(flatten)]
    pub terms: CategoryTerms,
    /// How many roles or groups it tags.
    pub uses: usize,
}
