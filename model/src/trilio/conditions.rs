//! An instance's conditions, in the only words that Trilio's CRD accepts.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::resources::{
    ConditionStatus::{self, False, True, Unknown},
    TrilioCondition, TrilioReason, TrilioStage, TrilioStatus, TrilioVaultManager,
};

const MAX_MESSAGE_BYTES: usize = 2000;
/// The rest of the finalizer is the namespace of the Holdfast that looks after the instance.
pub const FINALIZER_PREFIX: &str = "uninstall.erpi.telark/";

/// The namespace of the Holdfast that has taken the instance on.
pub fn claimed_by(instance: &TrilioVaultManager) -> Option<&str> {
    instance.metadata.finalizers.iter().flatten().find_map(|finalizer| finalizer.strip_prefix(FINALIZER_PREFIX))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Settled,
    Working(String),
    Failed(TrilioReason, String),
    /// Nothing was tried, and nothing will be until the cause is gone.
    Refused(String),
}

impl TrilioStatus {
    /// Sets the conditions from `progress` and from the release that the status names.
    pub fn report(&mut self, progress: &Progress, warnings: &[String], now: Timestamp) {
        use TrilioReason::*;
        use TrilioStage::*;
        let condition = |stage, status: ConditionStatus, reason, message: &str| {
            let unchanged = self.conditions.iter().find(|old| old.stage == stage && old.status == status);
            let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
            TrilioCondition {
                stage,
                status,
                reason,
                message: Some(message.to_owned()).filter(|message| !message.is_empty()),
                last_transition_time: unchanged.and_then(|old| old.last_transition_time).or(Some(now)),
            }
        };
        let warnings: Vec<String> = warnings.iter().map(|warning| format!("Warning: {warning}.")).collect();
        let mut conditions = vec![condition(Initialized, True, None, &warnings.join(" "))];
        conditions.push(match (self.helm_revision, progress) {
            (Some(revision), _) => {
                let version = self.release_version.as_deref().unwrap_or_default();
                let reason = if revision == 1 { InstallSuccessful } else { UpdateSuccessful };
                condition(Deployed, True, Some(reason), &format!("revision {revision} runs version {version}"))
            }
            (None, Progress::Working(message)) => condition(Deployed, Unknown, None, message),
            (None, _) => condition(Deployed, False, None, ""),
        });
        if let Some(revision) = self.helm_revision {
            conditions.extend(match progress {
                Progress::Settled => (revision > 1).then(|| condition(Updated, True, Some(UpdateSuccessful), "")),
                Progress::Working(message) => Some(condition(Updated, Unknown, None, message)),
                Progress::Failed(..) | Progress::Refused(_) => Some(condition(Updated, False, None, "")),
            });
        }
        conditions.extend(match progress {
            Progress::Failed(reason, message) => Some(condition(ReleaseFailed, True, Some(*reason), message)),
            Progress::Refused(message) => Some(condition(Irreconcilable, True, Some(ReconcileError), message)),
            Progress::Settled | Progress::Working(_) => None,
        });
        self.status = conditions.iter().rfind(|condition| condition.status == True).map(|last| last.stage.to_string());
        self.conditions = conditions;
    }
}

/// The conditions in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InstanceState {
    Waiting,
    Installing,
    Deployed,
    Upgrading,
    Uninstalling,
    Failed,
    Refused,
}

/// With the message of the condition that decides it.
pub fn instance_state(instance: &TrilioVaultManager) -> (InstanceState, Option<String>) {
    let mut conditions: Vec<&TrilioCondition> = instance.status.iter().flat_map(|status| &status.conditions).collect();
    // Holdfast puts the deciding one last. Trilio's operator keeps past ones, in no promised order.
    let by_holdfast = conditions.iter().any(|condition| condition.status != True) || claimed_by(instance).is_some();
    if !by_holdfast {
        conditions.sort_by_key(|condition| condition.last_transition_time);
    }
    let deciding = conditions.into_iter().rfind(|condition| condition.status != False);
    let state = match deciding.map(|condition| (condition.stage, condition.status, condition.reason)) {
        Some((_, _, Some(TrilioReason::UninstallError))) => InstanceState::Failed,
        _ if instance.metadata.deletion_timestamp.is_some() => return (InstanceState::Uninstalling, None),
        None => InstanceState::Waiting,
        Some((TrilioStage::Deployed | TrilioStage::Updated, True, _)) => InstanceState::Deployed,
        Some((TrilioStage::Initialized | TrilioStage::Deployed, ..)) => InstanceState::Installing,
        Some((TrilioStage::Updated, ..)) => InstanceState::Upgrading,
        Some((TrilioStage::ReleaseFailed, ..)) => InstanceState::Failed,
        Some((TrilioStage::Irreconcilable, ..)) => InstanceState::Refused,
    };
    (state, deciding.and_then(|condition| condition.message.clone()))
}
