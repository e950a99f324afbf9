//! The violations in memory, de-duplicated as they arrive.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound::{Excluded, Included, Unbounded},
};

use jiff::{SignedDuration, Timestamp};

use super::{Attempt, Bucket, Outcome, Source, Violation, ViolationQuery};
use crate::{
    FieldError,
    access::Reach,
    names::fingerprint,
    paging::{Page, PageRequest},
};

/// Equal attempts no further apart than this are one row.
const RUN_GAP: SignedDuration = SignedDuration::from_hours(1);
/// How far Kyverno's clock, and its reports, may be from the witness's sighting of the same request.
pub const HEARSAY_SLACK: SignedDuration = SignedDuration::from_secs(30);

type RowKey = (Timestamp, u64);

#[derive(Default)]
pub struct Violations {
    rows: BTreeMap<RowKey, Violation>,
    /// The rows of one plan about one object.
    by_subject: HashMap<String, Vec<RowKey>>,
    next_id: u64,
}

impl Attempt {
    /// Identifies the plan and the object, which is all that every source agrees on.
    pub fn subject(&self) -> String {
        fingerprint(&(&self.plan_uid, &self.target.namespace, &self.target.name))
    }
}

impl Violations {
    /// Counts an attempt, and returns its row. Returns nothing for Kyverno's word on something known already.
    pub fn record(&mut self, attempt: Attempt, at: Timestamp) -> Option<&Violation> {
        let related =
            self.by_subject.get(&attempt.subject()).into_iter().flatten().filter_map(|key| self.rows.get(key));
        let knows_of = |row: &Violation| {
            let slack = if row.attempt.source == attempt.source { SignedDuration::ZERO } else { HEARSAY_SLACK };
            // Kyverno may name a scaled workload by its own kind or as a Scale.
            let same_kind = row.attempt.target.kind == attempt.target.kind || attempt.target.kind == "Scale";
            same_kind && (row.first_at - slack..=row.last_at + slack).contains(&at)
        };
        if attempt.source != Source::Witness && related.clone().any(knows_of) {
            return None;
        }
        let run = related
            .filter(|row| row.attempt == attempt)
            .find(|row| (row.first_at - RUN_GAP..=row.last_at + RUN_GAP).contains(&at));
        let row = match run {
            Some(row) => Violation {
                first_at: row.first_at.min(at),
                last_at: row.last_at.max(at),
                count: row.count + 1,
                ..row.clone()
            },
            None => Violation { id: self.next_id, attempt, first_at: at, last_at: at, count: 1 },
        };
        Some(self.put(row))
    }

    /// Adds a row, or replaces the one with its ID.
    pub fn put(&mut self, row: Violation) -> &Violation {
        let key = (row.last_at, row.id);
        self.next_id = self.next_id.max(row.id + 1);
        let keys = self.by_subject.entry(row.attempt.subject()).or_default();
        if let Some(position) = keys.iter().rposition(|(_, id)| *id == row.id) {
            self.rows.remove(&keys.remove(position));
        }
        keys.push(key);
        self.rows.entry(key).or_insert(row)
    }

    pub fn forget_before(&mut self, cutoff: Timestamp) {
        self.rows = self.rows.split_off(&(cutoff, 0));
        self.by_subject.retain(|_, keys| {
            keys.retain(|(last_at, _)| *last_at >= cutoff);
            !keys.is_empty()
        });
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Violation> {
        self.rows.values()
    }

    /// Newest first.
    pub fn list(
        &self,
        query: &ViolationQuery,
        reach: &Reach,
        paging: &PageRequest,
    ) -> Result<Page<Violation>, FieldError> {
        let matches = |row: &Violation| query.matches(row) && reach.includes(row.attempt.target.home());
        let total = if *query == ViolationQuery::default() && reach.is_everywhere() {
            self.rows.len()
        } else {
            self.since(query.since).filter(|row| matches(row)).count()
        };
        let cursor = paging.after::<RowKey>()?.map_or(Unbounded, Excluded);
        let rows = self.rows.range((Unbounded, cursor)).rev().filter(|(_, row)| matches(row)).take(total);
        Ok(paging.cut(rows, total)?.map(Violation::clone))
    }

    pub fn chart(
        &self,
        query: &ViolationQuery,
        reach: &Reach,
        from: Timestamp,
        to: Timestamp,
        buckets: usize,
    ) -> Vec<Bucket> {
        let count = buckets.clamp(1, 1000) as i64;
        let width = (to.duration_since(from).as_millis() as i64 / count).max(1);
        let empty = |position| Bucket {
            start: from + SignedDuration::from_millis(position * width),
            refused: 0,
            audited: 0,
            exempted: 0,
        };
        let mut chart: Vec<Bucket> = (0..count).map(empty).collect();
        for row in self
            .since(Some(from))
            .filter(|row| row.last_at <= to && query.matches(row) && reach.includes(row.attempt.target.home()))
        {
            let bucket =
                &mut chart[(row.last_at.duration_since(from).as_millis() as i64 / width).min(count - 1) as usize];
            *match row.attempt.outcome {
                Outcome::Refused => &mut bucket.refused,
                Outcome::Audited => &mut bucket.audited,
                Outcome::Exempted => &mut bucket.exempted,
            } += row.count;
        }
        chart
    }

    pub fn since(&self, start: Option<Timestamp>) -> impl Iterator<Item = &Violation> {
        self.rows.range((start.map_or(Unbounded, |start| Included((start, 0))), Unbounded)).map(|(_, row)| row)
    }
}
