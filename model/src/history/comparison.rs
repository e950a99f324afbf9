//! Two generations side by side, as YAML.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use super::{
    Action, CompactState, MASK, ObjectChange, changes_between, expanded, masked, sealed_values, with_identity,
};
use crate::discovery::ObjectRef;

const CONTEXT_LINES: usize = 3;
/// After this a coarser difference is good enough.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ObjectComparison {
    pub object: ObjectRef,
    pub action: Action,
    /// Runs of lines that differ, each with a little context.
    pub hunks: Vec<Vec<LinePair>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LinePair {
    pub before: Option<String>,
    pub after: Option<String>,
    pub differs: bool,
}

pub fn compare_states(before: &CompactState, after: &CompactState) -> serde_json::Result<Vec<ObjectComparison>> {
    let compare = |ObjectChange { object, action, .. }| {
        let tree = |state: &CompactState| state.get(&object).map(|json| expanded(json)).transpose();
        let (mut old, mut new) = (tree(before)?, tree(after)?);
        // Two masks would read as no difference.
        let known: Vec<String> = old.iter_mut().flat_map(sealed_values).map(|text| text.clone()).collect();
        for text in new.iter_mut().flat_map(sealed_values).filter(|text| old.is_some() && !known.contains(text)) {
            *text = format!("{MASK} (new value)");
        }
        let [old, new] = [old, new].map(|tree| tree.map(|tree| to_yaml(&[masked(tree)])).unwrap_or_default());
        Ok(ObjectComparison { object, action, hunks: hunks(&old, &new) })
    };
    changes_between(before, after, |_| false)?.into_iter().map(compare).collect()
}

/// Whole objects, with their credentials masked.
pub fn masked_objects(state: CompactState) -> serde_json::Result<Vec<Value>> {
    state.iter().map(|(object, json)| Ok(with_identity(object, masked(expanded(json)?)))).collect()
}

pub fn to_yaml(documents: &[Value]) -> String {
    serde_saphyr::to_string_multiple(documents).unwrap_or_else(|error| format!("# {error}"))
}

pub fn hunks(before: &str, after: &str) -> Vec<Vec<LinePair>> {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    let pairs = |operation: similar::DiffOp| {
        let (tag, left, right) = operation.as_tag_tuple();
        let (left, right) = (&old[left], &new[right]);
        (0..left.len().max(right.len())).map(move |row| LinePair {
            before: left.get(row).map(ToString::to_string),
            after: right.get(row).map(ToString::to_string),
            differs: tag != DiffTag::Equal,
        })
    };
    let groups = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new).grouped_ops(CONTEXT_LINES);
    groups.into_iter().map(|group| group.into_iter().flat_map(pairs).collect()).collect()
}
