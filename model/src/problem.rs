use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a request failed, as RFC 9457 has it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub status: u16,
    pub title: String,
    /// Fit to show to a person.
    pub detail: String,
    /// The parameter or field at fault, such as `timeRange.endAt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl Problem {
    pub const MEDIA_TYPE: &str = "application/problem+json";
}
