//! The part of a chronicle that its ApplicationAsResource lists.

use serde::Serialize;

use super::{Chronicle, Cycle, named, retention::fitting};
use crate::resources::{ChangeLogEntry, ChangedField, SnapshotEntry};

/// The version of the format is part of the path.
pub const HISTORY_FOLDER: &str = "history/v1";
/// Far below etcd's limit, because every application's resource is also held in memory.
pub const CHANGE_LOG_BYTES: usize = 6 << 10;
const FIELD_BYTES_PER_ENTRY: usize = 2 << 10;
const SNAPSHOT_LIST_BYTES: usize = 16 << 10;

pub fn snapshot_path(application_id: &str, name: &str) -> String {
    format!("{HISTORY_FOLDER}/snapshots/{application_id}/{name}")
}

pub(crate) fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len() + 1)
}

impl Chronicle {
    pub fn change_log(&self) -> Vec<ChangeLogEntry> {
        newest_within(self.recent.iter().map(entry).collect(), CHANGE_LOG_BYTES)
    }

    pub fn snapshot_list(&self) -> Vec<SnapshotEntry> {
        let entries = self.snapshots.iter().map(|snapshot| SnapshotEntry {
            generation: snapshot.generation,
            class: snapshot.class,
            severity: snapshot.severity,
            path: snapshot_path(&self.id, &snapshot.stored.name),
        });
        newest_within(entries.collect(), SNAPSHOT_LIST_BYTES)
    }
}

fn newest_within<T: Serialize>(mut entries: Vec<T>, budget: usize) -> Vec<T> {
    entries.split_off(entries.len() - fitting(entries.iter().rev().map(json_bytes), budget))
}

fn entry(cycle: &Cycle) -> ChangeLogEntry {
    let fields = cycle.changes.iter().flat_map(|change| {
        let paths = change.fields.iter().map(|field| field.path.clone());
        let whole = change.fields.is_empty().then(String::new);
        paths.chain(whole).map(|path| ChangedField { object: change.object.clone(), path })
    });
    let count = fitting(fields.clone().map(|field| json_bytes(&field)), FIELD_BYTES_PER_ENTRY);
    let Cycle { generation, detected_at, class, severity, .. } = *cycle;
    let changed_by = named(&cycle.changed_by[..cycle.changed_by.len().min(5)]);
    ChangeLogEntry { generation, detected_at, class, severity, changed_by, changes: fields.take(count).collect() }
}
