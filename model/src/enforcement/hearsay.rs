//! What Kyverno says about violations, in its reports and Events.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Operation, PROBE_PREFIX,
    cel::{Dialect, USER},
};
use crate::{
    ledger::{Outcome, Source, Target},
    resources::Template,
};

const DRY_RUN: &str = "dry-run";

/// CEL for the end of a policy's message. It is the only place where Kyverno's records name the user.
pub(super) fn signature(template: Template, dialect: Dialect) -> String {
    format!("' [{template} ' + ({} ? '{DRY_RUN}' : request.operation) + ' by ' + {USER} + ']'", dialect.dry_run)
}

/// A violation of some Kyverno policy, which may or may not be Holdfast's.
#[derive(Clone, Debug, PartialEq)]
pub struct Hearsay {
    pub policy_name: String,
    pub target: Target,
    pub outcome: Outcome,
    pub source: Source,
    pub at: Timestamp,
    pub template: Option<Template>,
    pub operation: Option<Operation>,
    pub user: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    scope: Reference,
    #[serde(default)]
    results: Vec<ReportResult>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReportResult {
    policy: String,
    result: String,
    message: String,
    timestamp: Seconds,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Seconds {
    seconds: i64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Event {
    involved_object: Reference,
    related: Option<Reference>,
    action: String,
    message: String,
    event_time: Option<Timestamp>,
    last_timestamp: Option<Timestamp>,
    series: Option<Value>,
}

impl Hearsay {
    /// Reads a `PolicyReport` or an OpenReports `Report`. They hold only requests that were let through.
    pub fn from_report(json: &str) -> serde_json::Result<Vec<Self>> {
        let Report { scope, results } = serde_json::from_str(json)?;
        let failures = results.iter().filter(|result| matches!(result.result.as_str(), "fail" | "warn"));
        let read = failures.filter_map(|result| {
            let policy = result.policy.rsplit('/').next()?;
            let at = Timestamp::from_second(result.timestamp.seconds).ok()?;
            Self::new(policy, scope.clone(), &result.message, Outcome::Audited, Source::PolicyReport, at)
        });
        Ok(read.collect())
    }

    /// Reads a core Event with the reason `PolicyViolation`. The twin Event on the resource has no `related`.
    pub fn from_event(json: &str) -> serde_json::Result<Vec<Self>> {
        let event: Event = serde_json::from_str(json)?;
        let policy = &event.involved_object;
        let outcome = if event.action == "Resource Blocked" { Outcome::Refused } else { Outcome::Audited };
        let latest = event.series.and_then(|series| series["lastObservedTime"].as_str()?.parse().ok());
        let target = event.related.filter(|_| policy.kind.ends_with("Policy"));
        let read = target.zip(latest.or(event.event_time).or(event.last_timestamp)).and_then(|(target, at)| {
            Self::new(&policy.name, target, &event.message, outcome, Source::KyvernoEvent, at)
        });
        Ok(read.into_iter().collect())
    }

    /// Nothing for a dry run.
    fn new(
        policy: &str,
        target: Reference,
        message: &str,
        outcome: Outcome,
        source: Source,
        at: Timestamp,
    ) -> Option<Self> {
        let signed = message.match_indices(" [block-").find_map(|(start, _)| {
            let (template, rest) = message[start + 2..].split_once(' ')?;
            let (operation, rest) = rest.split_once(" by ")?;
            Some((template.parse().ok()?, operation, rest.split_once(']')?.0))
        });
        if target.name.starts_with(PROBE_PREFIX) || signed.is_some_and(|(_, operation, _)| operation == DRY_RUN) {
            return None;
        }
        Some(Self {
            policy_name: policy.to_owned(),
            target: Target { kind: target.kind, namespace: target.namespace, name: target.name, subresource: None },
            outcome,
            source,
            at,
            template: signed.map(|(template, ..)| template),
            operation: signed.and_then(|(_, operation, _)| operation.parse().ok()),
            user: signed.map(|(.., user)| user.to_owned()),
        })
    }
}
