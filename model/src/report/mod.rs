//! The auditor's account of one plan, made from the ledger alone.

mod build;
mod document;
mod formats;

pub use document::Table;
pub(crate) use formats::inert;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::{
    ledger::{PlanRecord, Verification, Violation},
    resources::{Terms, TrustedController},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub format_version: u32,
    pub plan_id: String,
    pub generated_at: Timestamp,
    /// As last in force, or for a plan that never ran as last written. `journal` holds every version.
    pub terms: Terms,
    pub trusted_controllers: Vec<TrustedController>,
    pub in_force: Vec<Period>,
    pub gaps: Vec<Period>,
    /// Times when Holdfast or the witness was not recording.
    pub not_recording: Vec<Period>,
    pub attempts: Vec<Violation>,
    /// Approvals, exemptions, edits and the rest, oldest first.
    pub journal: Vec<PlanRecord>,
    pub ledger: Verification,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Period {
    pub from: Timestamp,
    /// Nothing while it lasts.
    pub to: Option<Timestamp>,
    pub note: String,
}

/// Displayed as its file extension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    #[default]
    Html,
    #[serde(rename = "md", alias = "markdown")]
    #[strum(to_string = "md")]
    Markdown,
    Json,
    Csv,
}

impl Format {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Html => "text/html; charset=utf-8",
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Json => "application/json",
            Self::Csv => "text/csv; charset=utf-8",
        }
    }
}
