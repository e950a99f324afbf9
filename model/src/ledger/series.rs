//! Rows in the order of time with running sums, so that counting any period takes two binary searches.

use jiff::Timestamp;

/// When the row's last attempt was made, and its ID.
pub type RowKey = (Timestamp, u64);

#[derive(Clone, Copy)]
pub struct Mark {
    pub key: RowKey,
    attempts: u64,
    attempts_before: u64,
}

/// Rows change near its end, where an edit is cheap.
#[derive(Default)]
pub struct Series(Vec<Mark>);

impl Series {
    pub fn insert(&mut self, key: RowKey, attempts: u64) {
        let position = self.0.partition_point(|mark| mark.key < key);
        self.0.insert(position, Mark { key, attempts, attempts_before: 0 });
        self.add_up_from(position);
    }

    pub fn remove(&mut self, key: RowKey) {
        if let Ok(position) = self.0.binary_search_by_key(&key, |mark| mark.key) {
            self.0.remove(position);
            self.add_up_from(position);
        }
    }

    pub fn forget_before(&mut self, cutoff: Timestamp) {
        self.0.drain(..split_at(&self.0, (cutoff, 0)).0.len());
    }

    pub fn marks(&self) -> &[Mark] {
        &self.0
    }

    fn add_up_from(&mut self, position: usize) {
        let mut sum = self.0[..position].last().map_or(0, |mark| mark.attempts_before + mark.attempts);
        for mark in &mut self.0[position..] {
            mark.attempts_before = sum;
            sum += mark.attempts;
        }
    }
}

/// Those before the key, and the rest.
pub fn split_at(marks: &[Mark], key: RowKey) -> (&[Mark], &[Mark]) {
    marks.split_at(marks.partition_point(|mark| mark.key < key))
}

/// Of a stretch of one series.
pub fn attempts_in(marks: &[Mark]) -> u64 {
    marks
        .first()
        .zip(marks.last())
        .map_or(0, |(first, last)| last.attempts_before + last.attempts - first.attempts_before)
}
