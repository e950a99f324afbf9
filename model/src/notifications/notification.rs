//! One notification, and who gets to read it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Action, Actor, Caller},
    names::fingerprint,
    resources::NotificationKind,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notification {
    /// Given by the feed, and rising.
    pub id: u64,
    pub kind: NotificationKind,
    /// A digest of what it is about. With `kind` and `at`, it tells one notification from any other.
    pub subject: String,
    pub at: Timestamp,
    pub title: String,
    pub detail: String,
    /// The page that says more.
    pub path: String,
    pub audience: Audience,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Audience {
    /// Where a reader needs the right. When there are none, it is needed in the whole cluster.
    pub namespaces: BTreeSet<String>,
    /// The IDs of users and groups.
    pub participants: BTreeSet<String>,
    /// Those who had a hand in it.
    pub actors: Vec<Actor>,
}

/// A notification as one person reads it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct InboxEntry {
    pub id: u64,
    pub kind: NotificationKind,
    pub at: Timestamp,
    pub title: String,
    pub detail: String,
    /// The page of the dashboard that says more.
    pub path: String,
    pub read: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InboxQuery {
    pub kind: Option<NotificationKind>,
    /// Leaves out what has been read.
    pub unread: bool,
}

/// A caller, with the groups that they are in now.
pub struct Reader<'a> {
    pub caller: &'a Caller,
    pub group_ids: Vec<String>,
}

impl NotificationKind {
    /// Without this right, nobody reads it.
    pub fn needs(self) -> Action {
        match self {
            Self::Violations => Action::ViewViolations,
            Self::Incident | Self::Recovery | Self::Rollback => Action::ViewApplications,
            Self::RolesChanged => Action::ViewUsers,
            _ => Action::ViewPlans,
        }
    }

    /// Whoever has this right can do something about it, and so is told without being named.
    fn concerns(self) -> Action {
        match self {
            Self::Incident | Self::Recovery | Self::Rollback => Action::RollBack,
            Self::RolesChanged => Action::ManageUsers,
            _ => Action::ApprovePlans,
        }
    }
}

impl Notification {
    /// It still has to be worded.
    pub(super) fn about(kind: NotificationKind, subject: &impl Serialize, at: Timestamp, audience: Audience) -> Self {
        let (title, detail, path) = Default::default();
        Self { id: 0, kind, subject: fingerprint(subject), at, title, detail, path, audience }
    }

    pub fn is_for(&self, reader: &Reader) -> bool {
        use NotificationKind::*;
        let (caller, Audience { namespaces, participants, actors }) = (reader.caller, &self.audience);
        let may = |action| caller.require_in(action, namespaces).is_ok();
        let is_named = || {
            reader.group_ids.iter().chain([&caller.user_id]).any(|id| participants.contains(id))
                || actors.iter().any(|actor| caller.is(actor))
        };
        let needs = self.kind.needs();
        let may_read = match self.kind {
            RolesChanged => return self.is_about(caller) || (may(needs) && may(self.kind.concerns())),
            // A plan shows to all whom it binds. Its journal does not, and the other kinds quote from that.
            ApprovalAsked | FreezeSoon | FreezeStarted | FreezeEnded | GlassBroken => {
                caller.rights.reach(needs).touches(namespaces)
            }
            _ => may(needs),
        };
        may_read && (may(self.kind.concerns()) || is_named())
    }

    fn is_about(&self, caller: &Caller) -> bool {
        self.kind == NotificationKind::RolesChanged && self.audience.participants.contains(&caller.user_id)
    }

    /// Everyone may know their own roles, but not who else was given the same.
    pub fn as_read_by(&self, caller: &Caller, read: bool) -> InboxEntry {
        let (title, path) = match self.is_about(caller) {
            true => ("Your roles changed".to_owned(), "/profile".to_owned()),
            false => (self.title.clone(), self.path.clone()),
        };
        InboxEntry { id: self.id, kind: self.kind, at: self.at, title, detail: self.detail.clone(), path, read }
    }
}
