//! What is refused before Helm runs, whether it came from the wizard or from kubectl.

use std::{collections::BTreeMap, net::IpAddr};

use k8s_openapi::api::core::v1::Toleration;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{COMPONENTS, pinned_version, quantity::amount};
use crate::{
    FieldError,
    names::{MAX_LABEL_LENGTH, is_dns_label},
    resources::{IngressConfig, TrilioScope, TrilioVaultManager},
};

const MAX_RELEASE_NAME: usize = 53;
const MAX_NAME: usize = 253;

type Checked = Result<(), FieldError>;

pub fn release_name(instance: &TrilioVaultManager) -> String {
    format!("{}-{}", instance.name_any(), instance.namespace().unwrap_or_default())
}

/// `namespace/name`.
pub fn instance_key(instance: &TrilioVaultManager) -> String {
    format!("{}/{}", instance.namespace().unwrap_or_default(), instance.name_any())
}

pub fn operator_name(instance: &TrilioVaultManager) -> String {
    format!("{}.{}", instance.name_any(), instance.namespace().unwrap_or_default())
}

pub fn unlisted(instance: &TrilioVaultManager) -> FieldError {
    let namespace = instance.namespace().unwrap_or_default();
    FieldError::new("metadata.namespace", format!("no Admin has listed {namespace} as a namespace for Trilio"))
}

pub fn validate(instance: &TrilioVaultManager) -> Checked {
    let spec = &instance.spec;
    check_release_name(instance)?;
    pinned_version(spec)?;
    check_name("tvkInstanceName", &spec.tvk_instance_name)?;
    let tree = json!(spec);
    for field in ["deploymentLimits", "metadataJobLimits", "dataJobLimits"] {
        check_quantities(field, &tree[field])?;
    }
    for field in ["metadataJobResources", "dataJobResources", "resources"] {
        check_resources(field, &tree[field])?;
    }
    spec.node_selector.iter().try_for_each(check_node_selector)?;
    spec.tolerations.iter().flatten().try_for_each(check_toleration)?;
    spec.ingress_config.iter().try_for_each(check_ingress)?;
    tree["componentConfiguration"].as_object().into_iter().flatten().try_for_each(check_component)
}

/// Whether it can run beside `others`.
pub fn check_rivals<'a>(
    instance: &TrilioVaultManager,
    others: impl IntoIterator<Item = &'a TrilioVaultManager>,
) -> Checked {
    let own_name = instance.spec.tvk_instance_name.as_ref().filter(|name| !name.is_empty());
    for other in others {
        let (key, scopes) = (instance_key(other), [instance.spec.application_scope, other.spec.application_scope]);
        if key == instance_key(instance) {
            continue;
        }
        ensure(!scopes.contains(&TrilioScope::Cluster), "applicationScope", || {
            format!("a cluster-wide instance must be the only one, and {key} exists")
        })?;
        ensure(instance.namespace() != other.namespace(), "metadata.namespace", || {
            format!("a namespace holds one instance, and {key} exists")
        })?;
        ensure(own_name.is_none() || own_name != other.spec.tvk_instance_name.as_ref(), "tvkInstanceName", || {
            format!("{key} has this instance name already")
        })?;
    }
    Ok(())
}

fn ensure(holds: bool, field: &str, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(FieldError::new(field, message())) }
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= MAX_NAME && text.split('.').all(is_dns_label)
}

fn is_label_value(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.len() <= MAX_LABEL_LENGTH
        && text.chars().all(|c| is_edge(c) || matches!(c, '-' | '_' | '.'))
        && (text.is_empty() || (text.starts_with(is_edge) && text.ends_with(is_edge)))
}

fn check_key(field: &str, key: &str) -> Checked {
    let (prefix, name) = key.split_once('/').unwrap_or(("example.com", key));
    ensure(is_subdomain(prefix) && !name.is_empty() && is_label_value(name), field, || {
        format!("{key:?} is not a key; write it like disk or example.com/disk")
    })
}

fn check_name(field: &str, name: &Option<String>) -> Checked {
    let name = name.as_deref().unwrap_or_default();
    ensure(name.is_empty() || is_subdomain(name), field, || {
        format!("{name:?} is not a Kubernetes name; use lowercase letters, digits, dashes and dots")
    })
}

pub fn check_release_name(instance: &TrilioVaultManager) -> Checked {
    let (namespace, release) = (instance.namespace().unwrap_or_default(), release_name(instance));
    ensure(!instance.name_any().is_empty(), "metadata.name", || "give it a name".to_owned())?;
    check_name("metadata.name", &instance.metadata.name)?;
    ensure(is_dns_label(&namespace), "metadata.namespace", || format!("{namespace:?} is not a namespace name"))?;
    ensure(release.len() <= MAX_RELEASE_NAME, "metadata.name", || {
        format!("the Helm release would be named {release}, and Helm allows {MAX_RELEASE_NAME} characters")
    })
}

fn check_quantities(field: &str, quantities: &Value) -> Checked {
    quantities.as_object().into_iter().flatten().try_for_each(|(resource, quantity)| {
        ensure(quantity.is_null() || amount(quantity).is_some(), &format!("{field}.{resource}"), || {
            format!("{quantity} is not a quantity; write it like 500m, 2 or 4Gi")
        })?;
        let is_in_thousandths = quantity.as_str().is_some_and(|text| text.ends_with('m'));
        ensure(resource != "memory" || !is_in_thousandths, &format!("{field}.{resource}"), || {
            format!("{quantity} counts thousandths of a byte; for megabytes write Mi")
        })
    })
}

fn check_resources(field: &str, resources: &Value) -> Checked {
    let (requests, limits) = (&resources["requests"], &resources["limits"]);
    check_quantities(&format!("{field}.requests"), requests)?;
    check_quantities(&format!("{field}.limits"), limits)?;
    requests.as_object().into_iter().flatten().try_for_each(|(resource, request)| {
        let limit = &limits[resource];
        // The margin is for rounding: 700m is 0.7.
        let fits = amount(request).zip(amount(limit)).is_none_or(|(request, limit)| request <= limit * (1.0 + 1e-12));
        ensure(fits, &format!("{field}.requests.{resource}"), || {
            format!("the request {request} is above the limit {limit}")
        })
    })
}

fn check_node_selector(labels: &BTreeMap<String, String>) -> Checked {
    labels.iter().try_for_each(|(key, value)| {
        check_key("nodeSelector", key)?;
        ensure(is_label_value(value), "nodeSelector", || format!("{value:?} is not a label's value"))
    })
}

fn check_toleration(toleration: &Toleration) -> Checked {
    let Toleration { key, operator, value, effect, .. } = toleration;
    let [key, operator, value, effect] = [key, operator, value, effect].map(|text| text.as_deref().unwrap_or_default());
    let ensure = |holds, message: &str| ensure(holds, "tolerations", || message.to_owned());
    ensure(matches!(operator, "" | "Equal" | "Exists"), &format!("the operator {operator:?} is not Equal or Exists"))?;
    ensure(
        matches!(effect, "" | "NoSchedule" | "PreferNoSchedule" | "NoExecute"),
        &format!("the effect {effect:?} is not NoSchedule, PreferNoSchedule or NoExecute"),
    )?;
    ensure(operator != "Exists" || value.is_empty(), "the operator Exists takes no value")?;
    match key {
        "" => ensure(operator == "Exists", "a toleration without a key needs the operator Exists"),
        key => check_key("tolerations", key),
    }
}

fn check_ingress(ingress: &IngressConfig) -> Checked {
    let host = ingress.host.as_deref().unwrap_or_default();
    let is_host = is_subdomain(host.strip_prefix("*.").unwrap_or(host)) && host.parse::<IpAddr>().is_err();
    ensure(host.is_empty() || is_host, "ingressConfig.host", || {
        format!("{host:?} is not a host name; write it like trilio.example.com, with no scheme, port or path")
    })?;
    check_name("ingressConfig.tlsSecretName", &ingress.tls_secret_name)?;
    check_name("ingressConfig.ingressClass", &ingress.ingress_class)?;
    ingress.annotations.iter().flatten().try_for_each(|(key, _)| check_key("ingressConfig.annotations", key))
}

fn check_component((name, values): (&String, &Value)) -> Checked {
    let field = format!("componentConfiguration.{name}");
    let squeezed = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
    match COMPONENTS.iter().find(|known| *known != name && squeezed(known) == squeezed(name)) {
        Some(known) => Err(FieldError::new(field, format!("{name:?} is not accepted; write {known}"))),
        None => check_resources(&format!("{field}.resources"), &values["resources"]),
    }
}
