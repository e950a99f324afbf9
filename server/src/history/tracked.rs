//! What is kept in memory for each application.

use std::sync::Arc;

use holdfast_model::{
    history::{Chronicle, Cycle, Extent},
    names::fingerprint,
    resources::HealthStatus,
};
use jiff::Timestamp;

use super::capture::Sight;
use crate::Holdfast;

#[derive(Clone, Default)]
pub struct Tracked {
    pub summary: Option<Arc<Summary>>,
    /// The fingerprint of the members as they are stored. Nothing until they have been compared in this run.
    pub recorded: Option<u64>,
    /// The trail's sequence at that point.
    pub sequence: u64,
    pub sight: Sight,
    pub open: Option<OpenCycle>,
    /// The application's health, and since when.
    pub health: Option<(HealthStatus, Timestamp)>,
    /// The chronicle has taken that health into account.
    pub is_judged: bool,
}

#[derive(Clone)]
pub struct OpenCycle {
    pub cycle: Arc<Cycle>,
    pub fingerprint: u64,
    pub closes_at: Timestamp,
}

/// A stored chronicle in brief.
pub struct Summary {
    pub name: Arc<str>,
    pub namespaces: Vec<Arc<str>>,
    pub extent: Extent,
    pub deleted_at: Option<Timestamp>,
    pub has_snapshots: bool,
    /// The fingerprint of the `changeLog` and `snapshots` that its resource should have.
    pub listed: String,
    /// The ID of the rollback that holds its cycle open.
    pub rollback: Option<String>,
}

impl Summary {
    pub fn is_excluded(&self, holdfast: &Holdfast) -> bool {
        let excluded = holdfast.excluded_namespaces();
        self.namespaces.iter().any(|namespace| excluded.contains(&**namespace))
    }

    pub(super) fn of(chronicle: &Chronicle) -> Self {
        Self {
            name: chronicle.name.clone(),
            namespaces: chronicle.namespaces.keys().cloned().collect(),
            extent: chronicle.extent(),
            deleted_at: chronicle.deleted_at,
            has_snapshots: !chronicle.snapshots.is_empty(),
            listed: fingerprint(&(chronicle.change_log(), chronicle.snapshot_list())),
            rollback: chronicle.rollback.as_ref().map(|rollback| rollback.id.clone()),
        }
    }
}
