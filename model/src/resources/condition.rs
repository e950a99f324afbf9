use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One aspect of a resource's state, for `kubectl wait`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub aspect: String,
    pub status: ConditionStatus,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    pub message: String,
    /// The `metadata.generation` that this describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    pub last_transition_time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ConditionStatus {
    True,
    False,
    Unknown,
}

impl Condition {
    pub fn ready(ready: bool, reason: &str, message: &str, now: Timestamp) -> Self {
        Self {
            aspect: "Ready".to_owned(),
            status: if ready { ConditionStatus::True } else { ConditionStatus::False },
            reason: reason.to_owned(),
            message: message.to_owned(),
            observed_generation: None,
            last_transition_time: now,
        }
    }

    /// Replaces the condition of the same type, whose transition time stands unless the status changes.
    pub fn set_in(mut self, conditions: &mut Vec<Self>) {
        match conditions.iter_mut().find(|existing| existing.aspect == self.aspect) {
            Some(existing) => {
                if existing.status == self.status {
                    self.last_transition_time = existing.last_transition_time;
                }
                *existing = self;
            }
            None => conditions.push(self),
        }
    }
}
