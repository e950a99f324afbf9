//! Finds one application's members, starting from its workloads.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{
    Application, Index, Kind, Object, ObjectRef, Part, Pod, Workload,
    health::{Assessment, assess, combine},
    links::{Key, Topic},
};

pub(super) struct Gathered<'a> {
    index: &'a Index,
    pub members: BTreeMap<&'a ObjectRef, &'a Object>,
    pub edges: Vec<(&'a ObjectRef, &'a ObjectRef)>,
    pub workloads: BTreeMap<&'a ObjectRef, (Assessment, Vec<Arc<Pod>>)>,
    /// Every topic that was looked up.
    pub read: Vec<Key>,
}

impl<'a> Gathered<'a> {
    pub fn new(index: &'a Index, id: &str, now: Timestamp) -> Self {
        let mut gathered =
            Self { index, members: BTreeMap::new(), edges: Vec::new(), workloads: BTreeMap::new(), read: Vec::new() };
        let claimants = gathered.look_up(&Topic::Application(id));
        let mut namespaces = Vec::new();
        for object in &claimants {
            if let Some(workload) = object.workload() {
                namespaces.push(&object.reference.namespace);
                gathered.add_workload(object, workload, now);
            }
        }
        // A label counts only beside a workload, so that nobody joins from a namespace of their own.
        for object in claimants.iter().filter(|object| namespaces.contains(&&object.reference.namespace)) {
            gathered.members.insert(&object.reference, object);
        }
        let services: Vec<&Object> =
            gathered.members.values().copied().filter(|o| o.reference.kind == Kind::Service).collect();
        for service in services {
            for route in gathered.look_up(&Topic::Around(&service.reference)) {
                gathered.link(route, service);
            }
        }
        gathered.read.sort_unstable();
        gathered.read.dedup();
        gathered
    }

    fn look_up(&mut self, topic: &Topic) -> Vec<&'a Object> {
        let key = topic.key();
        self.read.push(key);
        self.index.filed_under(key).collect()
    }

    fn link(&mut self, from: &'a Object, to: &'a Object) {
        self.members.extend([(&from.reference, from), (&to.reference, to)]);
        self.edges.push((&from.reference, &to.reference));
    }

    fn add_workload(&mut self, object: &'a Object, workload: &'a Workload, now: Timestamp) {
        let namespace = &*object.reference.namespace;
        for used in &workload.uses {
            self.read.push(Topic::Named(used).key());
            if let Some(used) = self.index.object(used) {
                self.link(object, used);
            }
        }
        for prefix in &workload.claim_prefixes {
            for claim in self.look_up(&Topic::Claims { namespace, prefix }) {
                self.link(object, claim);
            }
        }
        let labels = workload.pod_labels.iter().map(|(key, value)| Topic::Label { namespace, key, value });
        for topic in labels.chain([Topic::Expressions { namespace }]) {
            for candidate in self.look_up(&topic) {
                if matches!(&candidate.part, Part::Selects(selector) if selector.matches(&workload.pod_labels)) {
                    self.link(candidate, object);
                }
            }
        }
        let mut pods = self.index.pods_of(&object.reference);
        for neighbour in self.look_up(&Topic::Around(&object.reference)) {
            if neighbour.part == Part::OwnedJob {
                self.read.push(Topic::Around(&neighbour.reference).key());
                pods.extend(self.index.pods_of(&neighbour.reference));
            } else {
                self.link(neighbour, object);
            }
        }
        self.workloads.insert(&object.reference, (assess(object, workload, &pods, now), pods));
    }

    /// Nothing when no workload is left.
    pub fn application(&self, id: &Arc<str>) -> Option<Application> {
        let claims = self.workloads.keys().filter_map(|workload| self.index.honoured_claim(self.members[workload]));
        let claim = claims.min()?;
        let mut namespaces: Vec<Arc<str>> = self.workloads.keys().map(|workload| workload.namespace.clone()).collect();
        namespaces.sort();
        namespaces.dedup();
        Some(Application {
            id: id.clone(),
            name: claim.name,
            signal: claim.signal,
            namespaces,
            resources: self.members.keys().map(|&member| member.clone()).collect(),
            health: combine(self.workloads.values().map(|(assessment, _)| &assessment.health)),
            changed_at: self.members.values().filter_map(|member| member.changed_at).max(),
        })
    }
}
