//! Users, groups, roles and categories. Every change to them goes through a [`Turn`].

mod accounts;
mod categories;
mod directory;
mod groups;
mod listed;
mod mirrors;
mod roles;
mod tokens;
mod turn;
mod users;

pub use directory::{LatestDirectory, usable_issuer};
use holdfast_model::{
    FieldError,
    access::{Directory, Named},
    names::fingerprint,
    resources::RoleState,
};
pub use listed::Listed;
pub use mirrors::{ensure_built_in_roles, keep};
use serde::Serialize;
pub use tokens::new_token;
pub use turn::Turn;
pub use users::{new_link, new_user};

use crate::{Error, Result};

/// `/access/roles/new` is a page.
fn is_no_page(id: &str) -> bool {
    id != "new"
}

fn check_revision(seen: Option<&str>, terms: &impl Serialize) -> Result<()> {
    if seen.is_some_and(|seen| seen != fingerprint(terms)) { Err(Error::Outdated) } else { Ok(()) }
}

fn check_name_is_free<'a>(name: &str, mut others: impl Iterator<Item = &'a String>) -> Result<(), FieldError> {
    match others.any(|other| other.to_lowercase() == name.to_lowercase()) {
        true => Err(FieldError::new("name", format!("{name:?} is taken"))),
        false => Ok(()),
    }
}

/// Those that were assigned before may stay, whatever has become of them.
fn check_assignable(directory: &Directory, before: &[String], after: &[String]) -> Result<(), FieldError> {
    let refuse = |message| Err(FieldError::new("assignedRoles", message));
    after.iter().filter(|id| !before.contains(id)).try_for_each(|id| match directory.roles.get(id) {
        None => refuse(format!("there is no role {id:?}")),
        Some(role) if role.status != RoleState::Active => refuse(format!("the role {id} is {}", role.status)),
        Some(_) => Ok(()),
    })
}

fn named_roles(directory: &Directory, ids: &[String]) -> Vec<Named> {
    let roles = directory.roles_named(ids).into_iter().filter(|(_, role)| role.status != RoleState::Deleted);
    roles.map(|(id, role)| Named::new(id, &role.name)).collect()
}
