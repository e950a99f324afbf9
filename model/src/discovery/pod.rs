//! A pod, cut down to what explains its workload's health.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, ObjectRef, parse::Metadata};

const MAX_REASON_LENGTH: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Pod {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
    pub workload: Option<ObjectRef>,
    pub state: PodState,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum PodState {
    Ready,
    /// Not ready, but it may still get there unaided.
    Waiting {
        since: Timestamp,
        reason: String,
    },
    /// Not ready, for a reason that will not pass unaided.
    Failing {
        reason: String,
    },
    /// Succeeded, failed for good, or being deleted.
    Finished,
}

#[derive(Deserialize)]
struct RawPod<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status {
    phase: String,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

/// A status condition of a pod or a workload.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Condition {
    #[serde(rename = "type")]
    pub aspect: String,
    pub status: String,
    #[serde(flatten)]
    pub cause: Cause,
    pub last_transition_time: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Cause {
    pub reason: String,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ContainerStatus {
    state: ContainerState,
    last_state: ContainerState,
}

#[derive(Default, Deserialize)]
struct ContainerState {
    waiting: Option<Cause>,
    terminated: Option<Cause>,
}

impl Cause {
    pub fn describe(&self) -> String {
        let text =
            if self.message.is_empty() { self.reason.clone() } else { format!("{}: {}", self.reason, self.message) };
        text.chars().take(MAX_REASON_LENGTH).collect()
    }
}

impl Pod {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let RawPod { metadata, status } = serde_json::from_str(json)?;
        let namespace: Arc<str> = metadata.namespace.as_ref().into();
        let workload = metadata.owner_references.iter().find(|owner| owner.controller).and_then(|owner| {
            // A Deployment names each ReplicaSet after itself and the template's hash, which saves watching them.
            let (kind, name) = match (owner.kind.as_str(), metadata.labels.text("pod-template-hash")) {
                ("ReplicaSet", Some(hash)) => (Kind::Deployment, owner.name.strip_suffix(hash)?.strip_suffix('-')?),
                (kind, _) => (kind.parse().ok()?, owner.name.as_str()),
            };
            Some(ObjectRef::new(kind, namespace.clone(), name))
        });
        let state = match metadata.deletion_timestamp {
            Some(_) => PodState::Finished,
            None => status.state(metadata.creation_timestamp.unwrap_or_default()),
        };
        Ok(Self { namespace, name: metadata.name.as_ref().into(), workload, state })
    }
}

impl Status {
    fn state(&self, created: Timestamp) -> PodState {
        let condition = |aspect| self.conditions.iter().find(|condition| condition.aspect == aspect);
        let ready = condition("Ready");
        if matches!(self.phase.as_str(), "Succeeded" | "Failed") {
            return PodState::Finished;
        }
        if ready.is_some_and(|ready| ready.status == "True") {
            return PodState::Ready;
        }
        let mut containers = self.init_container_statuses.iter().chain(&self.container_statuses);
        if let Some(reason) = containers.find_map(ContainerStatus::failure) {
            return PodState::Failing { reason };
        }
        let reason = match condition("PodScheduled").filter(|scheduled| scheduled.status == "False") {
            Some(unscheduled) => unscheduled.cause.describe(),
            None if self.phase == "Running" => "not passing its readiness probe".to_owned(),
            None => "starting".to_owned(),
        };
        PodState::Waiting { since: ready.and_then(|ready| ready.last_transition_time).unwrap_or(created), reason }
    }
}

impl ContainerStatus {
    /// A crash-looping container alternates between waiting and terminated; both give the same answer.
    fn failure(&self) -> Option<String> {
        let last_exit = self.last_state.terminated.as_ref();
        let crash = |exit: Option<&Cause>| match exit {
            Some(exit) if exit.reason == "OOMKilled" => "CrashLoopBackOff: out of memory (OOMKilled)".to_owned(),
            _ => "CrashLoopBackOff".to_owned(),
        };
        if let Some(exit) = self.state.terminated.as_ref().filter(|exit| exit.reason != "Completed") {
            return last_exit.map(|_| crash(Some(exit)));
        }
        let waiting = self.state.waiting.as_ref()?;
        match waiting.reason.as_str() {
            "" | "ContainerCreating" | "PodInitializing" => None,
            "CrashLoopBackOff" => Some(crash(last_exit)),
            "ErrImagePull" | "ImagePullBackOff" => Some("ImagePullBackOff: the image cannot be pulled".to_owned()),
            _ => Some(waiting.describe()),
        }
    }
}
