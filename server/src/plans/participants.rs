//! The users and groups that plans name.

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    resources::Terms,
    views::Participant,
};
use kube::ResourceExt;

use crate::{Holdfast, Result};

impl Holdfast {
    pub(super) fn check_participants(&self, terms: &Terms, previous: Option<&Terms>) -> Result<(), FieldError> {
        let is_known = |id: &String| {
            self.exporter.users.get(id).is_some()
                || self.exporter.groups.get(id).is_some()
                || previous.is_some_and(|previous| previous.participant_ids.contains(id))
        };
        match terms.participant_ids.iter().find(|id| !is_known(id)) {
            Some(id) => Err(FieldError::new("participantsIDs", format!("there is no user or group {id:?}"))),
            None => Ok(()),
        }
    }

    /// Whom a plan can name. Someone who can neither write plans nor see users gets those whom their plans name.
    pub fn participants(&self, caller: &Caller) -> Result<Vec<Participant>> {
        caller.reach(Action::ViewPlans)?;
        let users = self
            .exporter
            .users
            .list()
            .into_iter()
            .map(|user| Participant { id: user.name_any(), label: user.spec.username.clone() });
        let groups = self
            .exporter
            .groups
            .list()
            .into_iter()
            .map(|group| Participant { id: group.name_any(), label: format!("{} (group)", group.spec.name) });
        let mut all: Vec<Participant> = users.chain(groups).collect();
        if caller.reach(Action::WritePlans).is_err() && caller.require(Action::ViewUsers).is_err() {
            let plans = self.sorted_plans(caller, |_| true)?;
            all.retain(|one| plans.iter().any(|plan| plan.spec.terms.participant_ids.contains(&one.id)));
        }
        all.sort_by(|one, other| one.label.cmp(&other.label));
        Ok(all)
    }
}
