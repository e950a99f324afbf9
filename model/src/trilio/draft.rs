//! The wizard's form: a manifest, and the text that was typed over it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_saphyr::DuplicateKeyPolicy;
use strum::{Display, EnumString, VariantArray};

use super::{COMPONENTS, MANIFEST_FIELD, MAX_MANIFEST_BYTES, declared, read_manifest, yaml};
use crate::{FieldError, resources::TrilioVaultManager};

/// The control for every field of the spec that has none of its own.
pub const OTHER_FIELDS: &str = "spec";
pub const RESOURCE_NAMES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
pub const RESOURCE_GROUPS: [&str; 5] = [
    "dataJobResources.requests",
    "dataJobResources.limits",
    "metadataJobResources.requests",
    "metadataJobResources.limits",
    "deploymentLimits",
];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WizardStep {
    Preflight,
    Scope,
    Resources,
    Scheduling,
    Ingress,
    Components,
    Values,
    Review,
}

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Line,
    /// A YAML map of text, or lines of `key=value`.
    Pairs,
    YamlMap,
    YamlList,
}

struct Control {
    /// As a [`FieldError`] names it: within the spec, unless it starts with `metadata`.
    path: String,
    step: WizardStep,
    notation: Notation,
}

fn controls() -> Vec<Control> {
    use Notation::*;
    use WizardStep::*;
    let fixed = [
        (OTHER_FIELDS, Values, YamlMap),
        ("metadata.name", Scope, Line),
        ("metadata.namespace", Scope, Line),
        ("applicationScope", Scope, Line),
        ("trilioVaultAppVersion", Scope, Line),
        ("tvkInstanceName", Scope, Line),
        ("logLevel", Scope, Line),
        ("nodeSelector", Scheduling, Pairs),
        ("affinity", Scheduling, YamlMap),
        ("tolerations", Scheduling, YamlList),
        ("ingressConfig.host", Ingress, Line),
        ("ingressConfig.tlsSecretName", Ingress, Line),
        ("ingressConfig.ingressClass", Ingress, Line),
        ("ingressConfig.annotations", Ingress, Pairs),
        ("helmValues", Values, YamlMap),
    ];
    let amounts = RESOURCE_GROUPS
        .iter()
        .flat_map(|group| RESOURCE_NAMES.map(|name| (format!("{group}.{name}"), Resources, Line)));
    let components = COMPONENTS.map(|name| (format!("componentConfiguration.{name}"), Components, YamlMap));
    let all = fixed
        .map(|(path, step, notation)| (path.to_owned(), step, notation))
        .into_iter()
        .chain(amounts)
        .chain(components);
    all.map(|(path, step, notation)| Control { path, step, notation }).collect()
}

impl Control {
    fn keys(&self) -> Vec<&str> {
        let is_absolute = self.path == OTHER_FIELDS || self.path.starts_with("metadata.");
        (!is_absolute).then_some("spec").into_iter().chain(self.path.split('.')).collect()
    }

    fn read(&self, text: &str) -> Result<Option<Value>, FieldError> {
        let refuse = |message: String| FieldError::new(&self.path, message);
        if self.notation == Notation::Line {
            return Ok(Some(text.trim()).filter(|text| !text.is_empty()).map(Value::from));
        }
        if let Some(pairs) = assignments(text).filter(|_| self.notation == Notation::Pairs) {
            return Ok(Some(pairs));
        }
        let mut documents = yaml::documents(text, DuplicateKeyPolicy::Error).map_err(refuse)?;
        match (documents.pop(), self.notation) {
            (None, _) => Ok(None),
            _ if !documents.is_empty() => Err(refuse("give one YAML document".to_owned())),
            (Some(list @ Value::Array(_)), Notation::YamlList) => Ok(Some(list)),
            (_, Notation::YamlList) => Err(refuse("write a YAML list, with a dash before each entry".to_owned())),
            (Some(Value::Object(mut pairs)), Notation::Pairs) => {
                let unquoted = pairs.values_mut().filter(|value| value.is_number() || value.is_boolean());
                unquoted.for_each(|value| *value = value.to_string().into());
                Ok(Some(pairs.into()))
            }
            (Some(map @ Value::Object(_)), _) => Ok(Some(map)),
            _ => Err(refuse("write a YAML map, as lines of name: value".to_owned())),
        }
    }
}

/// Lines of `key=value`, as kubectl takes labels.
fn assignments(text: &str) -> Option<Value> {
    let pair = |line: &str| {
        let (key, value) = line.split_once('=').filter(|(key, _)| !key.contains([':', '#']))?;
        Some((key.trim().to_owned(), Value::from(value.trim())))
    };
    let pairs: serde_json::Map<_, _> =
        text.lines().filter(|line| !line.trim().is_empty()).map(pair).collect::<Option<_>>()?;
    (!pairs.is_empty()).then(|| pairs.into())
}

/// Also removes the maps that this leaves empty.
fn take(tree: &mut Value, keys: &[&str]) -> Option<Value> {
    let (fields, (key, rest)) = (tree.as_object_mut()?, keys.split_first()?);
    if rest.is_empty() {
        return fields.shift_remove(*key);
    }
    let taken = take(fields.get_mut(*key)?, rest)?;
    if fields[*key] == json!({}) {
        fields.shift_remove(*key);
    }
    Some(taken)
}

fn put(tree: &mut Value, keys: &[&str], value: Value) {
    let slot = keys.iter().fold(tree, |tree, key| {
        if !tree.is_object() {
            *tree = json!({});
        }
        &mut tree[*key]
    });
    *slot = value;
}

/// What was typed, by control. A control that still shows what the manifest says has no entry, so its field is
/// kept exactly, and follows the manifest when someone else changes that.
pub type Typed = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Draft {
    /// What no control shows.
    frame: Value,
    given: BTreeMap<String, Value>,
    pub typed: Typed,
    /// Counts the steps taken, so that keystrokes which arrive after the next step cannot undo it.
    pub turn: u32,
}

impl Draft {
    pub fn blank(namespace: &str) -> Self {
        Self::of_tree(json!({
            "apiVersion": "triliovault.trilio.io/v1",
            "kind": "TrilioVaultManager",
            "metadata": { "name": "triliovault-manager", "namespace": namespace },
            "spec": { "applicationScope": "Cluster" },
        }))
    }

    pub fn of(instance: &TrilioVaultManager) -> Self {
        Self::of_tree(json!(declared(instance)))
    }

    fn of_tree(mut frame: Value) -> Self {
        let taken = |control: Control| Some((control.path.clone(), take(&mut frame, &control.keys())?));
        // Backwards, so that the other fields are what is left.
        let given = controls().into_iter().rev().filter_map(taken).collect();
        Self { frame, given, typed: Typed::new(), turn: 0 }
    }

    pub fn text(&self, path: &str) -> String {
        self.typed.get(path).cloned().unwrap_or_else(|| self.given_text(path))
    }

    fn given_text(&self, path: &str) -> String {
        match self.given.get(path) {
            None => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => yaml::write(other).trim_end().to_owned(),
        }
    }

    /// Takes any text, valid or not, up to the size of a manifest.
    pub fn enter(&mut self, texts: &Typed) -> Result<(), FieldError> {
        for Control { path, .. } in controls() {
            let Some(text) = texts.get(&path).map(|text| text.replace("\r\n", "\n").replace('\u{feff}', "")) else {
                continue;
            };
            if text.len() > MAX_MANIFEST_BYTES {
                return Err(FieldError::new(path, format!("this may have at most {} KiB", MAX_MANIFEST_BYTES >> 10)));
            }
            if text == self.given_text(&path) {
                self.typed.remove(&path);
            } else {
                self.typed.insert(path, text);
            }
        }
        Ok(())
    }

    pub fn instance(&self) -> Result<TrilioVaultManager, FieldError> {
        let mut manifest = self.frame.clone();
        for control in controls() {
            let given = || Ok(self.given.get(&control.path).cloned());
            if let Some(value) = self.typed.get(&control.path).map_or_else(given, |text| control.read(text))? {
                put(&mut manifest, &control.keys(), value);
            }
        }
        read_manifest(manifest, "")
    }
}

/// The step whose control is at fault, and the error as that control shows it.
pub fn at_control(error: FieldError) -> (WizardStep, FieldError) {
    let holds = |control: &Control| {
        error.field.strip_prefix(&control.path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    match controls().into_iter().find(holds) {
        Some(control) if control.path == error.field => (control.step, error),
        Some(control) => (control.step, FieldError::new(control.path, format!("at {error}"))),
        None if error.field == MANIFEST_FIELD => (WizardStep::Values, FieldError::new("helmValues", error.message)),
        None => (WizardStep::Values, FieldError::new(OTHER_FIELDS, format!("at {error}"))),
    }
}
