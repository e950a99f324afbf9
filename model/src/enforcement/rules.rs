//! A plan's templates joined with its scope, its exemptions and its probe: what every engine has to say.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{
    Address, ApiKind, Blueprint, DeployedKind, Operation, Output, Rendered,
    cel::{self, Dialect, STANDARD},
    identities, kyverno, native, scope,
    templates::{Clause, Protected, clause},
};
use crate::{
    FieldError,
    discovery::Kind,
    names::{NAMESPACE_LABEL, fingerprint, joined_id},
    plans::{Schedule, format_time},
    resources::{Mode, Template},
};

/// A probe is a dry-run create of a ConfigMap whose name starts so.
pub const PROBE_PREFIX: &str = "holdfast-probe-";
/// CEL's parser stops at 100,000 code points. The rest is room for the templates around the scope.
const MAX_SCOPE_LENGTH: usize = 85_000;

/// What a plan's policy says when it matches its probe.
pub fn probe_reply(probe_name: &str) -> String {
    format!("Holdfast is in force: {probe_name} matched")
}

/// One template's clauses, or the probe's.
pub(super) struct Rule {
    pub template: Option<Template>,
    pub clauses: Vec<Clause>,
}

impl Rule {
    pub fn shown_to_kyverno(&self) -> Vec<Clause> {
        self.on_kinds(kyverno_sees)
    }

    pub fn hidden_from_kyverno(&self) -> Vec<Clause> {
        self.on_kinds(|kind| !kyverno_sees(kind))
    }

    fn on_kinds(&self, keep: fn(&ApiKind) -> bool) -> Vec<Clause> {
        let mut clauses = self.clauses.clone();
        for clause in &mut clauses {
            clause.kinds.retain(keep);
        }
        clauses.retain(|clause| !clause.kinds.is_empty());
        clauses
    }
}

/// Its default configuration skips ReplicaSets, and a namespaced policy sees nothing cluster-scoped.
fn kyverno_sees(kind: &ApiKind) -> bool {
    kind.namespaced && kind.kind != "ReplicaSet"
}

pub struct RuleSet<'a> {
    pub(super) plan: &'a Blueprint<'a>,
    pub(super) rules: Vec<Rule>,
    kinds: Vec<ApiKind>,
    pub namespaces: BTreeSet<String>,
    /// Unique to these very policies, so a probe that is refused proves them and no earlier version.
    pub probe_name: String,
}

impl<'a> RuleSet<'a> {
    pub fn new(plan: &'a Blueprint<'a>) -> Result<Self, FieldError> {
        let excluded_whole = |kind: &ApiKind| {
            plan.terms
                .exclusions
                .iter()
                .any(|e| e.name.is_none() && e.namespace.is_none() && e.kind.eq_ignore_ascii_case(&kind.kind))
        };
        let kinds: Vec<ApiKind> = plan.kinds.iter().filter(|kind| !excluded_whole(kind)).cloned().collect();
        let protected = Protected { kinds: &kinds, owners: plan.owners, claim_droppers: plan.claim_droppers };
        let rules = plan
            .terms
            .policies
            .iter()
            .map(|policy| Rule { template: Some(policy.template), clauses: protected.clauses(policy) });
        let rules: Vec<Rule> = rules.filter(|rule| !rule.clauses.is_empty()).collect();
        if rules.is_empty() {
            return Err(FieldError::new("exclusions", "they leave the plan's policies nothing to protect"));
        }
        let mut set = Self {
            plan,
            rules,
            kinds,
            namespaces: plan.coverage.namespaces(&plan.terms.scope),
            probe_name: String::new(),
        };
        if set.in_scope(STANDARD).len() > MAX_SCOPE_LENGTH {
            let message =
                "these have too many objects to list in one policy; protect their namespaces, or split the plan";
            return Err(FieldError::new("scope.applicationIds", message));
        }
        let manifests: Vec<Value> = set.policies().into_iter().map(|policy| policy.manifest).collect();
        set.probe_name = format!("{PROBE_PREFIX}{}", fingerprint(&manifests));
        let probe =
            Clause { scoped: false, ..clause(&[Operation::Create], vec![Kind::ConfigMap.into()], &set.is_own_probe()) };
        set.rules.insert(0, Rule { template: None, clauses: vec![probe] });
        Ok(set)
    }

    /// The objects that enforce the plan.
    pub fn policies(&self) -> Vec<Rendered> {
        match self.plan.output {
            Output::Native => native::policy(self),
            Output::Kyverno => [kyverno::validating_policies(self), native::guard(self)].concat(),
            Output::KyvernoLegacy => [kyverno::legacy_policies(self), native::guard(self)].concat(),
        }
    }

    pub(super) fn name(&self) -> String {
        joined_id(self.plan.instance, self.plan.plan_id)
    }

    pub(super) fn object(&self, kind: DeployedKind, namespace: Option<&str>, name: String, body: Value) -> Rendered {
        let address = Address { kind, namespace: namespace.map(String::from), name };
        Rendered::new(address, self.plan.instance, Some(self.plan.plan_id), body)
    }

    pub(super) fn namespace_selector(&self) -> Value {
        json!({ "matchExpressions": [{ "key": NAMESPACE_LABEL, "operator": "In", "values": self.namespaces }] })
    }

    pub(super) fn in_scope(&self, dialect: Dialect) -> String {
        scope::in_scope(self.plan.terms, self.plan.coverage, &self.kinds, dialect)
    }

    fn is_own_probe(&self) -> String {
        format!("request.?name.orValue('') == '{}'", self.probe_name)
    }

    /// Whether the plan has a say in this request. With `heed_exemptions` off it is true for an exempt user too.
    pub(super) fn binds(&self, heed_exemptions: bool, dialect: Dialect) -> String {
        let block_autoscaler = self.plan.terms.policies.iter().any(|policy| policy.params.block_autoscaler);
        // Only the first refusal is reported, so no plan may refuse another's probe.
        let any_probe = format!("{} && request.?name.orValue('').startsWith('{PROBE_PREFIX}')", dialect.dry_run);
        let passes = [any_probe, identities::keeps_alive(self.plan.trusted, block_autoscaler, dialect)];
        let exempt = heed_exemptions.then(|| identities::is_exempt(self.plan.exemptions));
        format!("{} || !({})", self.is_own_probe(), cel::any(passes.into_iter().chain(exempt)))
    }

    /// Kyverno treats a message as a template, so there it holds no text of the user's.
    pub(super) fn message(&self, template: Option<Template>) -> String {
        let Some(template) = template else { return probe_reply(&self.probe_name) };
        let Blueprint { plan_id, terms, plan_url, output, .. } = self.plan;
        let own_words = *output == Output::Native;
        let plan = if own_words { format!("\"{}\" ({plan_id})", terms.name.trim()) } else { (*plan_id).to_owned() };
        let zone = Schedule::of(terms).map_or(TimeZone::UTC, |schedule| schedule.zone());
        let until = self.plan.until.map_or("it is canceled".to_owned(), |end| format_time(end, &zone));
        let contact =
            if own_words && !terms.contact.is_empty() { format!("{} or ", terms.contact) } else { String::new() };
        let next_step = match terms.mode {
            Mode::Enforce => format!("To ask for an exemption: {contact}{plan_url}"),
            Mode::Audit => format!("It is only auditing, so this is recorded and not refused: {plan_url}"),
        };
        format!("Holdfast plan {plan} forbids {} until {until}. {next_step}", template.forbids())
            .replace(char::is_control, " ")
    }
}

impl Clause {
    pub fn resource(&self, kind: &ApiKind) -> String {
        if self.subresource.is_empty() { kind.plural.clone() } else { format!("{}/{}", kind.plural, self.subresource) }
    }

    /// A policy sees the requests of all its clauses, so each first checks that the request is one of its own.
    fn applies(&self, dialect: Dialect) -> String {
        let resources = cel::list(self.kinds.iter().map(|kind| format!("{}.{}", kind.plural, kind.group)));
        format!(
            "request.operation in {} && {} == '{}' && request.resource.resource + '.' + request.resource.group in {resources} && ({})",
            cel::list(self.operations.iter().map(Operation::to_string)),
            dialect.subresource,
            self.subresource,
            self.condition,
        )
    }
}

/// "This request violates one of the clauses."
pub(super) fn violates(clauses: &[Clause], in_scope: &str, dialect: Dialect) -> String {
    let any_of = |scoped| {
        cel::any(clauses.iter().filter(|clause| clause.scoped == scoped).map(|clause| clause.applies(dialect)))
    };
    let scoped = clauses.iter().any(|clause| clause.scoped).then(|| cel::all([any_of(true), in_scope.to_owned()]));
    cel::any(scoped.into_iter().chain([any_of(false)]))
}

/// The fewest admission rules that match exactly the clauses' requests.
pub(super) fn resource_rules<'a>(clauses: impl IntoIterator<Item = &'a Clause>) -> Vec<Value> {
    let mut operations = BTreeMap::<_, BTreeSet<Operation>>::new();
    for clause in clauses {
        for kind in &clause.kinds {
            operations
                .entry((&kind.group, kind.namespaced, clause.resource(kind)))
                .or_default()
                .extend(clause.operations);
        }
    }
    let mut resources = BTreeMap::<_, Vec<String>>::new();
    for ((group, namespaced, resource), operations) in operations {
        resources.entry((group, namespaced, operations)).or_default().push(resource);
    }
    let rules = resources.into_iter().map(|((group, namespaced, operations), resources)| {
        let scope = if namespaced { "Namespaced" } else { "Cluster" };
        json!({ "apiGroups": [group], "apiVersions": ["*"], "operations": operations, "resources": resources, "scope": scope })
    });
    rules.collect()
}
