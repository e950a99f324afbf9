//! A pod's status, in a real kubelet's words.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    net::Ipv4Addr,
};

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{
        Container, ContainerState, ContainerStateRunning, ContainerStateTerminated, ContainerStateWaiting,
        ContainerStatus, Pod, PodCondition, PodStatus,
    },
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::ResourceExt;

use super::fate::{Crash, Fate};

/// Below a Job's default backoff limit, so that a crash loop lasts.
const RESTARTS_IN_A_CRASH_LOOP: i32 = 4;

/// The fate of one of a pod's containers.
pub struct Outcome<'a> {
    pub name: &'a str,
    pub image: &'a str,
    pub init: bool,
    pub fate: Fate,
}

pub fn is_final(pod: &Pod) -> bool {
    matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Succeeded" | "Failed"))
}

pub fn has_started(pod: &Pod, container: &Container) -> bool {
    reported(pod).any(|status| {
        status.name == container.name
            && Some(&status.image) == container.image.as_ref()
            && status.container_id.is_some()
    })
}

/// Whether the pod's status already tells these outcomes, timestamps aside.
pub fn is_reported(pod: &Pod, outcomes: &[Outcome]) -> bool {
    let gist = |status: &ContainerStatus| {
        (status.image.clone(), status.ready, status.state.as_ref().and_then(|state| state.waiting.clone()))
    };
    reported(pod).map(gist).eq(outcomes.iter().map(|outcome| gist(&of_container(pod, outcome))))
}

pub fn of_pod(pod: &Pod, outcomes: &[Outcome]) -> PodStatus {
    let (init, main): (Vec<_>, Vec<_>) = outcomes.iter().partition(|outcome| outcome.init);
    let statuses = |outcomes: &[&Outcome]| Some(outcomes.iter().map(|outcome| of_container(pod, outcome)).collect());
    let finished = main.iter().all(|outcome| outcome.fate == Fate::Completed);
    let phase = if outcomes.iter().any(|outcome| matches!(outcome.fate, Fate::Crashed(_))) {
        "Failed"
    } else if finished {
        "Succeeded"
    } else if main.iter().all(|outcome| outcome.fate.has_started()) {
        "Running"
    } else {
        "Pending"
    };

    let incomplete: Vec<_> =
        init.iter().filter(|outcome| !outcome.fate.is_good()).map(|outcome| outcome.name).collect();
    let unready: Vec<_> =
        main.iter().filter(|outcome| outcome.fate != Fate::Ready).map(|outcome| outcome.name).collect();
    let unready_reason = if finished { "PodCompleted" } else { "ContainersNotReady" };
    PodStatus {
        phase: Some(phase.to_owned()),
        conditions: Some(vec![
            condition("Initialized", "ContainersNotInitialized", "incomplete", &incomplete),
            condition("ContainersReady", unready_reason, "unready", &unready),
            condition("Ready", unready_reason, "unready", &unready),
        ]),
        pod_ip: Some(address(pod).to_string()),
        start_time: pod.creation_timestamp(),
        init_container_statuses: statuses(&init),
        container_statuses: statuses(&main),
        ..PodStatus::default()
    }
}

/// Names the pod as the kubelet's messages do.
pub fn describe(pod: &Pod) -> String {
    format!("{}_{}({})", pod.name_any(), pod.namespace().unwrap_or_default(), pod.uid().unwrap_or_default())
}

fn reported(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status
        .iter()
        .flat_map(|status| status.init_container_statuses.iter().chain(&status.container_statuses))
        .flatten()
}

fn of_container(pod: &Pod, outcome: &Outcome) -> ContainerStatus {
    let Outcome { name, image, init, fate } = outcome;
    let state = match fate {
        Fate::Ready | Fate::Unready => {
            ContainerState { running: Some(ContainerStateRunning { started_at: now() }), ..ContainerState::default() }
        }
        Fate::Completed => terminated("Completed", 0),
        Fate::Crashed(crash) => crashed(*crash),
        Fate::Blocked => waiting("PodInitializing", None),
        Fate::ImageMissing => waiting("ImagePullBackOff", Some(format!("Back-off pulling image {image:?}"))),
        Fate::SourceMissing(source) => waiting("CreateContainerConfigError", Some(format!("{source} not found"))),
        Fate::CrashLooping(_) => waiting(
            "CrashLoopBackOff",
            Some(format!("back-off 1m20s restarting failed container={name} pod={}", describe(pod))),
        ),
    };
    let (restart_count, last_state) = match fate {
        Fate::CrashLooping(crash) => (RESTARTS_IN_A_CRASH_LOOP, Some(crashed(*crash))),
        _ => (0, None),
    };
    ContainerStatus {
        name: (*name).to_owned(),
        image: (*image).to_owned(),
        container_id: fate.has_started().then(|| format!("sandbox://{}-{name}", pod.uid().unwrap_or_default())),
        ready: *fate == Fate::Ready || (*init && *fate == Fate::Completed),
        started: Some(state.running.is_some()),
        state: Some(state),
        restart_count,
        last_state,
        ..ContainerStatus::default()
    }
}

fn condition(kind: &str, reason: &str, adjective: &str, culprits: &[&str]) -> PodCondition {
    let (status, reason, message) = match culprits {
        // Empty rather than absent, so that the patch clears an earlier reason.
        [] => ("True", "", String::new()),
        _ => ("False", reason, format!("containers with {adjective} status: [{}]", culprits.join(" "))),
    };
    PodCondition {
        type_: kind.to_owned(),
        status: status.to_owned(),
        reason: Some(reason.to_owned()),
        message: Some(message),
        last_transition_time: now(),
        ..PodCondition::default()
    }
}

fn waiting(reason: &str, message: Option<String>) -> ContainerState {
    let waiting = ContainerStateWaiting { reason: Some(reason.to_owned()), message };
    ContainerState { waiting: Some(waiting), ..ContainerState::default() }
}

fn crashed(crash: Crash) -> ContainerState {
    match crash {
        Crash::Error => terminated("Error", 1),
        Crash::OutOfMemory => terminated("OOMKilled", 137),
    }
}

fn terminated(reason: &str, exit_code: i32) -> ContainerState {
    let terminated = ContainerStateTerminated {
        reason: Some(reason.to_owned()),
        exit_code,
        started_at: now(),
        finished_at: now(),
        ..ContainerStateTerminated::default()
    };
    ContainerState { terminated: Some(terminated), ..ContainerState::default() }
}

/// Stable for the pod's life, and outside the Service range. Nothing connects to it.
fn address(pod: &Pod) -> Ipv4Addr {
    let mut hasher = DefaultHasher::new();
    pod.uid().hash(&mut hasher);
    let [second, third, fourth, ..] = hasher.finish().to_le_bytes();
    Ipv4Addr::new(10, second | 0x80, third, fourth)
}

fn now() -> Option<Time> {
    Some(Time(Timestamp::now()))
}
