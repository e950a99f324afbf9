//! Who may do what to a plan, and when.

use std::collections::BTreeSet;

use super::Coverage;
use crate::{
    access::{Action, Caller, Denied},
    ledger::Journal,
    resources::{Phase, ProtectionPlan, Terms},
    views::PlanAction,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error("only a draft or a canceled plan can be activated")]
    NotHeld,
    #[error("its window is over; edit it to set a new one")]
    WindowOver,
    #[error("the plan is not waiting for approval")]
    NothingToApprove,
    #[error("whoever asked for a plan or last edited it cannot decide on its approval")]
    OwnRequest,
    #[error("Holdfast did not see who wrote these terms; someone has to open Edit and save them first")]
    UnknownAuthor,
    #[error("the plan has ended")]
    Ended,
    #[error("the plan is not in force")]
    NotInForce,
}

impl PlanAction {
    /// It takes one of these. Which one depends on the plan's phase.
    pub fn rights(self) -> &'static [Action] {
        match self {
            Self::Activate | Self::Duplicate => &[Action::WritePlans],
            Self::Edit | Self::Cancel | Self::Delete => &[Action::ChangeRunningPlans, Action::WritePlans],
            Self::Approve | Self::Reject => &[Action::ApprovePlans],
            Self::Exempt => &[Action::GrantExemptions],
            Self::BreakGlass => &[Action::BreakGlass],
        }
    }
}

impl ProtectionPlan {
    pub fn phase(&self) -> Phase {
        // Only for the moment between a `kubectl apply` and the first look at it.
        self.spec.phase.unwrap_or(Phase::Scheduled)
    }

    pub fn accepted(&self) -> Option<&Terms> {
        self.status.as_ref()?.accepted.as_ref()
    }

    pub fn coverage(&self) -> Option<&Coverage> {
        self.status.as_ref()?.coverage.as_ref()
    }

    pub fn awaits_approval(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.awaiting_approval)
    }

    /// The right that doing this to the plan takes as it stands. Whatever can weaken protection that is, or is going
    /// to be, in force is for an Owner.
    pub fn right_for(&self, action: PlanAction) -> Action {
        match action {
            PlanAction::Edit | PlanAction::Cancel if !matches!(self.phase(), Phase::Active | Phase::Scheduled) => {
                Action::WritePlans
            }
            PlanAction::Delete if self.phase() == Phase::Draft => Action::WritePlans,
            _ => action.rights()[0],
        }
    }

    pub fn permits(
        &self,
        action: PlanAction,
        caller: &Caller,
        namespaces: &BTreeSet<String>,
        journal: &Journal,
    ) -> Result<(), Unavailable> {
        use PlanAction::*;
        caller.require_in(self.right_for(action), namespaces)?;
        let phase = self.phase();
        let ended = matches!(phase, Phase::Terminated | Phase::Canceled);
        match action {
            Activate if phase == Phase::Terminated => Err(Unavailable::WindowOver),
            Activate if !matches!(phase, Phase::Draft | Phase::Canceled) => Err(Unavailable::NotHeld),
            Approve | Reject if !self.awaits_approval() => Err(Unavailable::NothingToApprove),
            Approve | Reject if journal.asker.iter().chain(&journal.editor).any(|actor| caller.is(actor)) => {
                Err(Unavailable::OwnRequest)
            }
            Approve if !journal.knows_editor() => Err(Unavailable::UnknownAuthor),
            Cancel | Exempt if ended => Err(Unavailable::Ended),
            BreakGlass if phase != Phase::Active => Err(Unavailable::NotInForce),
            _ => Ok(()),
        }
    }
}
