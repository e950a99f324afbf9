//! Why an application's health dropped.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::Brief;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub since: Timestamp,
    pub cause: Cause,
    pub evidence: Vec<Evidence>,
    /// The change that came just before.
    pub suspect: Option<Brief>,
    /// The last generation before that change that was seen healthy.
    pub last_healthy: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// Such as "Pod web-5d8f-x2k" or "Event on Pod web-5d8f-x2k".
    pub source: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[strum(to_string = "Out of memory")]
    OutOfMemory,
    #[strum(to_string = "An image cannot be pulled")]
    ImagePull,
    #[strum(to_string = "A ConfigMap or Secret is missing")]
    MissingSource,
    #[strum(to_string = "A probe is failing")]
    FailingProbe,
    #[strum(to_string = "A container keeps crashing")]
    CrashLoop,
    #[strum(to_string = "Pods were evicted")]
    Eviction,
    #[strum(to_string = "Pods cannot be scheduled")]
    Unschedulable,
    #[strum(to_string = "The rollout is stuck")]
    StuckRollout,
    #[strum(to_string = "Pods are not ready")]
    Unknown,
}

/// In Kubernetes' own words. A cause comes before its symptoms: a container that runs out of memory also crashes.
const SIGNS: [(Cause, &[&str]); 9] = [
    (Cause::OutOfMemory, &["OOMKilled"]),
    (Cause::ImagePull, &["ImagePull", "InvalidImageName", "ErrImageNeverPull", "Failed to pull image"]),
    (Cause::MissingSource, &["configmap \"", "secret \"", "couldn't find key"]),
    (Cause::FailingProbe, &["Liveness probe failed", "Startup probe failed"]),
    (Cause::CrashLoop, &["CrashLoopBackOff", "BackoffLimitExceeded"]),
    (Cause::Eviction, &["Evicted"]),
    (Cause::Unschedulable, &["Unschedulable", "FailedScheduling"]),
    (Cause::FailingProbe, &["Readiness probe failed", "readiness probe"]),
    (Cause::StuckRollout, &["ProgressDeadlineExceeded", "FailedCreate", "no pod has been created"]),
];

impl Cause {
    pub fn shown_by(evidence: &[Evidence]) -> Self {
        let is_seen = |sign: &&str| evidence.iter().any(|evidence| evidence.text.contains(sign));
        SIGNS.iter().find(|(_, signs)| signs.iter().any(is_seen)).map_or(Self::Unknown, |(cause, _)| *cause)
    }
}
