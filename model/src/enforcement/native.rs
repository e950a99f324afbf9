//! The API server's own engine: a ValidatingAdmissionPolicy and its binding.

use serde_json::{Value, json};

use super::{
    ApiKind, DeployedKind, Operation, Rendered, RuleSet,
    cel::{self, STANDARD},
    identities::is_kubernetes,
    rules::{resource_rules, violates},
    templates::{Clause, clause},
};
use crate::{names::PLAN_LABEL, resources::Mode};

/// CEL's parser stops at so many code points.
const MAX_EXPRESSION_LENGTH: usize = 100_000;

/// Most of the API server's work is converting the object, which it does once for the match conditions and three
/// times more for the validations. So a write that breaks no rule goes no further than this, where the scope fits.
fn concerns(set: &RuleSet) -> String {
    let clauses: Vec<Clause> = set.rules.iter().flat_map(|rule| rule.clauses.clone()).collect();
    let binds = set.binds(true, STANDARD);
    let breaks_a_rule = cel::all([binds.clone(), violates(&clauses, &set.in_scope(STANDARD), STANDARD)]);
    if breaks_a_rule.len() < MAX_EXPRESSION_LENGTH { breaks_a_rule } else { binds }
}

pub(super) fn policy(set: &RuleSet) -> Vec<Rendered> {
    let validations = set
        .rules
        .iter()
        .map(|rule| validation(&violates(&rule.clauses, "variables.inScope", STANDARD), &set.message(rule.template)));
    let spec = json!({
        "matchConstraints": constraints(set, set.rules.iter().flat_map(|rule| &rule.clauses)),
        "matchConditions": [{ "name": "concerns-the-plan", "expression": concerns(set) }],
        "validations": validations.collect::<Vec<_>>(),
    });
    bound(set, set.name(), spec)
}

/// Guards what a namespaced Kyverno policy cannot: what Kyverno is not shown, and the policies themselves.
pub(super) fn guard(set: &RuleSet) -> Vec<Rendered> {
    let kyverno_kinds = [DeployedKind::NamespacedValidatingPolicy, DeployedKind::Policy].map(|kind| {
        let resource = kind.api_resource();
        ApiKind::new(&resource.group, &resource.version, &resource.kind, &resource.plural)
    });
    // Whoever may delete this guard, Holdfast included, is not hindered by it.
    let tampering = format!(
        "oldObject.metadata.?labels[?'{PLAN_LABEL}'].orValue('') == {} && !({}) && !authorizer\
         .group('admissionregistration.k8s.io').resource('validatingadmissionpolicies').check('delete').allowed()",
        cel::string(set.plan.plan_id),
        is_kubernetes(),
    );
    let tampering =
        Clause { scoped: false, ..clause(&[Operation::Update, Operation::Delete], kyverno_kinds.into(), &tampering) };
    let message = format!("This policy belongs to Holdfast plan {}: {}", set.plan.plan_id, set.plan.plan_url);
    let mut guarded = vec![tampering];
    let mut validations = vec![validation(&violates(&guarded, "true", STANDARD), &message)];
    for rule in &set.rules {
        let clauses = rule.hidden_from_kyverno();
        if !clauses.is_empty() {
            let violation = cel::all([violates(&clauses, "variables.inScope", STANDARD), set.binds(true, STANDARD)]);
            validations.push(validation(&violation, &set.message(rule.template)));
            guarded.extend(clauses);
        }
    }
    let spec = json!({ "matchConstraints": constraints(set, &guarded), "validations": validations });
    bound(set, format!("guard-of.{}", set.name()), spec)
}

fn validation(violation: &str, message: &str) -> Value {
    json!({ "expression": format!("!({violation})"), "message": message, "reason": "Forbidden" })
}

fn constraints<'a>(set: &RuleSet, clauses: impl IntoIterator<Item = &'a Clause>) -> Value {
    json!({ "matchPolicy": "Exact", "namespaceSelector": set.namespace_selector(), "resourceRules": resource_rules(clauses) })
}

fn bound(set: &RuleSet, name: String, mut spec: Value) -> Vec<Rendered> {
    spec["variables"] = json!([{ "name": "inScope", "expression": set.in_scope(STANDARD) }]);
    spec["failurePolicy"] = "Fail".into();
    let actions: &[&str] = match set.plan.terms.mode {
        Mode::Enforce => &["Deny"],
        Mode::Audit => &["Warn", "Audit"],
    };
    let binding = json!({ "policyName": name, "validationActions": actions });
    vec![
        set.object(DeployedKind::ValidatingAdmissionPolicy, None, name.clone(), spec),
        set.object(DeployedKind::ValidatingAdmissionPolicyBinding, None, name, binding),
    ]
}
