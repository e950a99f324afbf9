//! The life of the entries in `rollbacks[]`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    FieldError,
    discovery::ObjectRef,
    resources::{ApplicationSpec, RollbackEntry, RollbackStatus},
};

const FINISHED_ENTRIES_KEPT: usize = 10;
const MAX_REASON_CHARACTERS: usize = 300;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RollbackRequest {
    pub target_generation: i64,
    /// The ticks: objects to remove or restore that would otherwise be left alone.
    #[serde(default)]
    pub include: Vec<ObjectRef>,
    pub reason: Option<String>,
    /// Why it must pass a freeze.
    pub override_reason: Option<String>,
}

impl RollbackRequest {
    /// A reason that is blank counts as none.
    pub fn into_entry(self) -> Result<RollbackEntry, FieldError> {
        let tidy = |field, text: Option<String>| match text.as_deref().map(str::trim).unwrap_or_default() {
            "" => Ok(None),
            text if text.chars().count() <= MAX_REASON_CHARACTERS => Ok(Some(text.to_owned())),
            _ => Err(FieldError::new(field, format!("must be at most {MAX_REASON_CHARACTERS} characters"))),
        };
        Ok(RollbackEntry {
            target_generation: self.target_generation,
            include: self.include,
            reason: tidy("reason", self.reason)?,
            override_reason: tidy("overrideReason", self.override_reason)?,
            ..RollbackEntry::default()
        })
    }
}

impl RollbackEntry {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.status, RollbackStatus::Pending | RollbackStatus::InProgress)
    }
}

impl ApplicationSpec {
    /// The position of the rollback to work on: the one that was interrupted, or else the oldest that waits.
    pub fn next_rollback(&self) -> Option<usize> {
        let first = |status| self.rollbacks.iter().position(|entry| entry.status == status);
        first(RollbackStatus::InProgress).or(first(RollbackStatus::Pending))
    }

    pub fn drop_old_rollbacks(&mut self) {
        let finished = self.rollbacks.iter().filter(|entry| !entry.is_unfinished()).count();
        let oldest = self.rollbacks.extract_if(.., |entry| !entry.is_unfinished());
        oldest.take(finished.saturating_sub(FINISHED_ENTRIES_KEPT)).for_each(drop);
    }
}
