//! What a rollback would do, shown before it is asked for.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Live, Step};
use crate::{
    discovery::{ARGO_INSTANCE, ARGO_TRACKING_ID, FLUX_NAME, HELM_NAME, ObjectRef},
    history::State,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RollbackPreview {
    pub target_generation: i64,
    /// They are made first. What goes into them cannot be tried before.
    pub missing_namespaces: Vec<Arc<str>>,
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Obstacle {
    pub message: String,
    /// The plan that refused, if one did. Only such an obstacle can be overridden.
    pub plan_id: Option<String>,
}

impl RollbackPreview {
    pub fn taken(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.is_taken())
    }

    pub fn obstacles(&self) -> impl Iterator<Item = (&ObjectRef, &Obstacle)> {
        self.taken().filter_map(|step| Some((&step.object, step.obstacle.as_ref()?)))
    }

    /// The first thing that stops the rollback.
    pub fn refusal(&self, overriding: bool) -> Option<String> {
        let mut standing = self.obstacles().filter(|(_, obstacle)| !overriding || obstacle.plan_id.is_none());
        standing.next().map(|(object, obstacle)| format!("{object}: {}", obstacle.message))
    }

    /// What stays different from the snapshot, and why.
    pub fn left(&self) -> impl Iterator<Item = String> {
        let left = self.steps.iter().filter(|step| !step.is_taken());
        left.map(|step| format!("{}: {}", step.object, step.note.as_deref().unwrap_or_default()))
    }
}

/// Names whatever else manages the objects, and may undo the rollback.
pub fn warnings(target: &State, live: &BTreeMap<ObjectRef, Live>) -> Vec<String> {
    let metadata = || target.values().chain(live.values().map(|live| &live.tree)).map(|tree| &tree["metadata"]);
    let is_marked = |key: &&str| metadata().any(|own| own["labels"].get(key).or(own["annotations"].get(key)).is_some());
    let tools: [(&str, &[&str], &str); 3] = [
        ("Argo CD", &[ARGO_TRACKING_ID, ARGO_INSTANCE], "sync"),
        ("Flux", &[FLUX_NAME, "kustomize.toolkit.fluxcd.io/name"], "reconciliation"),
        ("Helm", &[HELM_NAME], "upgrade"),
    ];
    let tool = tools.into_iter().find(|(_, marks, _)| marks.iter().any(is_marked)).map(|(tool, _, run)| {
        format!(
            "{tool} manages this application. Its next {run} will undo the rollback, unless you fix the source too."
        )
    });
    let controlled = live.iter().filter(|(object, _)| object.kind.is_workload()).filter_map(|(object, live)| {
        Some(format!("{object} belongs to a {}, whose controller may undo the rollback.", live.controller.as_ref()?))
    });
    tool.into_iter().chain(controlled).collect()
}
