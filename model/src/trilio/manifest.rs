//! A TrilioVaultManager as people write it.

use kube::{Resource, ResourceExt, core::ObjectMeta};
use serde_json::{Value, json};
use serde_saphyr::DuplicateKeyPolicy;
use strum::VariantNames;

use super::{validate, yaml};
use crate::{
    FieldError,
    discovery::LAST_APPLIED,
    history::MASK,
    resources::{LogLevel, TrilioScope, TrilioVaultManager},
};

pub const MAX_MANIFEST_BYTES: usize = 256 << 10;
pub const MANIFEST_FIELD: &str = "manifest";
/// A new value has a failed install or upgrade tried again.
pub const RETRY_ANNOTATION: &str = "erpi.telark/retry";
/// Found in Trilio's own guides, though its CRD refuses them.
const MISSPELLINGS: [(&str, &str); 3] = [("Namespace", "Namespaced"), ("ClusterScope", "Cluster"), ("Warning", "Warn")];
const QUANTITY_MAPS: [&str; 9] = [
    "/deploymentLimits",
    "/metadataJobLimits",
    "/dataJobLimits",
    "/metadataJobResources/requests",
    "/metadataJobResources/limits",
    "/dataJobResources/requests",
    "/dataJobResources/limits",
    "/resources/requests",
    "/resources/limits",
];

/// Finds the one TrilioVaultManager among the documents. It gets `namespace` if it names none.
pub fn import(text: &str, namespace: &str) -> Result<TrilioVaultManager, FieldError> {
    let refuse = |message: String| FieldError::new(MANIFEST_FIELD, message);
    if text.len() > MAX_MANIFEST_BYTES {
        return Err(too_large());
    }
    let documents = yaml::documents(text, DuplicateKeyPolicy::Error).map_err(refuse)?;
    let unlisted =
        documents.into_iter().flat_map(|document| document["items"].as_array().cloned().unwrap_or(vec![document]));
    let found: Vec<Value> = unlisted.filter(|document| document["kind"] == *TrilioVaultManager::kind(&())).collect();
    match <[Value; 1]>::try_from(found) {
        Ok([document]) => read_manifest(document, namespace),
        Err(found) if found.is_empty() => Err(refuse("this holds no TrilioVaultManager".to_owned())),
        Err(found) => Err(refuse(format!("this holds {} TrilioVaultManagers; import one at a time", found.len()))),
    }
}

/// What was declared in `document`, if all of it is valid. It gets `namespace` if it names none.
pub fn read_manifest(mut document: Value, namespace: &str) -> Result<TrilioVaultManager, FieldError> {
    match document.to_string() {
        text if text.len() > MAX_MANIFEST_BYTES => return Err(too_large()),
        text if text.contains(MASK) => {
            return Err(FieldError::new(MANIFEST_FIELD, "this holds a masked value; an export has the real one"));
        }
        _ => {}
    }
    for (field, expected) in
        [("apiVersion", TrilioVaultManager::api_version(&())), ("kind", TrilioVaultManager::kind(&()))]
    {
        if document[field] != *expected {
            return Err(FieldError::new(field, format!("must be {expected}")));
        }
    }
    let mut spec = Some(document["spec"].take()).filter(Value::is_object).unwrap_or(json!({}));
    tidy(&mut spec)?;
    let metadata = Some(document["metadata"].take()).filter(|metadata| !metadata.is_null()).unwrap_or(json!({}));
    let mut instance = declared(&TrilioVaultManager {
        metadata: typed(&metadata, "metadata")?,
        spec: typed(&spec, "")?,
        status: None,
    });
    if let Some(path) = first_lost(&spec, &json!(instance.spec)) {
        return Err(FieldError::new(&path, format!("there is no field {path}")));
    }
    instance.metadata.namespace.get_or_insert_with(|| namespace.to_owned());
    validate(&instance).map(|()| instance)
}

fn too_large() -> FieldError {
    FieldError::new(MANIFEST_FIELD, format!("a manifest may have at most {} KiB", MAX_MANIFEST_BYTES >> 10))
}

fn typed<T: serde::de::DeserializeOwned>(value: &Value, parent: &str) -> Result<T, FieldError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        FieldError::new(format!("{parent}.{}", error.path()).trim_matches('.'), error.inner().to_string())
    })
}

/// Mends what has only one meaning, and answers a wrong choice with the right ones.
fn tidy(spec: &mut Value) -> Result<(), FieldError> {
    if spec["applicationScope"].is_null() {
        return Err(FieldError::new("applicationScope", "a scope is required, Cluster or Namespaced"));
    }
    for (field, choices) in [("applicationScope", TrilioScope::VARIANTS), ("logLevel", LogLevel::VARIANTS)] {
        if let Some(Value::String(text)) = spec.get_mut(field) {
            *text = choose(text.trim(), choices).map_err(|message| FieldError::new(field, message))?.to_owned();
        }
    }
    if let Some(Value::String(host)) = spec.pointer_mut("/ingressConfig/host") {
        *host = host.trim().to_ascii_lowercase();
    }
    // Kubernetes reads `cpu: 0.5` in a Pod, but a CRD takes only integers and text.
    for pointer in QUANTITY_MAPS {
        let quantities = spec.pointer_mut(pointer).and_then(Value::as_object_mut).into_iter().flatten();
        for (_, quantity) in quantities.filter(|(_, quantity)| quantity.is_f64()) {
            *quantity = quantity.to_string().into();
        }
    }
    Ok(())
}

fn choose(text: &str, choices: &[&'static str]) -> Result<&'static str, String> {
    choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(text)).ok_or_else(|| {
        match MISSPELLINGS.iter().find(|(wrong, right)| wrong.eq_ignore_ascii_case(text) && choices.contains(right)) {
            Some((_, right)) => format!("{text:?} is not accepted; write {right}"),
            None => format!("{text:?} is not one of {}", choices.join(", ")),
        }
    })
}

/// The path of the first field of `sent` that holds something and is not in `kept`.
pub fn first_lost(sent: &Value, kept: &Value) -> Option<String> {
    let within = |key: String, sent: &Value, kept: &Value| match first_lost(sent, kept)? {
        rest if rest.is_empty() || kept.is_null() => Some(key),
        rest => Some(format!("{key}.{rest}")),
    };
    match sent {
        Value::Object(fields) => fields.iter().find_map(|(key, field)| within(key.clone(), field, &kept[key])),
        Value::Array(items) => items.iter().enumerate().find_map(|(at, item)| within(at.to_string(), item, &kept[at])),
        _ => (!sent.is_null() && kept.is_null()).then(String::new),
    }
}

/// Without what the cluster, kubectl and Holdfast added.
pub fn declared(instance: &TrilioVaultManager) -> TrilioVaultManager {
    let mut annotations = instance.annotations().clone();
    annotations.retain(|key, _| key != LAST_APPLIED && key != RETRY_ANNOTATION);
    let metadata = ObjectMeta {
        name: instance.metadata.name.clone(),
        namespace: instance.namespace(),
        labels: Some(instance.labels().clone()).filter(|labels| !labels.is_empty()),
        annotations: Some(annotations).filter(|annotations| !annotations.is_empty()),
        ..ObjectMeta::default()
    };
    TrilioVaultManager { metadata, spec: instance.spec.clone(), status: None }
}

/// YAML for Git.
pub fn export(instance: &TrilioVaultManager) -> String {
    yaml::write(&json!(declared(instance)))
}
