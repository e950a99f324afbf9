use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::is_default;

pub const MOST_WEBHOOKS: usize = 20;

/// Where notifications are sent. Its `url` and `signingKey` are in the Secret `holdfast-webhook-<id>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Webhook {
    #[schemars(length(max = 63), regex(pattern = r"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"))]
    pub id: String,
    #[schemars(length(min = 1, max = 80))]
    pub name: String,
    pub format: WebhookFormat,
    /// What it is told. Left out: everything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kinds: Vec<NotificationKind>,
}

/// `slack` is for Slack's incoming webhooks and their like. `signed` follows the Standard Webhooks specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WebhookFormat {
    Slack,
    Signed,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NotificationKind {
    ApprovalAsked,
    ApprovalDecided,
    FreezeSoon,
    FreezeStarted,
    FreezeEnded,
    GlassBroken,
    Drift,
    Violations,
    Incident,
    Recovery,
    Rollback,
    RolesChanged,
}
