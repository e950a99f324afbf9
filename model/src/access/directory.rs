//! Everyone who may use Holdfast, and the roles that they hold.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Caller, Named, Rights, UserState};
use crate::resources::{GroupSpec, IdentityProvider, RoleSpec, UserSpec};

/// Each by its ID.
#[derive(Clone, Debug, Default)]
pub struct Directory {
    pub users: BTreeMap<String, UserSpec>,
    pub groups: BTreeMap<String, GroupSpec>,
    pub roles: BTreeMap<String, RoleSpec>,
    /// The IDs of the users who have a passkey.
    pub passkey_holders: BTreeSet<String>,
    /// The OpenID provider that people can sign in with.
    pub issuer: Option<String>,
}

/// Roles by their IDs.
pub type Roles<'a> = BTreeMap<&'a str, &'a RoleSpec>;

impl Directory {
    pub fn groups_of(&self, user_id: &str) -> impl Iterator<Item = (&String, &GroupSpec)> {
        self.groups.iter().filter(move |(_, group)| group.member_ids.iter().any(|member| member == user_id))
    }

    /// An ID that names no role stands for nothing.
    pub fn roles_named<'a>(&'a self, ids: impl IntoIterator<Item = &'a String>) -> Roles<'a> {
        ids.into_iter().filter_map(|id| Some((id.as_str(), self.roles.get(id)?))).collect()
    }

    /// Directly and through groups, even while the user is suspended.
    pub fn assigned_to(&self, user_id: &str) -> Roles<'_> {
        let Some(user) = self.users.get(user_id) else { return Roles::new() };
        let through_groups = self.groups_of(user_id).flat_map(|(_, group)| &group.assigned_roles);
        self.roles_named(user.assigned_roles.iter().chain(through_groups))
    }

    pub fn held_by(&self, user_id: &str) -> Roles<'_> {
        if self.users.get(user_id).is_some_and(|user| user.suspended) {
            Roles::new()
        } else {
            self.assigned_to(user_id)
        }
    }

    pub fn rights_of(&self, user_id: &str, at: Timestamp) -> Rights {
        Rights::of(self.held_by(user_id).into_values(), at)
    }

    /// With the rights that the user has at this moment. A suspended user is nobody.
    pub fn caller(&self, user_id: &str, now: Timestamp) -> Option<Caller> {
        let user = self.users.get(user_id).filter(|user| !user.suspended)?;
        let by_default = if user.email.is_empty() { &user.username } else { &user.email };
        Some(Caller {
            user_id: user_id.to_owned(),
            username: user.username.clone(),
            kubernetes_username: user.kubernetes_username.as_ref().unwrap_or(by_default).clone(),
            rights: self.rights_of(user_id, now),
            proof: None,
        })
    }

    /// The users and the groups to whom the role is assigned directly.
    pub fn holders_of(&self, role_id: &String) -> (Vec<Named>, Vec<Named>) {
        let users = self.users.iter().filter(|(_, user)| user.assigned_roles.contains(role_id));
        let groups = self.groups.iter().filter(|(_, group)| group.assigned_roles.contains(role_id));
        (
            users.map(|(id, user)| Named::new(id, &user.username)).collect(),
            groups.map(|(id, group)| Named::new(id, &group.name)).collect(),
        )
    }

    /// When time alone will next begin or end a role.
    pub fn next_turning_point(&self, now: Timestamp) -> Option<Timestamp> {
        turning_points(self.roles.values(), now).into_iter().find(|at| *at > now)
    }

    pub fn state_of(&self, id: &str, user: &UserSpec) -> UserState {
        let has_entered =
            self.passkey_holders.contains(id) || user.identity.subject.is_some() || !user.api_tokens.is_empty();
        match user {
            UserSpec { suspended: true, .. } => UserState::Suspended,
            UserSpec { enrollment: Some(_), .. } if !has_entered => UserState::Invited,
            _ => UserState::Active,
        }
    }

    /// Whether they can sign in with the OpenID provider as it is set up now.
    pub fn has_usable_identity(&self, user: &UserSpec) -> bool {
        user.identity.subject.is_some() && user.identity.issuer.is_some() && user.identity.issuer == self.issuer
    }

    /// The people who hold every right, with no end in sight.
    pub fn admins(&self, now: Timestamp) -> impl Iterator<Item = (&String, &UserSpec)> {
        self.users.iter().filter(move |(id, user)| {
            let roles = self.held_by(id);
            user.identity.provider != IdentityProvider::ServiceAccount
                && turning_points(roles.values().copied(), now)
                    .into_iter()
                    .all(|at| Rights::of(roles.values().copied(), at).is_total())
        })
    }
}

/// Now, and each later time at which one of the roles starts or ends.
pub(super) fn turning_points<'a>(roles: impl Iterator<Item = &'a RoleSpec>, now: Timestamp) -> BTreeSet<Timestamp> {
    let edges = roles.filter_map(|role| role.validity).flat_map(|validity| [validity.start_at, validity.end_at]);
    edges.flatten().filter(|edge| *edge > now).chain([now]).collect()
}
