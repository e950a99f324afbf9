//! Changes of roles, found by comparison, so that it does not matter how or when they were made.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Audience, Notification};
use crate::{
    access::{Directory, RoleStanding},
    names::fingerprint,
    plans::listed,
    resources::{NotificationKind, RoleSpec, UserSpec},
};

const NAMES_SHOWN: usize = 3;

/// Who holds which roles that are in force, directly or through a group, and what each grants. Both are by ID.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Holdings {
    users: BTreeMap<String, Holder>,
    roles: BTreeMap<String, Held>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Holder {
    name: String,
    roles: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Held {
    name: String,
    /// A digest.
    rights: String,
}

impl Holdings {
    pub fn of(directory: &Directory, now: Timestamp) -> Self {
        let held = |(id, role): (&String, &RoleSpec)| {
            (id.clone(), Held { name: role.name.clone(), rights: fingerprint(&role.scopes_and_permissions) })
        };
        let in_force = directory.roles.iter().filter(|(_, role)| role.standing(now) == RoleStanding::InForce);
        let roles: BTreeMap<String, Held> = in_force.map(held).collect();
        let holder = |(id, user): (&String, &UserSpec)| {
            let own = directory.assigned_to(id).into_keys().filter(|role| roles.contains_key(*role));
            (id.clone(), Holder { name: user.username.clone(), roles: own.map(String::from).collect() })
        };
        Self { users: directory.users.iter().map(holder).collect(), roles }
    }

    /// People to whom the same happened share a notification.
    pub fn changes_since(&self, before: &Self, now: Timestamp) -> Vec<Notification> {
        let mut alike = BTreeMap::<String, BTreeMap<&String, &String>>::new();
        for (id, holder) in before.users.iter().chain(&self.users) {
            let detail = self.difference(before, id);
            if !detail.is_empty() {
                alike.entry(detail).or_default().insert(id, &holder.name);
            }
        }
        let notification = |(detail, people): (String, BTreeMap<&String, &String>)| {
            let audience = Audience { participants: people.keys().copied().cloned().collect(), ..Audience::default() };
            let more = people.len().saturating_sub(NAMES_SHOWN);
            let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
            Notification {
                title: format!("The roles of {}{rest} changed", listed(people.values().take(NAMES_SHOWN))),
                path: "/access".to_owned(),
                detail: detail.clone(),
                ..Notification::about(NotificationKind::RolesChanged, &(&detail, &people), now, audience)
            }
        };
        alike.into_iter().map(notification).collect()
    }

    fn difference(&self, before: &Self, user_id: &str) -> String {
        let none = BTreeSet::new();
        let [had, has] = [before, self].map(|side| side.users.get(user_id).map_or(&none, |holder| &holder.roles));
        let is_redefined = |id: &&String| {
            self.roles.get(*id).map(|role| &role.rights) != before.roles.get(*id).map(|role| &role.rights)
        };
        let parts = [
            ("Gained", self.names(has.difference(had))),
            ("Lost", before.names(had.difference(has))),
            ("The rights changed in", self.names(has.intersection(had).filter(is_redefined))),
        ];
        let mut said =
            parts.iter().filter(|(_, names)| !names.is_empty()).map(|(verb, names)| format!("{verb} {names}."));
        said.join(" ")
    }

    fn names<'a>(&self, role_ids: impl Iterator<Item = &'a String>) -> String {
        listed(role_ids.filter_map(|id| self.roles.get(id)).map(|role| &role.name))
    }
}
