//! Keeps credentials out of the status, the pages and the audit trail.

use std::cell::RefCell;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use serde_saphyr::DuplicateKeyPolicy;

use super::{declared, yaml};
use crate::{
    discovery::Kind,
    history::{MASK, conceal, names_credential},
    resources::TrilioVaultManager,
};

/// Far below etcd's limit, which the spec has to share.
const MAX_SHOWN_MANIFEST_BYTES: usize = 256 << 10;
/// Masking every `1` and `yes` would leave nothing to read.
const SHORTEST_CREDENTIAL: usize = 6;

/// Masks whatever looks like a credential in free-form values, and returns it.
fn mask_values(values: &mut Value) -> Vec<String> {
    let (found, mut as_data) = (RefCell::new(Vec::new()), json!({ "data": values.take() }));
    conceal(Kind::ConfigMap, &mut as_data, &|name, text| {
        // In chart values, a bare `key` is that of a toleration or a selector.
        if name == "key" && text.len() < 64 {
            return text.to_owned();
        }
        found.borrow_mut().push(text.to_owned());
        MASK.to_owned()
    });
    *values = as_data["data"].take();
    let mut found = found.into_inner();
    mask_beneath_credentials(values, false, &mut found);
    found
}

/// Values nest, so a name such as `credentials` speaks for the lists, maps and numbers under it.
fn mask_beneath_credentials(value: &mut Value, is_credential: bool, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask_beneath_credentials(item, is_credential, found)),
        // `name` and `key` say where a credential is.
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut().filter(|(name, _)| !matches!(name.as_str(), "name" | "key")) {
                let is_named =
                    names_credential(name) || (field.is_string() && matches!(name.as_str(), "auth" | "license"));
                mask_beneath_credentials(field, is_credential || is_named, found);
            }
        }
        Value::String(_) | Value::Number(_) if is_credential && *value != MASK && *value != "" => {
            let plain = std::mem::replace(value, MASK.into());
            found.push(plain.as_str().map_or_else(|| plain.to_string(), String::from));
        }
        _ => {}
    }
}

/// What was declared, for those who may not edit it.
pub fn masked_instance(instance: &TrilioVaultManager) -> Value {
    let mut manifest = json!(declared(instance));
    mask_values(&mut manifest["spec"]);
    manifest
}

/// The credentials among a release's values, to be masked wherever the chart or Helm repeats them.
pub struct Credentials(Vec<String>);

impl Credentials {
    pub fn among(values: &Value) -> Self {
        Self(Vec::new()).and(mask_values(&mut values.clone()))
    }

    fn and(&self, more: impl IntoIterator<Item = String>) -> Self {
        let more = more.into_iter().filter(|text| text.len() >= SHORTEST_CREDENTIAL);
        let mut forms: Vec<String> =
            more.flat_map(|text| [BASE64_STANDARD.encode(&text), text]).chain(self.0.clone()).collect();
        forms.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Self(forms)
    }

    /// The API server quotes a whole object when it refuses a patch, and that may be a Secret.
    pub fn scrub_message(&self, message: &str) -> String {
        match regex_lite::Regex::new(r#""(?:\{|map\[)(?:[^"\\]|\\.)*""#) {
            Ok(quoted_object) => self.scrub(&quoted_object.replace_all(message, MASK)),
            Err(_) => MASK.to_owned(),
        }
    }

    fn scrub(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, credential| text.replace(credential, MASK))
    }

    fn scrub_tree(&self, tree: &mut Value) {
        match tree {
            Value::String(text) => *text = self.scrub(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_tree(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub_tree(field)),
            _ => {}
        }
    }
}

/// The objects in a manifest that Helm rendered. A document that cannot be read is left out, so it cannot leak.
pub fn rendered_objects(manifest: &str) -> impl Iterator<Item = Value> {
    let documents = manifest.split("\n---\n");
    let documents = documents.flat_map(|text| yaml::documents(text, DuplicateKeyPolicy::LastWins).unwrap_or_default());
    let unlisted = |document: Value| match document["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) {
        true => document["items"].as_array().cloned().unwrap_or(vec![document]),
        false => vec![document],
    };
    documents.flat_map(unlisted).filter(|object| object["kind"].is_string() && object["metadata"].is_object())
}

fn secret_values(secret: &Value) -> impl Iterator<Item = String> {
    let texts = |field| secret[field].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    let decoded = texts("data").filter_map(|text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok());
    texts("stringData").map(str::to_owned).chain(decoded)
}

/// As YAML, with Secret values and credentials masked. Objects that do not fit are counted at the end.
pub fn shown_manifest(objects: impl IntoIterator<Item = Value>, credentials: &Credentials) -> String {
    let objects = Vec::from_iter(objects);
    // A chart can repeat elsewhere what it generated for a Secret.
    let credentials =
        credentials.and(objects.iter().filter(|object| object["kind"] == "Secret").flat_map(secret_values));
    let (mut shown, mut left_out) = (String::new(), 0);
    for mut object in objects {
        let is_secret = object["kind"] == "Secret";
        for field in ["data", "stringData"].into_iter().filter(|_| is_secret) {
            match object.get_mut(field) {
                Some(Value::Object(entries)) => entries.values_mut().for_each(|value| *value = MASK.into()),
                Some(other) => *other = MASK.into(),
                None => {}
            }
        }
        conceal(if is_secret { Kind::Secret } else { Kind::ConfigMap }, &mut object, &|_, _| MASK.to_owned());
        credentials.scrub_tree(&mut object);
        let document = format!("---\n{}", yaml::write(&object));
        if shown.len() + document.len() <= MAX_SHOWN_MANIFEST_BYTES {
            shown += &document;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        shown += &format!("# Objects left out for their size: {left_out}. `helm get manifest` shows them all.\n");
    }
    shown
}
