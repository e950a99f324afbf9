//! What to do next, given what Helm has recorded of a release.

use std::collections::BTreeMap;

use kube::ResourceExt;
use serde_json::Value;

use super::{RETRY_ANNOTATION, pinned_version};
use crate::{
    names::{INSTANCE_LABEL, fingerprint},
    resources::TrilioVaultManager,
};

const REQUEST_LABEL: &str = "erpi.telark/request";
const ATTEMPT_LABEL: &str = "erpi.telark/attempt";

/// The labels that Holdfast puts on each revision. They are all that it has to remember across a restart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The namespace of the Holdfast that made the release.
    pub owner: String,
    /// Stands for the version and the values.
    pub request: String,
    /// Changes whenever someone gives a reason to try again.
    pub attempt: String,
}

impl Stamp {
    pub fn wanted(instance: &TrilioVaultManager, values: &Value, chart: &str, owner: &str) -> Self {
        let version = pinned_version(&instance.spec).map(|version| version.map(|version| version.to_string()));
        let occasion = (instance.uid(), instance.metadata.generation, instance.annotations().get(RETRY_ANNOTATION));
        Self {
            owner: owner.to_owned(),
            request: fingerprint(&(version, values)),
            attempt: fingerprint(&(occasion, chart)),
        }
    }

    pub fn labels(&self) -> BTreeMap<&'static str, &str> {
        [(INSTANCE_LABEL, &*self.owner), (REQUEST_LABEL, &self.request), (ATTEMPT_LABEL, &self.attempt)].into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RevisionState {
    Deployed,
    Superseded,
    Failed,
    /// Removed with `--keep-history`.
    Uninstalled,
    /// Helm is at work on it, or was when it died.
    Pending,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub number: i64,
    pub state: RevisionState,
    pub stamp: Stamp,
}

impl Revision {
    /// From the labels of the Secret in which Helm keeps it.
    pub fn from_labels(labels: &BTreeMap<String, String>) -> Option<Self> {
        let label = |key| labels.get(key).cloned().unwrap_or_default();
        let state = match label("status").as_str() {
            "deployed" => RevisionState::Deployed,
            "superseded" => RevisionState::Superseded,
            "failed" => RevisionState::Failed,
            "uninstalled" => RevisionState::Uninstalled,
            _ => RevisionState::Pending,
        };
        let stamp =
            Stamp { owner: label(INSTANCE_LABEL), request: label(REQUEST_LABEL), attempt: label(ATTEMPT_LABEL) };
        Some(Self { number: label("version").parse().ok()?, state, stamp })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Someone else made the release.
    LeaveAlone,
    Install,
    Upgrade,
    /// Uninstalls what an install left that never succeeded, since it would block the next.
    ClearLeftovers,
    RollBack {
        to: i64,
    },
    /// This very attempt failed and was rolled back. Repeating it would only disturb the release again.
    GiveUp {
        failed: i64,
    },
    Keep,
}

/// A release's revisions, oldest first.
#[derive(Clone, Debug, Default)]
pub struct ReleaseHistory(Vec<Revision>);

impl FromIterator<Revision> for ReleaseHistory {
    fn from_iter<T: IntoIterator<Item = Revision>>(revisions: T) -> Self {
        let mut revisions = Vec::from_iter(revisions);
        revisions.sort_by_key(|revision| revision.number);
        Self(revisions)
    }
}

impl ReleaseHistory {
    pub fn is_owned_by(&self, owner: &str) -> bool {
        !self.0.is_empty() && self.0.iter().all(|revision| revision.stamp.owner == owner)
    }

    pub fn is_pending(&self) -> bool {
        self.0.last().is_some_and(|latest| latest.state == RevisionState::Pending)
    }

    pub fn latest_failure(&self) -> Option<i64> {
        self.0.iter().rfind(|revision| revision.state == RevisionState::Failed).map(|revision| revision.number)
    }

    /// The newest revision that succeeded, unless the release was uninstalled since.
    pub fn running(&self) -> Option<&Revision> {
        let since = self.0.iter().rev().take_while(|revision| revision.state != RevisionState::Uninstalled);
        let newest = |state| since.clone().find(|revision| revision.state == state);
        newest(RevisionState::Deployed).or_else(|| newest(RevisionState::Superseded))
    }

    /// A pending revision counts as abandoned: whoever asks has waited for any Helm that is still at work.
    pub fn remedy(&self, wanted: &Stamp) -> Remedy {
        let Some(latest) = self.0.last() else { return Remedy::Install };
        if !self.is_owned_by(&wanted.owner) {
            return Remedy::LeaveAlone;
        }
        let Some(running) = self.running() else { return Remedy::ClearLeftovers };
        let failed =
            self.0.iter().rfind(|revision| revision.state == RevisionState::Failed && revision.stamp == *wanted);
        let is_current = running.stamp.request == wanted.request;
        match (latest.state, failed) {
            (RevisionState::Deployed, _) if is_current => Remedy::Keep,
            (RevisionState::Deployed, Some(failed)) => Remedy::GiveUp { failed: failed.number },
            // A new spec is also the way out of a rollback that keeps failing.
            (RevisionState::Deployed | RevisionState::Failed, None) if !is_current => Remedy::Upgrade,
            _ => Remedy::RollBack { to: running.number },
        }
    }
}
