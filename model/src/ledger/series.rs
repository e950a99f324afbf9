//! Rows in the order of time with running sums, so that counting any period takes two binary searches.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::haystack::Haystack;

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
pub struct Series {
    marks: Vec<Mark>,
    texts: Haystack,
}

impl Series {
    pub fn insert(&mut self, key: RowKey, attempts: u64, text: &str) {
        let position = split_at(&self.marks, key).0.len();
        self.marks.insert(position, Mark { key, attempts, attempts_before: 0 });
        self.texts.insert(position, text);
        add_up(&mut self.marks, position);
    }

    pub fn remove(&mut self, key: RowKey) {
        if let Ok(position) = self.marks.binary_search_by_key(&key, |mark| mark.key) {
            self.marks.remove(position);
            self.texts.remove(position..position + 1);
            add_up(&mut self.marks, position);
        }
    }

    pub fn forget_before(&mut self, cutoff: Timestamp) {
        let old = split_at(&self.marks, (cutoff, 0)).0.len();
        self.marks.drain(..old);
        self.texts.remove(0..old);
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Every row, for no words.
    pub fn mentioning(&self, words: &str) -> Cow<'_, [Mark]> {
        if words.is_empty() {
            return Cow::from(&self.marks);
        }
        let positions = self.texts.find(words.split_whitespace());
        let mut found: Vec<Mark> = positions.into_iter().map(|position| self.marks[position]).collect();
        add_up(&mut found, 0);
        found.into()
    }
}

fn add_up(marks: &mut [Mark], from: usize) {
    let mut sum = marks[..from].last().map_or(0, |mark| mark.attempts_before + mark.attempts);
    for mark in &mut marks[from..] {
        mark.attempts_before = sum;
        sum += mark.attempts;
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
