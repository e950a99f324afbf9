//! Kyverno's two kinds of namespaced policy. Each of the plan's namespaces gets one.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    DeployedKind, Rendered, RuleSet,
    cel::{self, Dialect, STANDARD},
    hearsay::signature,
    rules::{Rule, resource_rules, violates},
    templates::Clause,
};
use crate::resources::Mode;

const TIMEOUT_SECONDS: u32 = 5;

pub(super) fn validating_policies(set: &RuleSet) -> Vec<Rendered> {
    let validations =
        set.rules.iter().map(|rule| validation(set, rule, &rule.shown_to_kyverno(), "variables.inScope", STANDARD));
    let spec = json!({
        "validationActions": by_mode(set, json!(["Deny"]), json!(["Audit", "Warn"])),
        "failurePolicy": by_mode(set, "Fail", "Ignore"),
        "evaluation": { "background": { "enabled": false } },
        "autogen": { "podControllers": { "controllers": [] } },
        // A timeout gives the policy a webhook of its own.
        "webhookConfiguration": { "timeoutSeconds": TIMEOUT_SECONDS },
        "matchConstraints": { "resourceRules": resource_rules(&all_clauses(set)) },
        "matchConditions": match_conditions(set),
        "variables": [{ "name": "inScope", "expression": set.in_scope(STANDARD) }],
        "validations": validations.collect::<Vec<_>>(),
    });
    in_each_namespace(set, DeployedKind::NamespacedValidatingPolicy, &spec)
}

pub(super) fn legacy_policies(set: &RuleSet) -> Vec<Rendered> {
    let mut rules = Vec::new();
    for rule in &set.rules {
        // Expressions are not told the subresource, so each gets a rule of its own.
        for subresource in rule.shown_to_kyverno().iter().map(|clause| clause.subresource).collect::<BTreeSet<_>>() {
            let clauses: Vec<Clause> =
                rule.shown_to_kyverno().into_iter().filter(|clause| clause.subresource == subresource).collect();
            rules.push(legacy_rule(set, rule, subresource, &clauses));
        }
    }
    let spec = json!({
        "background": false,
        "emitWarning": by_mode(set, false, true),
        "webhookConfiguration": {
            "failurePolicy": by_mode(set, "Fail", "Ignore"),
            "timeoutSeconds": TIMEOUT_SECONDS,
            "matchConditions": match_conditions(set),
        },
        "rules": rules,
    });
    let mut policies = in_each_namespace(set, DeployedKind::Policy, &spec);
    for policy in &mut policies {
        policy.manifest["metadata"]["annotations"] = json!({ "pod-policies.kyverno.io/autogen-controllers": "none" });
    }
    policies
}

fn legacy_rule(set: &RuleSet, rule: &Rule, subresource: &str, clauses: &[Clause]) -> Value {
    let literal = cel::string(subresource);
    let dialect = Dialect { subresource: &literal, dry_run: "false" };
    let matches = clauses.iter().map(|clause| {
        let kinds = clause.kinds.iter().map(|kind| {
            let parts = [&kind.group, &kind.version, &kind.kind, subresource];
            parts.into_iter().filter(|part| !part.is_empty()).join("/")
        });
        json!({ "resources": { "kinds": kinds.collect::<Vec<_>>(), "operations": clause.operations } })
    });
    let template = rule.template.map_or("probe".to_owned(), |template| template.to_string());
    json!({
        "name": if subresource.is_empty() { template } else { format!("{template}.{subresource}") },
        "match": { "any": matches.collect::<Vec<_>>() },
        "celPreconditions": [{ "name": "binds", "expression": set.binds(true, dialect) }],
        "skipBackgroundRequests": false,
        "validate": {
            "failureAction": by_mode(set, "Enforce", "Audit"),
            "allowExistingViolations": false,
            "cel": { "expressions": [validation(set, rule, clauses, &set.in_scope(dialect), dialect)] },
        },
    })
}

/// The API server evaluates these itself. So a dead Kyverno stops only requests that the plan has a say in.
fn match_conditions(set: &RuleSet) -> Value {
    let outside_scope: Vec<Clause> = all_clauses(set).into_iter().filter(|clause| !clause.scoped).collect();
    let concerns = cel::any([set.in_scope(STANDARD), violates(&outside_scope, "true", STANDARD)]);
    json!([{ "name": "binds", "expression": cel::all([set.binds(true, STANDARD), concerns]) }])
}

fn validation(set: &RuleSet, rule: &Rule, clauses: &[Clause], in_scope: &str, dialect: Dialect) -> Value {
    let message = set.message(rule.template);
    let mut validation =
        json!({ "expression": format!("!({})", violates(clauses, in_scope, dialect)), "message": message });
    if let Some(template) = rule.template {
        validation["messageExpression"] =
            format!("{} + {}", cel::string(&message), signature(template, dialect)).into();
    }
    validation
}

fn all_clauses(set: &RuleSet) -> Vec<Clause> {
    set.rules.iter().flat_map(|rule| rule.shown_to_kyverno()).collect()
}

fn by_mode<T>(set: &RuleSet, enforce: T, audit: T) -> T {
    if set.plan.terms.mode == Mode::Enforce { enforce } else { audit }
}

fn in_each_namespace(set: &RuleSet, kind: DeployedKind, spec: &Value) -> Vec<Rendered> {
    set.namespaces.iter().map(|namespace| set.object(kind, Some(namespace), set.name(), spec.clone())).collect()
}
