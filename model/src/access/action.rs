//! Everything that a role can allow or deny.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::resources::{Area, Level};

/// One thing that a person can do in Holdfast.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, Display, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    ViewApplications,
    SyncApplications,
    PinSnapshots,
    RollBack,
    ViewPlans,
    WritePlans,
    ChangeRunningPlans,
    ApprovePlans,
    GrantExemptions,
    BreakGlass,
    OverrideFreezes,
    ViewViolations,
    ReadReports,
    ViewUsers,
    ManageUsers,
    ManageTokens,
    RevokeSessions,
    ViewGroups,
    ManageGroups,
    ViewRoles,
    ManageRoles,
    ManageCategories,
    ViewSettings,
    ChangeSettings,
    ViewTrilio,
    ManageTrilio,
    UninstallTrilio,
    ViewOperators,
    ManageOperators,
    ViewAudit,
    ExportAudit,
}

impl Action {
    pub fn area(self) -> Area {
        self.definition().0
    }

    /// The lowest level that includes it.
    pub fn level(self) -> Level {
        self.definition().1
    }

    /// Completes "may ...".
    pub fn phrase(self) -> &'static str {
        self.definition().2
    }

    fn definition(self) -> (Area, Level, &'static str) {
        use Area::*;
        use Level::*;
        match self {
            Self::ViewApplications => (Applications, ReadOnly, "see applications and their history"),
            Self::SyncApplications => (Applications, Contributor, "force a sync"),
            Self::PinSnapshots => (Applications, Contributor, "pin snapshots"),
            Self::RollBack => (Applications, Contributor, "roll back"),
            Self::ViewPlans => (Plans, ReadOnly, "see plans"),
            Self::WritePlans => (Plans, Contributor, "write and activate plans"),
            Self::ChangeRunningPlans => (Plans, Owner, "edit, cancel or delete a running plan"),
            Self::ApprovePlans => (Plans, Owner, "approve or reject plans"),
            Self::GrantExemptions => (Plans, Owner, "grant and revoke exemptions"),
            Self::BreakGlass => (Plans, Owner, "break glass"),
            Self::OverrideFreezes => (Plans, Owner, "roll back through a freeze"),
            Self::ViewViolations => (Violations, ReadOnly, "see violations"),
            Self::ReadReports => (Violations, ReadOnly, "read reports"),
            Self::ViewUsers => (Users, ReadOnly, "see users"),
            Self::ManageUsers => (Users, Admin, "invite, edit, suspend and delete users"),
            Self::ManageTokens => (Users, Admin, "issue and revoke others' API tokens"),
            Self::RevokeSessions => (Users, Admin, "revoke others' sessions and passkeys"),
            Self::ViewGroups => (Groups, ReadOnly, "see groups"),
            Self::ManageGroups => (Groups, Admin, "change groups"),
            Self::ViewRoles => (Roles, ReadOnly, "see roles and categories"),
            Self::ManageRoles => (Roles, Admin, "change roles"),
            Self::ManageCategories => (Roles, Admin, "change categories"),
            Self::ViewSettings => (Settings, ReadOnly, "see the settings"),
            Self::ChangeSettings => (Settings, Admin, "change the settings"),
            Self::ViewTrilio => (Trilio, ReadOnly, "see Trilio instances"),
            Self::ManageTrilio => (Trilio, Admin, "install and edit Trilio"),
            Self::UninstallTrilio => (Trilio, Admin, "uninstall Trilio"),
            Self::ViewOperators => (Operators, ReadOnly, "see operators"),
            Self::ManageOperators => (Operators, Admin, "change operators"),
            Self::ViewAudit => (Audit, ReadOnly, "read the audit log"),
            Self::ExportAudit => (Audit, ReadOnly, "export the audit log"),
        }
    }
}

impl Area {
    /// Whether a grant in it can be limited to namespaces.
    pub fn is_namespaced(self) -> bool {
        matches!(self, Self::Applications | Self::Plans | Self::Violations)
    }

    pub fn actions(self) -> impl Iterator<Item = Action> {
        Action::VARIANTS.iter().copied().filter(move |action| action.area() == self)
    }
}
