//! The record of who signed in, who was refused, and who changed what through Holdfast.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, VariantArray};

use crate::{
    access::{Action, Actor},
    paging::mentions,
    report::inert,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditRecord {
    pub at: Timestamp,
    pub actor: Actor,
    pub kind: AuditKind,
    /// The right that was used. A change to one's own account needs none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// What was changed, or asked for.
    pub target: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub before: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub after: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AuditKind {
    SignIn,
    SignOut,
    Refusal,
    Change,
    /// The audit log or a report was taken away.
    Export,
}

impl AuditRecord {
    pub fn new(at: Timestamp, actor: Actor, kind: AuditKind, target: impl Into<String>) -> Self {
        let (before, after) = (Value::Null, Value::Null);
        Self { at, actor, kind, action: None, target: target.into(), detail: String::new(), before, after }
    }

    /// In the order of [`AuditFormat::header`].
    fn cells(&self) -> [String; 8] {
        let json = |value: &Value| if value.is_null() { String::new() } else { value.to_string() };
        [
            self.at.to_string(),
            self.actor.to_string(),
            self.kind.to_string(),
            self.action.map(|action| action.to_string()).unwrap_or_default(),
            self.target.clone(),
            self.detail.clone(),
            json(&self.before),
            json(&self.after),
        ]
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditPage {
    /// Newest first.
    pub items: Vec<AuditRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Empty text matches everything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditQuery {
    /// Words that must all occur in the entry.
    pub q: String,
    /// Part of a name.
    pub actor: String,
    pub kind: Option<AuditKind>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl AuditQuery {
    pub fn matches(&self, record: &AuditRecord) -> bool {
        let has_words = || {
            let text = record.cells().join("\n");
            self.q.split_whitespace().all(|word| mentions(&text, word))
        };
        self.kind.is_none_or(|kind| kind == record.kind)
            && self.since.is_none_or(|since| since <= record.at)
            && self.until.is_none_or(|until| record.at <= until)
            && mentions(&record.actor.to_string(), self.actor.trim())
            && (self.q.is_empty() || has_words())
    }
}

/// Displayed as its file extension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AuditFormat {
    #[default]
    Csv,
    /// One JSON object on each line.
    Jsonl,
}

impl AuditFormat {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Jsonl => "application/jsonl",
        }
    }

    pub fn header(self) -> &'static str {
        match self {
            Self::Csv => "Time,Actor,Kind,Action,Target,Detail,Before,After\n",
            Self::Jsonl => "",
        }
    }

    pub fn lines<'a>(self, records: impl Iterator<Item = &'a AuditRecord>) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for record in records {
            match self {
                Self::Csv => csv::Writer::from_writer(&mut bytes).write_record(record.cells().map(|it| inert(&it)))?,
                Self::Jsonl => {
                    serde_json::to_writer(&mut bytes, record)?;
                    bytes.push(b'\n');
                }
            }
        }
        Ok(bytes)
    }
}
