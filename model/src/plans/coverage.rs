//! The objects that a plan protects.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    discovery::{Application, Index, Kind, ObjectRef, Owner, Part},
    resources::{Exclusion, Scope, ScopeKind, Terms},
};

/// Deleted members stay covered, for when they are created again, until an application has more than this many.
const MAX_GONE_OBJECTS: usize = 100;

/// It only grows while the plan runs or is scheduled, so relabelling leads nobody out of a freeze.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// By ID. Empty for a namespace scope.
    #[serde(default)]
    pub applications: Vec<CoveredApplication>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CoveredApplication {
    pub id: String,
    pub name: Arc<str>,
    pub namespaces: Vec<Arc<str>>,
    pub objects: Vec<ObjectRef>,
    /// The labels of its pods, by which a new Service, budget or network policy would get at them.
    #[serde(default)]
    pub pods: Vec<LabelledPods>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LabelledPods {
    pub namespace: Arc<str>,
    pub labels: BTreeMap<String, String>,
}

impl Coverage {
    /// `is_gone` must be sure: an object that merely cannot be seen stays covered.
    pub fn follow(&self, scope: &Scope, index: &Index, is_gone: impl Fn(&ObjectRef) -> bool) -> Self {
        let ids: BTreeSet<&String> =
            scope.application_ids.iter().filter(|_| scope.kind == ScopeKind::Applications).collect();
        let applications = ids.into_iter().filter_map(|id| {
            let before = self.applications.iter().find(|covered| covered.id == *id);
            let live = index.catalog().get(id);
            let mut namespaces = BTreeSet::new();
            let name = match live.map(|live| &live.name).or(before.map(|before| &before.name)) {
                Some(name) => name.clone(),
                // It is away, and its ID says what it will be called when it is back.
                None => {
                    let (name, namespace) = id.rsplit_once('.')?;
                    namespaces.insert(namespace.into());
                    name.into()
                }
            };
            let mut objects = BTreeSet::new();
            if let Some(before) = before {
                namespaces.extend(before.namespaces.iter().cloned());
                let forget = before.objects.iter().filter(|object| is_gone(object)).count() > MAX_GONE_OBJECTS;
                objects.extend(before.objects.iter().filter(|object| !(forget && is_gone(object))).cloned());
            }
            if let Some(live) = live {
                namespaces.extend(live.namespaces.iter().cloned());
                objects.extend(live.resources.iter().cloned());
            }
            let pods: BTreeSet<LabelledPods> = objects
                .iter()
                .filter_map(|object| {
                    let labels = index
                        .object(object)?
                        .workload()?
                        .pod_labels
                        .iter()
                        .map(|(key, value)| (key.into(), value.into()));
                    Some(LabelledPods { namespace: object.namespace.clone(), labels: labels.collect() })
                })
                .collect();
            Some(CoveredApplication {
                pods: Vec::from_iter(pods),
                id: id.clone(),
                name,
                namespaces: Vec::from_iter(namespaces),
                objects: Vec::from_iter(objects),
            })
        });
        Self { applications: applications.collect() }
    }

    pub fn namespaces(&self, scope: &Scope) -> BTreeSet<String> {
        match scope.kind {
            ScopeKind::Namespaces => scope.namespaces.iter().cloned().collect(),
            ScopeKind::Applications => {
                self.applications.iter().flat_map(|app| &app.namespaces).map(|n| n.to_string()).collect()
            }
        }
    }

    /// The objects in scope that discovery knows, less the plan's exclusions.
    pub fn objects(&self, terms: &Terms, index: &Index) -> Vec<ObjectRef> {
        let in_scope: BTreeSet<&ObjectRef> = match terms.scope.kind {
            ScopeKind::Applications => self.applications.iter().flat_map(|application| &application.objects).collect(),
            ScopeKind::Namespaces => {
                let all = index.objects().map(|object| &object.reference);
                all.filter(|object| terms.scope.namespaces.iter().any(|namespace| **namespace == *object.namespace))
                    .collect()
            }
        };
        in_scope
            .into_iter()
            .filter(|object| !terms.excludes(&object.kind.to_string(), &object.namespace, &object.name))
            .cloned()
            .collect()
    }
}

/// An owner whose deletion would take a covered object with it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ownership {
    pub owned: Kind,
    pub namespace: Arc<str>,
    pub owner: Owner,
}

pub fn ownerships(objects: &[ObjectRef], index: &Index) -> BTreeSet<Ownership> {
    let declared =
        objects.iter().filter_map(|object| index.object(object)).filter(|object| object.part != Part::OwnedJob);
    declared
        .flat_map(|object| {
            let ObjectRef { kind, namespace, .. } = &object.reference;
            object.owners.iter().map(|owner| Ownership {
                owned: *kind,
                namespace: namespace.clone(),
                owner: owner.clone(),
            })
        })
        .collect()
}

impl Scope {
    pub fn includes(&self, application: &Application) -> bool {
        self.application_ids.iter().any(|id| **id == *application.id)
            || self.namespaces.iter().any(|namespace| application.namespaces.iter().any(|own| **own == **namespace))
    }
}

impl Terms {
    pub fn excludes(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.exclusions.iter().any(|exclusion| exclusion.matches(kind, namespace, name))
    }
}

impl Exclusion {
    pub fn matches(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.kind.eq_ignore_ascii_case(kind)
            && self.namespace.as_deref().is_none_or(|own| own == namespace)
            && self.name.as_deref().is_none_or(|own| own == name)
    }
}
