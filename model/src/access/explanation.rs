//! Why a person can, or cannot, do something.

use std::cmp::Reverse;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::{Action, Directory, Named, Reach, RoleStanding};
use crate::resources::RoleSpec;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Verdict {
    pub action: Action,
    /// Where they may do it now.
    pub reach: Reach,
    /// Deny rules first, then by the priority of the role.
    pub reasons: Vec<Reason>,
}

/// One grant that bears on an action.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Reason {
    pub role: Named,
    /// The group that gives them the role, unless they have it directly.
    pub group: Option<Named>,
    pub effect: Effect,
    pub reach: Reach,
    /// Only a role that is in force has its effect.
    pub standing: RoleStanding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Denies,
    Allows,
}

impl Directory {
    pub fn explain(&self, user_id: &str, now: Timestamp) -> Vec<Verdict> {
        let direct = self.users.get(user_id).into_iter().flat_map(|user| &user.assigned_roles).map(|id| (id, None));
        let through_groups = self.groups_of(user_id).flat_map(|(group_id, group)| {
            group.assigned_roles.iter().map(|id| (id, Some(Named::new(group_id, &group.name))))
        });
        let mut held: Vec<(&String, &RoleSpec, Option<Named>)> =
            direct.chain(through_groups).filter_map(|(id, group)| Some((id, self.roles.get(id)?, group))).collect();
        held.sort_by_key(|(id, role, _)| (Reverse(role.priority), *id));
        let rights = self.rights_of(user_id, now);
        let verdict = |&action: &Action| {
            let mut reasons = Vec::new();
            for (id, role, group) in &held {
                for grant in &role.scopes_and_permissions {
                    let effect = match grant.rules.contains(&action) {
                        true => Effect::Denies,
                        false if grant.actions().any(|own| own == action) => Effect::Allows,
                        false => continue,
                    };
                    let (reach, standing) = (Reach::of(&grant.namespaces), role.standing(now));
                    reasons.push(Reason {
                        role: Named::new(id, &role.name),
                        group: group.clone(),
                        effect,
                        reach,
                        standing,
                    });
                }
            }
            reasons.sort_by_key(|reason| reason.effect);
            Verdict { action, reach: rights.reach(action).clone(), reasons }
        };
        Action::VARIANTS.iter().map(verdict).collect()
    }
}
