//! Who is acting, and what they may do.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::resources::{Area, Grant, Level, RoleOrigin, RoleSpec, RoleState};

/// Who did something, and how sure Holdfast is of that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "camelCase")]
pub enum Actor {
    /// Signed in to Holdfast.
    User(String),
    /// Authenticated by the API server, as the witness saw.
    Kubernetes(String),
    /// Only the program is known, by the name that it gave itself.
    FieldManager(String),
    /// The clock or a reconciler.
    Holdfast,
    Unknown,
}

impl Actor {
    /// Whether it is an authenticated identity.
    pub fn is_known(&self) -> bool {
        matches!(self, Self::User(_) | Self::Kubernetes(_))
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(name) | Self::Kubernetes(name) => f.write_str(name),
            Self::FieldManager(name) => write!(f, "{name} (field manager)"),
            Self::Holdfast => f.write_str("Holdfast"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

/// An authenticated user. Every service method takes one and checks it.
#[derive(Clone, Debug)]
pub struct Caller {
    pub user_id: String,
    pub username: String,
    /// The name under which their kubectl requests arrive.
    pub kubernetes_username: String,
    pub rights: Rights,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this needs {level} access to {area}")]
pub struct Denied {
    pub area: Area,
    pub level: Level,
}

impl Caller {
    pub fn require(&self, area: Area, level: Level) -> Result<(), Denied> {
        if self.rights.0.get(&area).is_some_and(|held| *held >= level) { Ok(()) } else { Err(Denied { area, level }) }
    }

    pub fn actor(&self) -> Actor {
        Actor::User(self.username.clone())
    }

    /// Whether `actor` is this person, in Holdfast or through kubectl.
    pub fn is(&self, actor: &Actor) -> bool {
        match actor {
            Actor::User(name) => *name == self.username,
            Actor::Kubernetes(name) => {
                name.eq_ignore_ascii_case(&self.kubernetes_username) || name.eq_ignore_ascii_case(&self.username)
            }
            Actor::FieldManager(_) | Actor::Holdfast | Actor::Unknown => false,
        }
    }
}

/// The highest level held in each area.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rights(BTreeMap<Area, Level>);

impl Rights {
    pub fn of<'a>(roles: impl IntoIterator<Item = &'a RoleSpec>, now: Timestamp) -> Self {
        let grants: Vec<&Grant> = roles
            .into_iter()
            .filter(|role| is_in_force(role, now))
            .flat_map(|role| &role.scopes_and_permissions)
            .collect();
        // Narrowed grants fail closed: a namespace limit gives nothing, and a deny rule closes its whole area.
        let denied = |area| grants.iter().any(|grant| grant.scope == area && !grant.rules.is_empty());
        let mut levels = BTreeMap::new();
        for grant in grants.iter().filter(|grant| grant.namespaces.is_empty() && !denied(grant.scope)) {
            let level = levels.entry(grant.scope).or_insert(grant.level);
            *level = grant.level.max(*level);
        }
        Self(levels)
    }
}

fn is_in_force(role: &RoleSpec, now: Timestamp) -> bool {
    role.status == RoleState::Active
        && role.validity.is_none_or(|validity| {
            validity.start_at.is_none_or(|start| start <= now) && validity.end_at.is_none_or(|end| now < end)
        })
}

/// The role that holds `level` in every area.
pub fn built_in_role(level: Level) -> RoleSpec {
    let (id, description) = match level {
        Level::ReadOnly => ("read-only", "Sees everything and changes nothing."),
        Level::Contributor => ("contributor", "Also writes plans."),
        Level::Owner => ("owner", "Also approves, lifts and makes exemptions from plans."),
        Level::Admin => ("admin", "Also changes settings and access."),
    };
    let grant = |&scope| Grant { scope, level, rules: Vec::new(), namespaces: Vec::new() };
    RoleSpec {
        id: id.to_owned(),
        name: level.to_string(),
        description: description.to_owned(),
        version: 1,
        origin: RoleOrigin::BuiltIn,
        priority: level as i32,
        scopes_and_permissions: Area::VARIANTS.iter().map(grant).collect(),
        protection: true,
        ..RoleSpec::default()
    }
}
