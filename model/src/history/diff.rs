//! Field-level differences between two trees.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::masked;

/// Longer values are whole only in snapshots.
const MAX_SHOWN_CHARACTERS: usize = 2000;
/// What identifies the items of a list, in order of preference.
const ITEM_KEYS: [&str; 6] = ["name", "mountPath", "containerPort", "port", "host", "path"];

/// Its values are fit to show: sealed ones are masked, and long ones cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FieldChange {
    /// Such as `spec.template.spec.containers[web].image`.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Empty exactly when the two are equal.
pub fn diff(before: &Value, after: &Value) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    compare("", Some(before), Some(after), &mut changes);
    changes
}

fn compare(path: &str, before: Option<&Value>, after: Option<&Value>, changes: &mut Vec<FieldChange>) {
    if before == after {
        return;
    }
    let found = changes.len();
    let sides = || before.into_iter().chain(after);
    if sides().all(Value::is_object) {
        let keys: BTreeSet<&String> = sides().filter_map(Value::as_object).flat_map(|fields| fields.keys()).collect();
        // The name of an item that came or went is in its path already.
        let is_implied = |key: &str| key == "name" && keys.len() > 1 && path.ends_with(']') && sides().count() == 1;
        for key in keys.iter().filter(|key| !is_implied(key)) {
            let path = if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
            compare(&path, before.and_then(|side| side.get(key)), after.and_then(|side| side.get(key)), changes);
        }
    } else if sides().all(|side| side.as_array().is_some_and(|items| items.iter().all(Value::is_object))) {
        compare_lists(path, items(before), items(after), changes);
    }
    if changes.len() == found {
        changes.push(FieldChange::new(path, before.map(text), after.map(text)));
    }
}

fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn compare_lists(path: &str, before: &[Value], after: &[Value], changes: &mut Vec<FieldChange>) {
    let by_position = |items: &[Value]| (0..items.len()).map(|position| position.to_string()).collect();
    let (old, new) = ITEM_KEYS
        .iter()
        .find_map(|key| names(before, key).zip(names(after, key)))
        .unwrap_or_else(|| (by_position(before), by_position(after)));
    for name in old.iter().chain(new.iter().filter(|name| !old.contains(name))) {
        let position = |names: &[String]| names.iter().position(|own| own == name);
        let (was, is) = (position(&old).map(|at| &before[at]), position(&new).map(|at| &after[at]));
        compare(&format!("{path}[{name}]"), was, is, changes);
    }
    // Order matters to init containers, and to variables that refer to each other.
    if !old.iter().filter(|name| new.contains(name)).eq(new.iter().filter(|name| old.contains(name))) {
        changes.push(FieldChange::new(&format!("{path} (order)"), Some(old.join(", ")), Some(new.join(", "))));
    }
}

/// Nothing unless the key tells all the items apart.
fn names(items: &[Value], key: &str) -> Option<Vec<String>> {
    let names: Vec<String> = items.iter().map(|item| item.get(key).map(text)).collect::<Option<_>>()?;
    (names.iter().collect::<BTreeSet<_>>().len() == names.len()).then_some(names)
}

fn text(value: &Value) -> String {
    match masked(value.clone()) {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

impl FieldChange {
    /// Of a file, only the lines from the first difference to the last are kept.
    fn new(path: &str, before: Option<String>, after: Option<String>) -> Self {
        let (old, new) = (before.as_deref().unwrap_or_default(), after.as_deref().unwrap_or_default());
        let (old, new): (Vec<&str>, Vec<&str>) = (old.split('\n').collect(), new.split('\n').collect());
        let shortest = old.len().min(new.len()) - 1;
        let head = old.iter().zip(&new).take(shortest).take_while(|(old, new)| old == new).count();
        let from_the_end = old.iter().rev().zip(new.iter().rev()).take(shortest - head);
        let tail = from_the_end.take_while(|(old, new)| old == new).count();
        let excerpt = |lines: &[&str]| {
            let differing = lines[head..lines.len() - tail].join("\n");
            let kept: String = differing.chars().take(MAX_SHOWN_CHARACTERS).collect();
            let cut = if kept.len() < differing.len() { "…" } else { "" };
            format!("{}{kept}{cut}", if head > 0 { "…\n" } else { "" })
        };
        Self {
            path: path.to_owned(),
            before: before.is_some().then(|| excerpt(&old)),
            after: after.is_some().then(|| excerpt(&new)),
        }
    }
}
