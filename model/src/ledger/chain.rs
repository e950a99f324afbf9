//! The hash chain. Each line's hash covers its own text and the hash of the line before.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{PlanRecord, Violation};
use crate::{audit::AuditRecord, names::sha256_hex, plans::Window};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Entry {
    Plan {
        plan_id: String,
        record: PlanRecord,
    },
    /// The row's latest state, which replaces any earlier one with the same ID.
    Violation(Box<Violation>),
    /// Holdfast was not running, or could not reach the API server.
    Downtime(Window),
    Audit(Box<AuditRecord>),
    /// The attempts in this batch of another replica's spool have been counted.
    TakenIn {
        batch: String,
    },
    /// Lines before `sequence` were removed at the end of their retention.
    Pruned {
        sequence: u64,
        at: Timestamp,
    },
}

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    sequence: u64,
    previous: &'a str,
    hash: &'a str,
    #[serde(borrow)]
    entry: &'a RawValue,
}

impl Entry {
    /// One line and its number, without a look at its hash.
    pub fn of_line(text: &str) -> Option<(u64, Self)> {
        let line: Line = serde_json::from_str(text).ok()?;
        Some((line.sequence, serde_json::from_str(line.entry.get()).ok()?))
    }
}

/// The end of the chain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Head {
    /// How many lines there have been.
    pub length: u64,
    pub hash: String,
}

fn line_hash(sequence: u64, previous: &str, entry: &RawValue) -> String {
    sha256_hex(format!("{sequence}\n{previous}\n{entry}"))
}

impl Head {
    /// The next line, with its line break.
    pub fn append(&mut self, entry: &Entry) -> serde_json::Result<String> {
        let entry = serde_json::value::to_raw_value(entry)?;
        let hash = line_hash(self.length, &self.hash, &entry);
        let line =
            serde_json::to_string(&Line { sequence: self.length, previous: &self.hash, hash: &hash, entry: &entry })?;
        *self = Self { length: self.length + 1, hash };
        Ok(line + "\n")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub verified: bool,
    /// The first thing that is wrong.
    pub problem: Option<String>,
    pub head: Head,
}

/// Reads lines in order, and goes on past damage so that the rest stays readable.
#[derive(Default)]
pub struct ChainReader {
    head: Head,
    first: Option<u64>,
    pruned_before: u64,
    problem: Option<String>,
}

impl ChainReader {
    pub fn read(&mut self, text: &str) -> Option<Entry> {
        let position = self.head.length;
        let Ok(line) = serde_json::from_str::<Line>(text) else {
            self.complain(format!("entry {position} is unreadable"));
            return None;
        };
        if line.hash != line_hash(line.sequence, line.previous, line.entry) {
            self.complain(format!("entry {} was altered", line.sequence));
        } else if self.first.is_some() && (line.sequence != position || line.previous != self.head.hash) {
            self.complain(format!("entries before entry {} are missing or were altered", line.sequence));
        }
        self.first.get_or_insert(line.sequence);
        self.head = Head { length: line.sequence.saturating_add(1), hash: line.hash.to_owned() };
        let entry = serde_json::from_str(line.entry.get())
            .inspect_err(|_| self.complain(format!("entry {} is unreadable", line.sequence)));
        if let Ok(Entry::Pruned { sequence, .. }) = entry {
            self.pruned_before = sequence;
        }
        entry.ok()
    }

    fn complain(&mut self, problem: String) {
        self.problem.get_or_insert(problem);
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    /// `expected` is the head as it was known before reading began.
    pub fn finish(mut self, expected: &Head) -> Verification {
        if let Some(first) = self.first.filter(|first| *first > self.pruned_before) {
            self.complain(format!("entries before entry {first} are missing"));
        }
        if self.head != *expected {
            self.complain(format!(
                "it ends after {} entries, not as written after {}",
                self.head.length, expected.length
            ));
        }
        Verification { verified: self.problem.is_none(), problem: self.problem, head: self.head }
    }
}
