//! Filters on cycles, and the outlines that let a search skip stored ones unread.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cycle, Incident, Snapshot, distinct};
use crate::{
    paging::mentions,
    resources::{ChangeClass, ForceSync, RollbackEntry, RollbackStatus},
};

/// Empty text matches everything.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChangeQuery {
    /// An application's ID.
    pub application: String,
    pub namespace: String,
    /// Part of a name.
    pub author: String,
    /// Without it, every class but autoscaling.
    pub class: Option<ChangeClass>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    /// Newest first.
    pub items: Vec<Arc<Cycle>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Where an application's history stands.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "History")]
pub struct HistoryView {
    pub id: Arc<str>,
    pub name: Arc<str>,
    pub generation: i64,
    pub deleted_at: Option<Timestamp>,
    pub incident: Option<Incident>,
    /// Oldest first, as are the rollbacks.
    pub snapshots: Vec<Snapshot>,
    pub rollbacks: Vec<RollbackEntry>,
    pub last_force_sync: Option<ForceSync>,
}

impl HistoryView {
    /// The generation to roll back to, unless its snapshot is gone or the application has just been put back to it.
    pub fn way_back(&self, incident: &Incident) -> Option<i64> {
        let healthy = incident.last_healthy.filter(|it| self.snapshots.iter().any(|kept| kept.generation == *it))?;
        let is_back = self.snapshots.last().is_some_and(|latest| latest.class == ChangeClass::Rollback)
            && self
                .rollbacks
                .last()
                .is_some_and(|it| it.target_generation == healthy && it.status == RollbackStatus::Success);
        (!is_back).then_some(healthy)
    }
}

/// An application that is gone, and can be restored.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeletedApplication {
    pub id: Arc<str>,
    pub deleted_at: Timestamp,
}

/// The outline of some cycles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    first: Option<Timestamp>,
    /// For each class, when it last occurred.
    latest: Vec<(ChangeClass, Timestamp)>,
    authors: Vec<String>,
}

impl Extent {
    pub fn of(cycles: &[Cycle]) -> Self {
        cycles.iter().fold(Self::default(), |mut extent, cycle| {
            let authors = cycle.changed_by.iter().map(ToString::to_string).collect();
            let at = cycle.detected_at;
            extent.include(&Self { first: Some(at), latest: vec![(cycle.class, at)], authors });
            extent
        })
    }

    pub(super) fn include(&mut self, other: &Self) {
        self.first = self.first.into_iter().chain(other.first).min();
        for &(class, at) in &other.latest {
            match self.latest.iter_mut().find(|(own, _)| *own == class) {
                Some((_, latest)) => *latest = at.max(*latest),
                None => self.latest.push((class, at)),
            }
        }
        self.authors = distinct(self.authors.iter().chain(&other.authors).cloned());
    }

    pub fn last(&self) -> Option<Timestamp> {
        self.latest.iter().map(|(_, at)| *at).max()
    }
}

impl ChangeQuery {
    /// No matching cycle within the extent is later than this. Nothing when none can match.
    pub fn latest_in(&self, extent: &Extent) -> Option<Timestamp> {
        let classes = extent.latest.iter().filter(|(class, _)| self.takes_class(*class));
        let latest = classes.map(|(_, at)| *at).max()?;
        (self.takes_period(extent.first?, latest) && self.takes_authors(extent.authors.iter())).then_some(latest)
    }

    pub fn takes(&self, cycle: &Cycle) -> bool {
        self.takes_class(cycle.class)
            && self.takes_period(cycle.detected_at, cycle.detected_at)
            && self.takes_authors(cycle.changed_by.iter().map(ToString::to_string))
    }

    pub fn takes_application(&self, id: &str, namespaces: &[Arc<str>]) -> bool {
        let namespace = self.namespace.trim();
        (self.application.is_empty() || self.application == id)
            && (namespace.is_empty() || namespaces.iter().any(|own| own.eq_ignore_ascii_case(namespace)))
    }

    fn takes_class(&self, class: ChangeClass) -> bool {
        self.class.map_or(class != ChangeClass::Autoscaling, |wanted| wanted == class)
    }

    fn takes_period(&self, first: Timestamp, last: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= last) && self.until.is_none_or(|until| first <= until)
    }

    fn takes_authors(&self, mut authors: impl Iterator<Item = impl AsRef<str>>) -> bool {
        let wanted = self.author.trim();
        wanted.is_empty() || authors.any(|author| mentions(author.as_ref(), wanted))
    }
}
