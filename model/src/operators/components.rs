//! Which objects belong to an Operator. It follows OLM, so that either can take over from the other.

use itertools::Itertools;
use jiff::Timestamp;
use kube::{ResourceExt, core::ApiResource};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    discovery::{Labels, Requirement, Selector, SelectorOperator, api_resource},
    names::MAX_LABEL_LENGTH,
    resources::{ComponentCondition, ComponentRef, Components, ConditionStatus, Operator},
};

const LABEL_PREFIX: &str = "operators.coreos.com/";
/// With their conditions, this many stay below etcd's limit.
pub const MAX_REFS: usize = 2000;
const MAX_MESSAGE_BYTES: usize = 500;

pub struct ComponentKind {
    pub resource: ApiResource,
    pub has_conditions: bool,
}

pub fn component_kinds() -> [ComponentKind; 16] {
    const OLM: &str = "operators.coreos.com";
    const RBAC: &str = "rbac.authorization.k8s.io";
    [
        ("apps", "v1", "Deployment", true),
        ("", "v1", "Service", true),
        ("", "v1", "Namespace", true),
        ("apiregistration.k8s.io", "v1", "APIService", true),
        ("apiextensions.k8s.io", "v1", "CustomResourceDefinition", true),
        (OLM, "v1alpha1", "Subscription", true),
        (OLM, "v1alpha1", "InstallPlan", true),
        (OLM, "v1alpha1", "ClusterServiceVersion", true),
        (OLM, "v2", "OperatorCondition", true),
        ("", "v1", "Secret", false),
        ("", "v1", "ConfigMap", false),
        ("", "v1", "ServiceAccount", false),
        (RBAC, "v1", "Role", false),
        (RBAC, "v1", "RoleBinding", false),
        (RBAC, "v1", "ClusterRole", false),
        (RBAC, "v1", "ClusterRoleBinding", false),
    ]
    .map(|(group, version, kind, has_conditions)| ComponentKind {
        resource: api_resource(group, version, kind, &format!("{}s", kind.to_ascii_lowercase())),
        has_conditions,
    })
}

/// The label that makes an object a component of the named Operator.
pub fn component_label(operator: &str) -> String {
    let name = &operator[..operator.floor_char_boundary(MAX_LABEL_LENGTH)];
    format!("{LABEL_PREFIX}{}", name.trim_end_matches(['.', '_', '-']))
}

/// The Operator's own label must exist. Whatever else someone has put into the selector narrows it.
pub fn selector_of(operator: &Operator) -> Selector {
    let stored = operator.status.as_ref().and_then(|status| status.components.as_ref());
    let mut selector = stored.map(|components| components.label_selector.clone()).unwrap_or_default();
    let key = component_label(&operator.name_any());
    selector.match_expressions.retain(|requirement| !requirement.key.starts_with(LABEL_PREFIX));
    selector.match_expressions.insert(0, Requirement { key, operator: SelectorOperator::Exists, values: Vec::new() });
    selector
}

/// An object that carries the label of some Operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    labels: Labels,
    reference: ComponentRef,
}

#[derive(Deserialize)]
struct Head {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    labels: Labels,
}

#[derive(Deserialize)]
struct Tail {
    #[serde(default)]
    status: Value,
}

impl Component {
    /// Nothing for an object that is no component.
    pub fn parse(resource: &ApiResource, json: &str) -> serde_json::Result<Option<Self>> {
        if !json.contains(LABEL_PREFIX) {
            return Ok(None);
        }
        let Metadata { name, namespace, labels } = serde_json::from_str::<Head>(json)?.metadata;
        if !labels.iter().any(|(key, _)| key.starts_with(LABEL_PREFIX)) || labels.get("olm.copiedFrom").is_some() {
            return Ok(None);
        }
        let status = serde_json::from_str::<Tail>(json)?.status;
        let conditions = match (resource.kind.as_str(), status["conditions"].as_array()) {
            // Its own list is a history of phases.
            ("ClusterServiceVersion", _) => condition(&status["phase"], "True", &status).into_iter().collect(),
            (_, listed) => {
                let read = |one: &Value| condition(&one["type"], one["status"].as_str().unwrap_or_default(), one);
                listed.into_iter().flatten().filter_map(read).collect()
            }
        };
        let (api_version, kind) = (resource.api_version.clone(), resource.kind.clone());
        let reference = ComponentRef { api_version, kind, name, namespace, conditions, ..ComponentRef::default() };
        Ok(Some(Self { labels, reference }))
    }
}

fn condition(aspect: &Value, status: &str, details: &Value) -> Option<ComponentCondition> {
    let text =
        |field| details[field].as_str().map(|text| text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned());
    let time = |field| details[field].as_str()?.parse::<Timestamp>().ok();
    Some(ComponentCondition {
        aspect: aspect.as_str()?.to_owned(),
        status: serde_json::from_value(status.into()).unwrap_or(ConditionStatus::Unknown),
        reason: text("reason"),
        message: text("message"),
        last_transition_time: time("lastTransitionTime"),
        last_update_time: time("lastUpdateTime"),
    })
}

/// The same for any order of `candidates`, so that an unchanged cluster causes no write.
pub fn gather<'a>(label_selector: Selector, candidates: impl Iterator<Item = &'a Component>) -> Components {
    let selected = candidates.filter(|component| label_selector.matches(&component.labels));
    let mut refs: Vec<&ComponentRef> = selected.map(|component| &component.reference).collect();
    // Past the limit, those that say something about health stay.
    refs.sort_by_key(|one| (one.conditions.is_empty(), order(one)));
    refs.truncate(MAX_REFS);
    refs.sort_by_key(|one| order(one));
    Components { label_selector, refs: refs.into_iter().cloned().collect() }
}

fn order(component: &ComponentRef) -> [&str; 4] {
    [&component.kind, &component.api_version, &component.namespace, &component.name]
}

/// As `kubectl get -l` takes it.
pub fn selector_text(selector: &Selector) -> String {
    let expression = |Requirement { key, operator, values }: &Requirement| match operator {
        SelectorOperator::In => format!("{key} in ({})", values.join(",")),
        SelectorOperator::NotIn => format!("{key} notin ({})", values.join(",")),
        SelectorOperator::Exists => key.clone(),
        SelectorOperator::DoesNotExist => format!("!{key}"),
    };
    let labels = selector.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
    selector.match_expressions.iter().map(expression).chain(labels).join(",")
}
