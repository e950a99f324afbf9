//! News of an application. It quotes no field and no message from the cluster, since those can hold any value.

use super::{Audience, Notification};
use crate::{
    access::Actor,
    history::{Cycle, named},
    resources::{ChangeClass, NotificationKind as Kind, RollbackEntry, RollbackStatus},
};

pub struct ApplicationNews<'a> {
    pub id: &'a str,
    /// Its namespaces, and the participants of the active plans that cover it.
    pub audience: Audience,
}

impl ApplicationNews<'_> {
    /// Nothing unless the cycle is an incident or a recovery.
    pub fn of_cycle(&self, cycle: &Cycle) -> Option<Notification> {
        let suspect = cycle.incident.as_ref().and_then(|incident| incident.suspect.as_ref());
        let authors = suspect.map(|change| change.changed_by.clone()).unwrap_or_default();
        let (kind, what) = match cycle.class {
            ChangeClass::Incident => (Kind::Incident, "has an incident"),
            ChangeClass::Recovery => (Kind::Recovery, "is out of its incident"),
            _ => return None,
        };
        let blame = suspect.map(|change| {
            let by = named(&authors).map(|names| format!(", by {names}")).unwrap_or_default();
            format!(" It followed generation {}{by}.", change.generation)
        });
        Some(Notification {
            title: format!("{} {what}", self.id),
            detail: format!("{}.{}", cycle.summary, blame.unwrap_or_default()),
            path: format!("/applications/{}/changes/{}", self.id, cycle.generation),
            ..Notification::about(kind, &self.id, cycle.detected_at, self.with(authors))
        })
    }

    /// Nothing until the rollback has ended.
    pub fn of_rollback(&self, entry: &RollbackEntry) -> Option<Notification> {
        let RollbackEntry { target_generation, requested_by, reason, .. } = entry;
        let title = match entry.status {
            RollbackStatus::Pending | RollbackStatus::InProgress => return None,
            RollbackStatus::Success => format!("{} was rolled back", self.id),
            RollbackStatus::Failed => format!("The rollback of {} failed", self.id),
            RollbackStatus::Aborted => format!("The rollback of {} was aborted", self.id),
        };
        let by = requested_by.as_ref().map(|name| format!(", asked by {name}")).unwrap_or_default();
        let why = reason.as_ref().map_or(".".to_owned(), |reason| format!(": {reason}"));
        let audience = self.with(requested_by.iter().cloned().map(Actor::User).collect());
        Some(Notification {
            title,
            detail: format!("To generation {target_generation}{by}{why}"),
            path: format!("/applications/{}/history", self.id),
            ..Notification::about(Kind::Rollback, &self.id, entry.completed_at?, audience)
        })
    }

    fn with(&self, actors: Vec<Actor>) -> Audience {
        Audience { actors, ..self.audience.clone() }
    }
}
