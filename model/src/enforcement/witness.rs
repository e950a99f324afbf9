//! The witness's webhook entries. They fail open, and the witness always allows.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use url::Url;

use super::{
    Address, ApiKind, DeployedKind,
    Operation::{Create, Delete, Update},
    Rendered, RuleSet, built_in_kinds,
    cel::{self, STANDARD},
    identities::is_kubernetes,
    rules::{resource_rules, violates},
    templates::{Clause, clause},
};
use crate::{
    names::NAMESPACE_LABEL,
    resources::{GROUP, Template},
};

/// How the API server reaches the witness.
#[derive(Clone, Debug, PartialEq)]
pub struct WitnessEndpoint {
    /// It ends in a secret, so that nobody else can forge records.
    pub url: String,
    pub ca_bundle: String,
}

impl WitnessEndpoint {
    /// The API server does not use the cluster's DNS, so `name.namespace.svc` is given to it as a Service.
    fn client_config(&self, hook: &Hook) -> Value {
        let (url, ca_bundle) = (format!("{}/{}", self.url, hook.path()), BASE64_STANDARD.encode(&self.ca_bundle));
        match service_at(&url) {
            Some(service) => json!({ "service": service, "caBundle": ca_bundle }),
            None => json!({ "url": url, "caBundle": ca_bundle }),
        }
    }
}

fn service_at(url: &str) -> Option<Value> {
    let url = Url::parse(url).ok()?;
    let (name, namespace) = url.domain()?.strip_suffix(".svc")?.split_once('.')?;
    Some(json!({ "name": name, "namespace": namespace, "port": url.port_or_known_default(), "path": url.path() }))
}

/// Which entry a call came through. It is the end of the call's path.
#[derive(Clone, Debug, PartialEq)]
pub enum Hook {
    /// The request has passed every native policy.
    Write,
    Probe {
        plan_id: String,
    },
    /// The request looks like a violation, and no policy has judged it yet.
    Attempt {
        plan_id: String,
        template: Template,
    },
}

impl Hook {
    fn path(&self) -> String {
        match self {
            Self::Write => "write".to_owned(),
            Self::Probe { plan_id } => format!("probe/{plan_id}"),
            Self::Attempt { plan_id, template } => format!("{template}/{plan_id}"),
        }
    }

    pub fn parse(path: &str) -> Option<Self> {
        match path.split_once('/') {
            None => (path == "write").then_some(Self::Write),
            Some(("probe", plan_id)) => Some(Self::Probe { plan_id: plan_id.to_owned() }),
            Some((template, plan_id)) => {
                Some(Self::Attempt { plan_id: plan_id.to_owned(), template: template.parse().ok()? })
            }
        }
    }
}

fn entry(
    name: &str,
    endpoint: &WitnessEndpoint,
    hook: &Hook,
    selector: Value,
    clauses: &[Clause],
    condition: &str,
) -> Value {
    json!({
        "name": format!("{name}.witness.{GROUP}"),
        "admissionReviewVersions": ["v1"],
        "clientConfig": endpoint.client_config(hook),
        "failurePolicy": "Ignore",
        "sideEffects": "NoneOnDryRun",
        "timeoutSeconds": 1,
        "matchPolicy": "Exact",
        "namespaceSelector": selector,
        "rules": resource_rules(clauses),
        "matchConditions": [{ "name": "concerns-holdfast", "expression": condition }],
    })
}

impl RuleSet<'_> {
    /// A mutating webhook, because those run before the policy refuses. An entry for each template tells which
    /// one was broken. Exempt users are not left out, so that each use of an exemption is seen.
    pub fn witness(&self, endpoint: &WitnessEndpoint) -> Rendered {
        let (in_scope, binds) = (self.in_scope(STANDARD), self.binds(false, STANDARD));
        let entries = self.rules.iter().map(|rule| {
            let plan_id = self.plan.plan_id.to_owned();
            let violation = violates(&rule.clauses, &in_scope, STANDARD);
            let (name, hook, condition) = match rule.template {
                Some(template) => {
                    (template.to_string(), Hook::Attempt { plan_id, template }, cel::all([violation, binds.clone()]))
                }
                None => ("probe".to_owned(), Hook::Probe { plan_id }, violation),
            };
            entry(&name, endpoint, &hook, self.namespace_selector(), &rule.clauses, &condition)
        });
        // Mutating webhooks run in the order of their names, and the witness should see what the others made.
        self.object(DeployedKind::MutatingWebhookConfiguration, None, format!("zz.{}", self.name()), entries.collect())
    }
}

/// The validating entries that tell who wrote what, and that a request was not refused by a native policy.
/// `more_kinds` are those that running plans cover besides the built-in ones.
pub fn authors_webhook(
    instance: &str,
    endpoint: &WitnessEndpoint,
    excluded: &BTreeSet<String>,
    more_kinds: BTreeSet<ApiKind>,
) -> Rendered {
    let namespaces = |operator, values: Value| json!({ "matchExpressions": [{ "key": NAMESPACE_LABEL, "operator": operator, "values": values }] });
    let writes = |kinds| clause(&[Create, Update, Delete], kinds, "true");
    let kinds: Vec<ApiKind> = built_in_kinds().into_iter().chain(more_kinds).collect();
    let part = |subresource, of: fn(&ApiKind) -> bool| Clause {
        subresource,
        ..clause(&[Update], kinds.iter().filter(|kind| of(kind)).cloned().collect(), "true")
    };
    let tracked = [
        part("scale", |kind| kind.scalable),
        part("ephemeralcontainers", |kind| kind.plural == "pods"),
        part("resize", |kind| kind.plural == "pods"),
        clause(&[Delete], vec![ApiKind::namespace()], "true"),
        writes(kinds.clone()),
    ];
    let plans = [writes(vec![ApiKind::new(GROUP, "v1alpha1", "ProtectionPlan", "protectionplans")])];
    // The autoscaler is let in, as a plan can have a say in what it does.
    let by_people = format!("{} == 'scale' || !({})", STANDARD.subresource, is_kubernetes());
    let entries = json!([
        entry("authors", endpoint, &Hook::Write, namespaces("NotIn", json!(excluded)), &tracked, &by_people),
        entry("plans", endpoint, &Hook::Write, namespaces("In", json!([instance])), &plans, "true"),
    ]);
    let address = Address {
        kind: DeployedKind::ValidatingWebhookConfiguration,
        namespace: None,
        name: format!("{instance}.witness"),
    };
    Rendered::new(address, instance, None, entries)
}
