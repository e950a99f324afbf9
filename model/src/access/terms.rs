//! What people set on users, groups, roles and categories, and how it is checked.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    FieldError,
    names::is_dns_label,
    outbound::pasted,
    resources::{CategoryTarget, Grant, GroupSpec, RoleSpec, RoleState, UserSpec, Validity},
};

const MAX_NAME: usize = 100;
const MAX_DESCRIPTION: usize = 500;
const MAX_EMAIL: usize = 254;
const MAX_GRANTS: usize = 50;
const MAX_NAMESPACES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct UserTerms {
    /// Or what a service account is for.
    pub fullname: String,
    /// The name under which their kubectl requests arrive, where that is not their email.
    pub kubernetes_username: Option<String>,
    /// Role IDs.
    pub assigned_roles: Vec<String>,
    pub suspended: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupTerms {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// User IDs.
    #[serde(rename = "memberIDs", default)]
    pub member_ids: Vec<String>,
    /// Role IDs.
    #[serde(default)]
    pub assigned_roles: Vec<String>,
    #[serde(rename = "categoryID")]
    pub category_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RoleTerms {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// Orders roles in lists and explanations, highest first. It never beats a deny rule.
    #[serde(default)]
    pub priority: i32,
    #[serde(rename = "categoryID")]
    pub category_id: Option<String>,
    #[serde(default)]
    pub scopes_and_permissions: Vec<Grant>,
    /// Guards the role against deletion.
    #[serde(default)]
    pub protection: bool,
    pub validity: Option<Validity>,
    #[serde(default)]
    pub status: RoleState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CategoryTerms {
    pub name: String,
    /// The domain that it stands for.
    #[serde(default)]
    pub scope: String,
    #[serde(rename = "type")]
    pub tags: CategoryTarget,
}

fn line(field: &str, text: &str, limit: usize) -> Result<String, FieldError> {
    match pasted(text) {
        text if text.chars().count() > limit => Err(FieldError::new(field, format!("at most {limit} characters"))),
        text if text.contains(char::is_control) => Err(FieldError::new(field, "must be one line of text")),
        text => Ok(text.to_owned()),
    }
}

/// One short line that is not empty.
pub fn clean_name(field: &str, text: &str) -> Result<String, FieldError> {
    Some(line(field, text, MAX_NAME)?).filter(|it| !it.is_empty()).ok_or_else(|| FieldError::new(field, "is needed"))
}

pub fn clean_email(field: &str, text: &str) -> Result<String, FieldError> {
    let email = pasted(text).to_lowercase();
    let is_part = |part: &str| {
        !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "@<>,;".contains(c))
    };
    match email.split_once('@') {
        Some((person, domain)) if email.len() <= MAX_EMAIL && is_part(person) && is_part(domain) => Ok(email),
        _ => Err(FieldError::new(field, format!("{email:?} is not an email address"))),
    }
}

/// Sorted, each once, and in lower case, as every ID and namespace is.
pub fn clean_ids(ids: &[String]) -> Vec<String> {
    let ids: BTreeSet<String> = ids.iter().map(|id| pasted(id).to_lowercase()).collect();
    ids.into_iter().filter(|id| !id.is_empty()).collect()
}

pub fn clean_namespaces(field: &str, typed: &[String]) -> Result<Vec<String>, FieldError> {
    let namespaces = clean_ids(typed);
    // To a grant, none would mean all.
    let blank = typed.first().filter(|_| namespaces.is_empty());
    match namespaces.iter().find(|namespace| !is_dns_label(namespace)).or(blank) {
        Some(odd) => Err(FieldError::new(field, format!("{odd:?} is not a namespace name"))),
        None if namespaces.len() > MAX_NAMESPACES => {
            Err(FieldError::new(field, format!("at most {MAX_NAMESPACES} namespaces")))
        }
        None => Ok(namespaces),
    }
}

fn optional(text: Option<&str>) -> Option<&str> {
    text.map(pasted).filter(|text| !text.is_empty())
}

impl UserTerms {
    pub fn of(user: &UserSpec) -> Self {
        let UserSpec { fullname, kubernetes_username, assigned_roles, suspended, .. } = user.clone();
        Self { fullname, kubernetes_username, assigned_roles, suspended }
    }

    pub fn apply(&self, user: &mut UserSpec) -> Result<(), FieldError> {
        let kubernetes_username = optional(self.kubernetes_username.as_deref());
        user.kubernetes_username =
            kubernetes_username.map(|it| line("kubernetesUsername", it, MAX_EMAIL)).transpose()?;
        user.fullname = line("fullname", &self.fullname, MAX_NAME)?;
        user.assigned_roles = clean_ids(&self.assigned_roles);
        user.suspended = self.suspended;
        Ok(())
    }
}

impl GroupTerms {
    pub fn of(group: &GroupSpec) -> Self {
        let GroupSpec { name, description, member_ids, assigned_roles, category_id, .. } = group.clone();
        Self { name, description, member_ids, assigned_roles, category_id }
    }

    pub fn apply(&self, group: &mut GroupSpec) -> Result<(), FieldError> {
        group.name = clean_name("name", &self.name)?;
        group.description = line("description", &self.description, MAX_DESCRIPTION)?;
        group.member_ids = clean_ids(&self.member_ids);
        group.assigned_roles = clean_ids(&self.assigned_roles);
        group.category_id = optional(self.category_id.as_deref()).map(String::from);
        Ok(())
    }
}

impl RoleTerms {
    pub fn of(role: &RoleSpec) -> Self {
        let RoleSpec { name, description, priority, category_id, scopes_and_permissions, .. } = role.clone();
        let RoleSpec { protection, validity, status, .. } = *role;
        Self { name, description, priority, category_id, scopes_and_permissions, protection, validity, status }
    }

    pub fn apply(&self, role: &mut RoleSpec) -> Result<(), FieldError> {
        if self.scopes_and_permissions.len() > MAX_GRANTS {
            return Err(FieldError::new("scopesAndPermissions", format!("at most {MAX_GRANTS} grants")));
        }
        if self.validity.and_then(|it| it.start_at.zip(it.end_at)).is_some_and(|(start, end)| end <= start) {
            return Err(FieldError::new("validity.endAt", "must be after the start"));
        }
        role.name = clean_name("name", &self.name)?;
        role.description = line("description", &self.description, MAX_DESCRIPTION)?;
        let grants = self.scopes_and_permissions.iter().enumerate();
        role.scopes_and_permissions =
            grants.map(|(position, it)| clean_grant(position, it)).collect::<Result<_, _>>()?;
        role.category_id = optional(self.category_id.as_deref()).map(String::from);
        role.validity = self.validity.filter(|validity| validity.start_at.or(validity.end_at).is_some());
        (role.priority, role.protection, role.status) = (self.priority, self.protection, self.status);
        Ok(())
    }
}

fn clean_grant(position: usize, grant: &Grant) -> Result<Grant, FieldError> {
    let field = |name| format!("scopesAndPermissions[{position}].{name}");
    let namespaces = clean_namespaces(&field("namespaces"), &grant.namespaces)?;
    if !namespaces.is_empty() && !grant.scope.is_namespaced() {
        let message = format!("access to {} cannot be limited to namespaces", grant.scope);
        return Err(FieldError::new(field("namespaces"), message));
    }
    if let Some(odd) = grant.rules.iter().find(|rule| rule.area() != grant.scope) {
        return Err(FieldError::new(field("rules"), format!("{odd} belongs in a grant on {}", odd.area())));
    }
    let rules = Vec::from_iter(BTreeSet::from_iter(grant.rules.iter().copied()));
    Ok(Grant { namespaces, rules, ..*grant })
}

impl CategoryTerms {
    pub fn clean(&self) -> Result<Self, FieldError> {
        Ok(Self { name: clean_name("name", &self.name)?, scope: line("scope", &self.scope, MAX_NAME)?, ..*self })
    }
}
