//! One application's history, apart from the contents of its snapshots and its older cycles.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Action, Brief, Cause, Cycle, Evidence, Extent, Incident, ObjectChange};
use crate::{
    access::Actor,
    discovery::ObjectRef,
    resources::{ChangeClass, HealthStatus, Severity},
};

/// A change after which the application was healthy is still suspected of an incident for this long.
const SUSPECT_FOR: SignedDuration = SignedDuration::from_mins(30);

/// It is stored as one blob, and writing that is what commits a generation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chronicle {
    pub id: Arc<str>,
    pub name: Arc<str>,
    /// Each with its labels and annotations, so that it can be made again.
    pub namespaces: BTreeMap<Arc<str>, Value>,
    pub generation: i64,
    /// The state that the next change is compared with.
    pub current: Option<Stored>,
    pub deleted_at: Option<Timestamp>,
    /// Oldest first, as are the two that follow.
    pub snapshots: Vec<Snapshot>,
    pub segments: Vec<Segment>,
    pub recent: Vec<Cycle>,
    pub last_change: Option<Brief>,
    /// Set until the application recovers.
    pub incident: Option<Incident>,
    /// Deleted members that a workload still names. Pods that are running do not notice, but the next one will.
    pub missing: Vec<ObjectRef>,
    /// While set, all writes join one cycle.
    pub rollback: Option<Underway>,
    /// The generation that undoes the latest rollback.
    pub undo: Option<i64>,
}

/// A state in the blob store. Each blob is named by the SHA-256 of its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stored {
    pub name: String,
    /// Its large objects, which generations share.
    pub parts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub generation: i64,
    pub taken_at: Timestamp,
    pub class: ChangeClass,
    pub severity: Severity,
    pub stored: Stored,
    pub healthy: bool,
    pub pinned: bool,
}

/// Older cycles, in a blob that never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Segment {
    pub first_generation: i64,
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Underway {
    /// That of its entry in `rollbacks[]`.
    pub id: String,
    pub target: i64,
    pub requested_by: Actor,
    pub reason: Option<String>,
    pub complete: bool,
}

impl Chronicle {
    pub fn snapshot(&self, generation: i64) -> Option<&Snapshot> {
        self.snapshots.iter().find(|snapshot| snapshot.generation == generation)
    }

    /// The cycle that these changes would make. `remains` unless the application is gone afterwards.
    pub fn next_cycle(&self, at: Timestamp, changes: Vec<ObjectChange>, remains: bool) -> Cycle {
        let mut cycle = Cycle::new(self.id.clone(), self.generation + 1, at, changes);
        let resources = match cycle.changes.len() {
            1 => "1 resource".to_owned(),
            count => format!("{count} resources"),
        };
        if let Some(Underway { target, requested_by, reason, complete, .. }) = &self.rollback {
            (cycle.class, cycle.severity) = (ChangeClass::Rollback, Severity::High);
            let verb = if *complete { "Rolled back" } else { "Partly rolled back" };
            cycle.summary = format!("{verb} to generation {target}: {}", cycle.summary);
            (cycle.changed_by, cycle.note) = (vec![requested_by.clone()], reason.clone());
        } else if !remains {
            (cycle.severity, cycle.summary) = (Severity::Critical, "The application was deleted".to_owned());
        } else if self.deleted_at.is_some() {
            cycle.summary = format!("Created again, with {resources}");
        } else if self.current.is_none() {
            (cycle.severity, cycle.summary) = (Severity::Low, format!("First seen, with {resources}"));
        } else if cycle.class != ChangeClass::Autoscaling {
            let previous = self.recent.iter().rfind(|earlier| is_deliberate(earlier.class));
            let undone = previous.filter(|earlier| earlier.class == ChangeClass::Rollback && cycle.undoes(earlier));
            cycle.reverts = undone.map(|rollback| rollback.generation);
            cycle.severity = undone.map_or(cycle.severity, |_| Severity::High);
        }
        cycle
    }

    /// `state` is nothing when the application is gone. `dangling` is what its workloads name and cannot have.
    pub fn record(&mut self, cycle: Cycle, state: Option<Stored>, dangling: &[ObjectRef]) {
        let Cycle { generation, detected_at, class, severity, .. } = cycle;
        let deleted = cycle.changes.iter().filter(|change| change.action == Action::Deleted);
        self.missing.extend(deleted.map(|change| change.object.clone()));
        self.missing.retain(|object| dangling.contains(object));
        if is_deliberate(class) {
            let is_first_sighting = self.current.is_none() && self.deleted_at.is_none();
            self.last_change = (!is_first_sighting).then(|| cycle.brief());
            self.snapshots.extend(state.clone().map(|stored| Snapshot {
                generation,
                taken_at: detected_at,
                class,
                severity,
                stored,
                healthy: false,
                pinned: false,
            }));
        }
        self.deleted_at = state.is_none().then_some(detected_at);
        self.incident.take_if(|_| state.is_none());
        self.current = state;
        self.push(cycle);
    }

    pub fn open_incident(&mut self, health: HealthStatus, evidence: Vec<Evidence>, now: Timestamp) {
        let cause = Cause::shown_by(&evidence);
        let latest = self.last_change.clone().filter(|change| {
            now < change.detected_at + SUSPECT_FOR || !self.snapshot(change.generation).is_some_and(|it| it.healthy)
        });
        // Running pods do not notice that their Secret is gone, so the change that merely restarted them is innocent.
        let deleted_it = |cycle: &&Cycle| {
            cause == Cause::MissingSource
                && cycle
                    .changes
                    .iter()
                    .any(|change| change.action == Action::Deleted && self.missing.contains(&change.object))
        };
        let suspect = self.recent.iter().rfind(deleted_it).map(Cycle::brief).or(latest);
        let last_healthy = suspect.as_ref().and_then(|suspect| {
            self.snapshots.iter().rfind(|snapshot| snapshot.healthy && snapshot.generation < suspect.generation)
        });
        let last_healthy = last_healthy.map(|snapshot| snapshot.generation);
        self.incident = Some(Incident { since: now, cause, evidence, suspect, last_healthy });
        let severity = if health == HealthStatus::Down { Severity::Critical } else { Severity::High };
        let cycle = self.observation(ChangeClass::Incident, severity, cause.to_string(), now);
        self.push(Cycle { incident: self.incident.clone(), ..cycle });
    }

    /// An incident keeps its beginning and its suspect while people try things, but says what is wrong now.
    pub fn update_incident(&mut self, evidence: Vec<Evidence>) {
        if let Some(incident) = &mut self.incident {
            (incident.cause, incident.evidence) = (Cause::shown_by(&evidence), evidence);
        }
    }

    /// Pods that were switched off cannot fail, which proves nothing about the generation. `runs_pods` unless all are.
    pub fn note_healthy(&mut self, runs_pods: bool, now: Timestamp) {
        let mut switched_off = !runs_pods;
        if let Some(snapshot) = self.snapshots.last_mut() {
            // Only scaling to zero is that severe.
            switched_off |= (snapshot.class, snapshot.severity) == (ChangeClass::Scaling, Severity::High);
            snapshot.healthy |= self.missing.is_empty() && !switched_off;
        }
        if let Some(incident) = self.incident.take() {
            let lasted = SignedDuration::from_secs(now.duration_since(incident.since).as_secs());
            let summary = format!("{} after {lasted:#}", if switched_off { "Scaled to zero" } else { "Healthy again" });
            self.push(self.observation(ChangeClass::Recovery, Severity::Low, summary, now));
        }
    }

    fn observation(&self, class: ChangeClass, severity: Severity, summary: String, now: Timestamp) -> Cycle {
        Cycle { class, severity, summary, ..Cycle::new(self.id.clone(), self.generation + 1, now, Vec::new()) }
    }

    fn push(&mut self, cycle: Cycle) {
        self.generation = cycle.generation;
        self.recent.push(Cycle { open: false, ..cycle });
    }

    pub fn extent(&self) -> Extent {
        let mut extent = Extent::of(&self.recent);
        self.segments.iter().for_each(|segment| extent.include(&segment.extent));
        extent
    }
}

/// Whether someone decided on a cycle of this class. Only those get a snapshot, or are blamed.
pub fn is_deliberate(class: ChangeClass) -> bool {
    !matches!(class, ChangeClass::Autoscaling | ChangeClass::Incident | ChangeClass::Recovery)
}
