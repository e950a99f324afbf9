//! Changes of roles, found by comparison, so that it does not matter how or when they were made.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use super::{Audience, Notification};
use crate::{
    access::RoleStanding,
    names::fingerprint,
    plans::listed,
    resources::{Group, NotificationKind, Role, User},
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
    pub fn of(users: &[Arc<User>], groups: &[Arc<Group>], roles: &[Arc<Role>], now: Timestamp) -> Self {
        let held = |role: &Arc<Role>| {
            let rights = fingerprint(&role.spec.scopes_and_permissions);
            (role.name_any(), Held { name: role.spec.name.clone(), rights })
        };
        let roles: BTreeMap<String, Held> =
            roles.iter().filter(|role| role.spec.standing(now) == RoleStanding::InForce).map(held).collect();
        let holder = |user: &Arc<User>| {
            let id = user.name_any();
            let own_groups = groups.iter().filter(|group| group.spec.member_ids.contains(&id));
            let all = own_groups.flat_map(|group| &group.spec.assigned_roles).chain(&user.spec.assigned_roles);
            let roles = all.filter(|role| roles.contains_key(*role)).cloned().collect();
            (id, Holder { name: user.spec.username.clone(), roles })
        };
        Self { users: users.iter().map(holder).collect(), roles }
    }

    /// When time alone will next begin or end a role.
    pub fn next_change(roles: &[Arc<Role>], now: Timestamp) -> Option<Timestamp> {
        let edges = roles.iter().filter_map(|role| role.spec.validity).flat_map(|it| [it.start_at, it.end_at]);
        edges.flatten().filter(|edge| *edge > now).min()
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
        let said = parts.iter().filter(|(_, names)| !names.is_empty()).map(|(verb, names)| format!("{verb} {names}."));
        said.collect::<Vec<_>>().join(" ")
    }

    fn names<'a>(&self, role_ids: impl Iterator<Item = &'a String>) -> String {
        listed(role_ids.filter_map(|id| self.roles.get(id)).map(|role| &role.name))
    }
}
