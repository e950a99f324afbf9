//! The violations in memory, de-duplicated as they arrive.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::{
    Attempt, Bucket, Outcome, Source, Violation, ViolationQuery,
    series::{Mark, RowKey, Series, attempts_in, split_at},
    violation::Facet,
};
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

#[derive(Default)]
pub struct Violations {
    rows: BTreeMap<RowKey, Violation>,
    /// The rows of one plan about one object.
    by_subject: HashMap<String, Vec<RowKey>>,
    by_facet: HashMap<Facet, Series>,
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
        let series = self.by_facet.entry(Facet::of(&row.attempt)).or_default();
        if let Some(position) = keys.iter().rposition(|(_, id)| *id == row.id) {
            let earlier = keys.remove(position);
            self.rows.remove(&earlier);
            series.remove(earlier);
        }
        keys.push(key);
        series.insert(key, row.count, &row.attempt.searchable());
        self.rows.entry(key).or_insert(row)
    }

    pub fn forget_before(&mut self, cutoff: Timestamp) {
        self.rows = self.rows.split_off(&(cutoff, 0));
        self.by_subject.retain(|_, keys| {
            keys.retain(|(last_at, _)| *last_at >= cutoff);
            !keys.is_empty()
        });
        self.by_facet.retain(|_, series| {
            series.forget_before(cutoff);
            !series.is_empty()
        });
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Violation> {
        self.rows.values()
    }

    pub fn since(&self, start: Timestamp) -> impl Iterator<Item = &Violation> {
        self.rows.range((start, 0)..).map(|(_, row)| row)
    }

    /// Newest first.
    pub fn list(
        &self,
        query: &ViolationQuery,
        reach: &Reach,
        paging: &PageRequest,
    ) -> Result<Page<Violation>, FieldError> {
        let cursor = paging.after::<RowKey>()?.unwrap_or((Timestamp::MAX, u64::MAX));
        self.select(query, reach, |found| {
            let newest_first = found.iter().map(|(_, marks)| split_at(marks, cursor).0.iter().rev());
            let keys = newest_first.kmerge_by(|one, other| one.key > other.key).map(|mark| (mark.key, mark.key));
            let page = paging.cut(keys, found.iter().map(|(_, marks)| marks.len()).sum())?;
            Ok(page.map(|key| self.rows[&key].clone()))
        })
    }

    /// When the first of the matching rows ended.
    pub fn earliest(&self, query: &ViolationQuery, reach: &Reach) -> Option<Timestamp> {
        self.select(query, reach, |found| found.iter().filter_map(|(_, marks)| Some(marks.first()?.key.0)).min())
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
        self.select(query, reach, |found| {
            for (outcome, marks) in found {
                let mut rest = split_at(split_at(marks, (from, 0)).1, (to, u64::MAX)).0;
                while let Some(first) = rest.first() {
                    let position =
                        (first.key.0.duration_since(from).as_millis() as i64 / width).min(count - 1) as usize;
                    let end = chart.get(position + 1).map_or((Timestamp::MAX, u64::MAX), |next| (next.start, 0));
                    let within;
                    (within, rest) = split_at(rest, end);
                    let bucket = &mut chart[position];
                    *match outcome {
                        Outcome::Refused => &mut bucket.refused,
                        Outcome::Audited => &mut bucket.audited,
                        Outcome::Exempted => &mut bucket.exempted,
                    } += attempts_in(within);
                }
            }
        });
        chart
    }

    /// Gives `read` the matching rows, as stretches of series.
    fn select<T>(&self, query: &ViolationQuery, reach: &Reach, read: impl FnOnce(&[(Outcome, &[Mark])]) -> T) -> T {
        let taken = self.by_facet.iter().filter(|(facet, _)| query.takes(facet) && reach.includes(&facet.namespace));
        let found: Vec<_> = taken.map(|(facet, series)| (facet.outcome, series.mentioning(query.q.trim()))).collect();
        let start = (query.since.unwrap_or(Timestamp::MIN), 0);
        read(&found.iter().map(|(outcome, marks)| (*outcome, split_at(marks, start).1)).collect::<Vec<_>>())
    }
}
