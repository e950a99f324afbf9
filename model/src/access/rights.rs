//! What a set of roles adds up to.

use std::collections::BTreeMap;

use jiff::Timestamp;
use strum::VariantArray;

use super::{Action, Reach, RoleStanding};
use crate::resources::{Area, Grant, Level, RoleOrigin, RoleSpec, RoleState};

/// Where each action is allowed, and where a rule denies it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rights {
    allowed: BTreeMap<Action, Reach>,
    denied: BTreeMap<Action, Reach>,
}

static NOWHERE: Reach = Reach::NOWHERE;

fn widen(reaches: &mut BTreeMap<Action, Reach>, action: Action, more: &Reach) {
    let reach = reaches.entry(action).or_insert(Reach::NOWHERE);
    *reach = reach.union(more);
}

impl Rights {
    /// The union of the roles that are in force, less what any of them denies.
    pub fn of<'a>(roles: impl IntoIterator<Item = &'a RoleSpec>, now: Timestamp) -> Self {
        let mut rights = Self::default();
        for grant in roles
            .into_iter()
            .filter(|role| role.standing(now) == RoleStanding::InForce)
            .flat_map(|it| &it.scopes_and_permissions)
        {
            let reach = Reach::of(&grant.namespaces);
            grant.actions().for_each(|action| widen(&mut rights.allowed, action, &reach));
            grant.rules.iter().for_each(|&action| widen(&mut rights.denied, action, &reach));
        }
        for (action, denied) in &rights.denied {
            rights.allowed.entry(*action).and_modify(|allowed| *allowed = allowed.without(denied));
        }
        // Part of a right over something that has no namespace is none.
        rights.allowed.retain(
            |action, reach| {
                if action.area().is_namespaced() { !reach.is_nowhere() } else { reach.is_everywhere() }
            },
        );
        rights
    }

    pub fn reach(&self, action: Action) -> &Reach {
        self.allowed.get(&action).unwrap_or(&NOWHERE)
    }

    pub fn denied(&self, action: Action) -> &Reach {
        self.denied.get(&action).unwrap_or(&NOWHERE)
    }

    pub fn is_total(&self) -> bool {
        Action::VARIANTS.iter().all(|&action| self.reach(action).is_everywhere())
    }

    /// What these rights allow and `other` does not.
    pub fn beyond(&self, other: &Self) -> Self {
        let more = self.allowed.iter().map(|(&action, reach)| (action, reach.without(other.reach(action))));
        Self { allowed: more.filter(|(_, reach)| !reach.is_nowhere()).collect(), denied: BTreeMap::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Action, &Reach)> {
        self.allowed.iter().map(|(action, reach)| (*action, reach))
    }
}

impl Grant {
    /// What its level includes, before any deny rule.
    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.scope.actions().filter(|action| Some(action.level()) <= self.level)
    }
}

impl RoleSpec {
    pub fn standing(&self, now: Timestamp) -> RoleStanding {
        let (start, end) = self.validity.map(|validity| (validity.start_at, validity.end_at)).unwrap_or_default();
        match self.status {
            RoleState::Deleted => RoleStanding::Deleted,
            RoleState::Deprecated => RoleStanding::Deprecated,
            RoleState::Active if end.is_some_and(|end| end <= now) => RoleStanding::Expired,
            RoleState::Active if start.is_some_and(|start| now < start) => RoleStanding::NotYet,
            RoleState::Active => RoleStanding::InForce,
        }
    }
}

/// The role that holds `level` in every area.
pub fn built_in_role(level: Level) -> RoleSpec {
    let (id, description) = match level {
        Level::ReadOnly => ("read-only", "Sees everything and changes nothing."),
        Level::Contributor => ("contributor", "Writes plans and rolls back."),
        Level::Owner => ("owner", "Writes, approves and lifts plans, exempts people, and rolls back."),
        Level::Admin => ("admin", "Does everything, settings and access included."),
    };
    let grant = |&scope| Grant { scope, level: Some(level), rules: Vec::new(), namespaces: Vec::new() };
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
