//! What a chronicle keeps, and for how long.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{Chronicle, Cycle, Extent, Segment, json_bytes};

pub const RESTORABLE_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
pub const LOG_KEPT_FOR: SignedDuration = SignedDuration::from_hours(400 * 24);
/// A chronicle is rewritten for every cycle, so older ones move out once it holds twice this.
const RECENT_CYCLES: usize = 20;
const RECENT_BYTES: usize = 64 << 10;

impl Chronicle {
    /// `needed` are the targets of rollbacks that have been asked for.
    pub fn prune(&mut self, max_snapshots: usize, needed: &[i64], now: Timestamp) {
        let expired = self.deleted_at.is_some_and(|at| now >= at + RESTORABLE_FOR);
        let mut kept: BTreeSet<i64> = needed.iter().copied().collect();
        kept.extend(self.rollback.as_ref().map(|rollback| rollback.target));
        if !expired {
            let newest = self.snapshots.iter().rev().take(max_snapshots.max(1));
            let last_healthy = self.snapshots.iter().rfind(|snapshot| snapshot.healthy);
            kept.extend(newest.chain(last_healthy).map(|snapshot| snapshot.generation));
            kept.extend(self.incident.as_ref().and_then(|incident| incident.last_healthy));
            kept.extend(self.undo);
        }
        self.snapshots.retain(|snapshot| snapshot.pinned || kept.contains(&snapshot.generation));
        self.segments.retain(|segment| segment.extent.last().is_some_and(|last| now < last + LOG_KEPT_FOR));
    }

    /// Whether nothing is left that is worth keeping.
    pub fn is_spent(&self, now: Timestamp) -> bool {
        self.snapshots.is_empty() && self.deleted_at.is_some_and(|at| now >= at + LOG_KEPT_FOR)
    }

    /// Takes out the cycles that should be stored as a new segment, if it is time for one.
    pub fn spill(&mut self) -> Option<Vec<Cycle>> {
        let sizes: Vec<usize> = self.recent.iter().rev().map(json_bytes).collect();
        if sizes.len() < 2 * RECENT_CYCLES && sizes.iter().sum::<usize>() < 2 * RECENT_BYTES {
            return None;
        }
        let staying = fitting(sizes.into_iter().take(RECENT_CYCLES), RECENT_BYTES).max(1);
        let older: Vec<Cycle> = self.recent.drain(..self.recent.len() - staying).collect();
        self.segments.push(Segment { first_generation: older.first()?.generation, extent: Extent::of(&older) });
        Some(older)
    }

    /// The names of the snapshot blobs that it refers to.
    pub fn blobs(&self) -> BTreeSet<&str> {
        let states = self.snapshots.iter().map(|snapshot| &snapshot.stored).chain(&self.current);
        states.flat_map(|stored| stored.parts.iter().chain([&stored.name])).map(String::as_str).collect()
    }
}

/// How many of the first sizes fit into the budget together.
pub(super) fn fitting(sizes: impl Iterator<Item = usize>, budget: usize) -> usize {
    let left = sizes.scan(budget, |left, size| {
        *left = left.checked_sub(size)?;
        Some(())
    });
    left.count()
}
