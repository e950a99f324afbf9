//! Nobody grants or removes more than they hold, and the last Admin stays.
//!
//! A change is judged by what it does to the directory, so every way of making it meets the same rules. Time counts
//! too: rights that run out on Friday cannot hand out any that last until Monday.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{
    Action, Directory, Rights,
    directory::{Roles, turning_points},
};
use crate::resources::{RoleSpec, RoleState, UserSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Overreach {
    #[error("that would give someone the right to {} where you do not have it", .0.phrase())]
    Grants(Action),
    #[error("that would give someone the right to {} for longer than you have it", .0.phrase())]
    Outlasts(Action),
    #[error("that concerns the right to {}, which you do not have to the same extent", .0.phrase())]
    Removes(Action),
    #[error("that would leave no Admin; first make someone else one, with no end date, and have them sign in")]
    LastAdmin,
}

/// What one person may hand out and take away.
pub struct Guard<'a> {
    before: &'a Directory,
    own: Roles<'a>,
    now: Timestamp,
}

impl<'a> Guard<'a> {
    pub fn new(before: &'a Directory, caller_id: &str, now: Timestamp) -> Self {
        Self { before, own: before.held_by(caller_id), now }
    }

    pub fn check(&self, after: &Directory) -> Result<(), Overreach> {
        let before = self.before;
        for id in keys(&before.roles, &after.roles) {
            let [old, new] = [before, after].map(|directory| directory.roles.get(id));
            if old != new {
                self.check_roles_alone(old, new)?;
            }
        }
        for id in keys(&before.groups, &after.groups) {
            let groups = [before, after].map(|directory| (directory, directory.groups.get(id)));
            let [old, new] =
                groups.map(|(all, group)| all.roles_named(group.into_iter().flat_map(|it| &it.assigned_roles)));
            let [was_in, is_in] =
                groups.map(|(_, group)| BTreeSet::from_iter(group.into_iter().flat_map(|it| &it.member_ids)));
            self.check_assignment(&old, &new)?;
            if !is_in.is_subset(&was_in) {
                self.check_assignment(&Roles::new(), &new)?;
            }
            if !was_in.is_subset(&is_in) {
                self.check_assignment(&old, &Roles::new())?;
            }
        }
        for id in keys(&before.users, &after.users) {
            let [old, new] = [before, after]
                .map(|it| it.roles_named(it.users.get(id).into_iter().flat_map(|user| &user.assigned_roles)));
            self.check_assignment(&old, &new)?;
            let [old, new] = [before, after].map(|directory| Vec::from_iter(directory.assigned_to(id).into_values()));
            if old != new {
                self.check_shift(&old, &new)?;
            }
            match (before.users.get(id), after.users.get(id)) {
                (Some(old), Some(new)) if opens_a_way_in(old, new) => self.check_entering_as(id)?,
                (Some(old), new) if Some(old) != new => self.check_acting_on(id)?,
                _ => {}
            }
        }
        self.check_an_admin_stays(after)
    }

    /// For whatever takes something from a user, such as a session.
    pub fn check_acting_on(&self, user_id: &str) -> Result<(), Overreach> {
        self.check_shift(&self.assigned_to(user_id), &[])
    }

    /// Whoever holds a user's link or token has that user's rights.
    fn check_entering_as(&self, user_id: &str) -> Result<(), Overreach> {
        self.check_shift(&[], &self.assigned_to(user_id))
    }

    pub fn check_granting(&self, role: &RoleSpec) -> Result<(), Overreach> {
        self.check_roles_alone(None, Some(role))
    }

    fn assigned_to(&self, user_id: &str) -> Vec<&RoleSpec> {
        self.before.assigned_to(user_id).into_values().collect()
    }

    /// Each role that comes or goes counts by itself too, as another role may hide its effect for now.
    fn check_assignment(&self, old: &Roles, new: &Roles) -> Result<(), Overreach> {
        let mut moved = keys(old, new).into_iter().filter(|id| old.contains_key(*id) != new.contains_key(*id));
        moved.try_for_each(|id| self.check_roles_alone(old.get(id).copied(), new.get(id).copied()))
    }

    fn check_roles_alone(&self, old: Option<&RoleSpec>, new: Option<&RoleSpec>) -> Result<(), Overreach> {
        let [woken_old, woken_new] = [old, new].map(|role| role.map(|role| woken(role, self.now)));
        self.check_shift(&Vec::from_iter(&woken_old), &Vec::from_iter(&woken_new))?;
        self.check_shift(old.as_slice(), new.as_slice())
    }

    fn check_shift(&self, old: &[&RoleSpec], new: &[&RoleSpec]) -> Result<(), Overreach> {
        let own = |at| Rights::of(self.own.values().copied(), at);
        let first = |rights: Rights| rights.iter().next().map(|(action, _)| action);
        let own_now = own(self.now);
        for at in turning_points(self.own.values().chain(old).chain(new).copied(), self.now) {
            let [old, new] = [old, new].map(|roles| Rights::of(roles.iter().copied(), at));
            let (gained, lost) = (new.beyond(&old).beyond(&own(at)), old.beyond(&new).beyond(&own(at)));
            let refusal = first(gained.beyond(&own_now))
                .map(Overreach::Grants)
                .or(first(gained).map(Overreach::Outlasts))
                .or(first(lost.beyond(&own_now)).map(Overreach::Removes));
            refusal.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// An Admin who has no way in, such as one who is only invited, replaces no other.
    fn check_an_admin_stays(&self, after: &Directory) -> Result<(), Overreach> {
        let best = |directory: &Directory| {
            let can_enter = |(id, user): (&String, &UserSpec)| {
                directory.passkey_holders.contains(id)
                    || directory.has_usable_identity(user)
                    || user.api_tokens.iter().any(|token| token.expires_at > self.now)
            };
            directory.admins(self.now).map(can_enter).max()
        };
        if best(after) < best(self.before) { Err(Overreach::LastAdmin) } else { Ok(()) }
    }
}

fn keys<'a, K: Ord, V>(one: &'a BTreeMap<K, V>, other: &'a BTreeMap<K, V>) -> BTreeSet<&'a K> {
    one.keys().chain(other.keys()).collect()
}

fn opens_a_way_in(old: &UserSpec, new: &UserSpec) -> bool {
    (old.suspended && !new.suspended)
        || old.kubernetes_username != new.kubernetes_username
        || (new.enrollment.is_some() && new.enrollment != old.enrollment)
        || new.api_tokens.iter().any(|token| !old.api_tokens.contains(token))
}

/// What a role that grants nothing at present would grant if someone switched it on again.
fn woken(role: &RoleSpec, now: Timestamp) -> RoleSpec {
    let validity = role.validity.filter(|validity| validity.end_at.is_none_or(|end| now < end));
    RoleSpec { status: RoleState::Active, validity, ..role.clone() }
}
