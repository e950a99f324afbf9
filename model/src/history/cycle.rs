//! Writes that belong together, as one entry of an application's history.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{CompactState, FieldChange, Incident, MASK, classify, diff, expanded};
use crate::{
    access::{Actor, Reach},
    discovery::ObjectRef,
    resources::{ChangeClass, Severity},
};

const MAX_VALUE_IN_SUMMARY: usize = 80;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cycle {
    pub application_id: Arc<str>,
    pub generation: i64,
    pub detected_at: Timestamp,
    pub class: ChangeClass,
    pub severity: Severity,
    /// One line for a timeline.
    pub summary: String,
    pub changed_by: Vec<Actor>,
    pub changes: Vec<ObjectChange>,
    /// The plans that were in force when it landed.
    pub freezes: Vec<Freeze>,
    pub incident: Option<Incident>,
    /// The generation of the rollback that it undoes.
    pub reverts: Option<i64>,
    pub note: Option<String>,
    /// It is not stored yet, and further writes may join it.
    pub open: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectChange {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub action: Action,
    pub authors: Vec<Actor>,
    /// Empty unless the action is `Changed`.
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(rename = "ChangeAction")]
pub enum Action {
    Added,
    Changed,
    Deleted,
    /// It still exists, but is no longer a member.
    Detached,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Freeze {
    pub id: String,
    pub name: String,
}

/// A cycle without its details.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    pub generation: i64,
    pub detected_at: Timestamp,
    pub summary: String,
    pub changed_by: Vec<Actor>,
}

/// What differs, with no authors yet. Only a member that is on both sides, and differs, is expanded.
pub fn changes_between(
    before: &CompactState,
    after: &CompactState,
    exists: impl Fn(&ObjectRef) -> bool,
) -> serde_json::Result<Vec<ObjectChange>> {
    let mut changes = Vec::new();
    for object in before.keys().merge(after.keys()).dedup() {
        let (action, fields) = match (before.get(object), after.get(object)) {
            (Some(before), Some(after)) if before.get() == after.get() => continue,
            (Some(before), Some(after)) => (Action::Changed, diff(&expanded(before)?, &expanded(after)?)),
            (None, _) => (Action::Added, Vec::new()),
            (_, None) if exists(object) => (Action::Detached, Vec::new()),
            (_, None) => (Action::Deleted, Vec::new()),
        };
        // Equal trees can be spelled differently.
        if action != Action::Changed || !fields.is_empty() {
            changes.push(ObjectChange { object: object.clone(), action, authors: Vec::new(), fields });
        }
    }
    Ok(changes)
}

impl Cycle {
    pub fn lies_within(&self, reach: &Reach) -> bool {
        self.changes.iter().all(|change| reach.includes(&change.object.namespace))
    }

    pub fn new(application_id: Arc<str>, generation: i64, detected_at: Timestamp, changes: Vec<ObjectChange>) -> Self {
        let (class, severity) = classify(&changes);
        Self {
            application_id,
            generation,
            detected_at,
            class,
            severity,
            summary: summarize(&changes),
            changed_by: distinct(changes.iter().flat_map(|change| change.authors.iter().cloned())),
            changes,
            freezes: Vec::new(),
            incident: None,
            reverts: None,
            note: None,
            open: false,
        }
    }

    pub fn brief(&self) -> Brief {
        let Self { generation, detected_at, .. } = *self;
        Brief { generation, detected_at, summary: self.summary.clone(), changed_by: self.changed_by.clone() }
    }

    /// Whether it sets some field back to what it was before `earlier`, or deletes what that made again.
    pub(super) fn undoes(&self, earlier: &Self) -> bool {
        let pairs = self.changes.iter().flat_map(|own| earlier.changes.iter().map(move |other| (own, other)));
        pairs.filter(|(own, other)| own.object == other.object).any(|(own, other)| {
            let is_undone = |field: &FieldChange| {
                other.fields.iter().any(|other| other.path == field.path && other.before == field.after)
            };
            matches!((other.action, own.action), (Action::Added, Action::Deleted) | (Action::Deleted, Action::Added))
                || own.fields.iter().any(is_undone)
        })
    }
}

pub fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    all.into_iter().fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}

/// Such as "alice, bob". Nothing when no author is known.
pub fn named(actors: &[Actor]) -> Option<String> {
    (!actors.is_empty()).then(|| actors.iter().map(Actor::to_string).join(", "))
}

/// Leads with an image if one changed, since that is what people look for first.
fn summarize(changes: &[ObjectChange]) -> String {
    let all = changes.iter().flat_map(|change| {
        let whole = change.fields.is_empty().then_some((change, None));
        change.fields.iter().map(move |field| (change, Some(field))).chain(whole)
    });
    let lead = all.clone().min_by_key(|(change, field)| match field {
        Some(field) if field.path.ends_with(".image") => 0,
        None if change.action == Action::Deleted => 1,
        Some(field) if field.path.contains("metadata.") => 3,
        _ => 2,
    });
    let Some((ObjectChange { object, action, .. }, field)) = lead else { return String::new() };
    let what = field.map_or_else(|| format!(" {action}"), |field| format!(": {}", describe(field)));
    let rest = match all.count() - 1 {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    format!("{} {}{what}{rest}", object.kind, object.name)
}

fn describe(FieldChange { path, before, after }: &FieldChange) -> String {
    let in_container = path.split_once("ontainers[").and_then(|(_, rest)| Some(rest.split_once("].")?.1));
    let name = in_container.unwrap_or(path).trim_start_matches("spec.").trim_end_matches(".value");
    let is_brief = |text: &str| text != MASK && text.len() <= MAX_VALUE_IN_SUMMARY && !text.contains('\n');
    match (before, after) {
        (Some(before), Some(after)) if is_brief(before) && is_brief(after) => {
            // Of an image that only got a new tag, the repository is said once.
            let repository = before.rsplit_once(':').map_or("", |(repository, _)| repository);
            let tag = after.strip_prefix(repository).and_then(|rest| rest.strip_prefix(':'));
            format!("{name} {before} → {}", tag.filter(|_| name == "image").unwrap_or(after))
        }
        (Some(_), Some(_)) => format!("{name} changed"),
        (None, _) => format!("{name} added"),
        (_, None) => format!("{name} removed"),
    }
}
