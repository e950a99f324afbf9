use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::{enforcement::Operation, resources::Template};

/// One attempt, or a run of equal ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub id: u64,
    #[serde(flatten)]
    pub attempt: Attempt,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
    pub count: u64,
}

/// Who tried what against which rule. Kyverno's records may lack the user, the operation or the rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub plan_id: String,
    pub plan_name: String,
    /// Tells a plan from an earlier one with the same ID.
    pub plan_uid: String,
    #[serde(rename = "templateID")]
    pub template: Option<Template>,
    pub outcome: Outcome,
    pub user: Option<String>,
    pub operation: Option<Operation>,
    pub target: Target,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub subresource: Option<String>,
}

impl Target {
    /// The namespace that it is in, or that it is.
    pub fn home(&self) -> &str {
        if self.kind == "Namespace" { &self.name } else { &self.namespace }
    }
}

/// What this plan did with the request. Another plan may have decided otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Refused,
    Audited,
    /// An exemption let it through.
    Exempted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    #[strum(to_string = "witness")]
    Witness,
    #[strum(to_string = "policy report")]
    PolicyReport,
    #[strum(to_string = "Kyverno event")]
    KyvernoEvent,
}

impl Attempt {
    /// Such as "scale Deployment shop/checkout".
    pub fn action(&self) -> String {
        let verb = match (self.operation, self.target.subresource.as_deref()) {
            (_, Some("scale")) => "scale",
            (Some(Operation::Create), _) => "create",
            (Some(Operation::Update), _) => "update",
            (Some(Operation::Delete), _) => "delete",
            (None, _) => "change",
        };
        let Target { kind, namespace, name, .. } = &self.target;
        if namespace.is_empty() { format!("{verb} {kind} {name}") } else { format!("{verb} {kind} {namespace}/{name}") }
    }

    /// What a search for text looks at.
    pub(super) fn searchable(&self) -> String {
        let Target { kind, namespace, name, .. } = &self.target;
        format!("{} {kind} {namespace}/{name} {}", self.user.as_deref().unwrap_or_default(), self.plan_name)
    }
}

/// What the filters look at, apart from time and text.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Facet {
    plan_id: String,
    template: Option<Template>,
    pub namespace: String,
    pub outcome: Outcome,
}

impl Facet {
    pub fn of(Attempt { plan_id, template, outcome, target, .. }: &Attempt) -> Self {
        Self { plan_id: plan_id.clone(), template: *template, namespace: target.home().to_owned(), outcome: *outcome }
    }
}

/// Empty text matches everything.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ViolationQuery {
    /// Words that must all occur in the user, the object's kind, namespace and name, or the plan's name.
    pub q: String,
    /// A plan's ID.
    pub plan: String,
    pub namespace: String,
    pub outcome: Option<Outcome>,
    pub template: Option<Template>,
    pub since: Option<Timestamp>,
}

impl ViolationQuery {
    pub(super) fn takes(&self, facet: &Facet) -> bool {
        let (plan, namespace) = (self.plan.trim(), self.namespace.trim());
        self.outcome.is_none_or(|outcome| outcome == facet.outcome)
            && self.template.is_none_or(|template| Some(template) == facet.template)
            && (plan.is_empty() || plan.eq_ignore_ascii_case(&facet.plan_id))
            && (namespace.is_empty() || namespace.eq_ignore_ascii_case(&facet.namespace))
    }
}

/// One bar of the chart. A run of attempts counts where it ended.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Bucket {
    pub start: Timestamp,
    pub refused: u64,
    pub audited: u64,
    pub exempted: u64,
}
