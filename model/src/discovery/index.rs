//! The cluster's objects and the applications that they form, kept current one change at a time.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    Catalog, Claim, Graph, Node, Object, ObjectRef, Pod, Signal,
    gather::Gathered,
    links::{Key, Links, Topic, topics_of},
};

/// What overrides the objects' own signals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    /// By application ID, the application that an administrator joined it to.
    pub joins: HashMap<Arc<str>, Claim>,
    /// Releases, each with a namespace that claims to be part of it but is not.
    pub disowned: HashSet<(Claim, Arc<str>)>,
}

struct Filed {
    object: Object,
    topics: Box<[Key]>,
}

#[derive(Default)]
pub struct Index {
    objects: HashMap<ObjectRef, Box<Filed>>,
    filed: Links<ObjectRef>,
    pods: BTreeMap<(Arc<str>, Arc<str>), Arc<Pod>>,
    pods_by_workload: HashMap<ObjectRef, Vec<Arc<Pod>>>,
    overrides: Overrides,
    readers: Links<Arc<str>>,
    read_by: HashMap<Arc<str>, Box<[Key]>>,
    /// Which applications an object is in, by its `Topic::Named`.
    memberships: Links<Arc<str>>,
    rechecks: HashMap<Arc<str>, Timestamp>,
    dirty: HashSet<Arc<str>>,
    catalog: Catalog,
}

impl Index {
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn object(&self, reference: &ObjectRef) -> Option<&Object> {
        self.objects.get(reference).map(|filed| &filed.object)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values().map(|filed| &filed.object)
    }

    pub fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.pods.values()
    }

    /// The IDs of the applications that the object is in.
    pub fn applications_of(&self, reference: &ObjectRef) -> impl Iterator<Item = &Arc<str>> {
        self.memberships.get(Topic::Named(reference).key())
    }

    /// False while a change to the application waits for [`Self::settle`].
    pub fn is_settled(&self, id: &str) -> bool {
        !self.dirty.contains(id)
    }

    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }

    pub fn upsert(&mut self, object: Object) {
        if let Some(known) = self.objects.get_mut(&object.reference) {
            known.object.origin.clone_from(&object.origin);
        }
        if object.reference.is_furniture() || self.object(&object.reference) == Some(&object) {
            return;
        }
        self.remove(&object.reference);
        let mut topics = topics_of(&object, |key| self.filed.get(key).take(8).count());
        if let Some(id) = self.honoured_claim(&object).map(|claim| claim.application_id()) {
            topics.push(Topic::Application(&id).key());
            if object.workload().is_some() {
                self.dirty.insert(id);
            }
        }
        for &key in &topics {
            self.filed.insert(key, &object.reference);
            self.wake(key);
        }
        self.wake(Topic::Named(&object.reference).key());
        self.objects.insert(object.reference.clone(), Box::new(Filed { object, topics: topics.into() }));
    }

    pub fn remove(&mut self, reference: &ObjectRef) -> Option<Object> {
        let Filed { object, topics } = *self.objects.remove(reference)?;
        for key in topics {
            self.filed.remove(key, reference);
            self.wake(key);
        }
        self.wake(Topic::Named(reference).key());
        Some(object)
    }

    pub fn upsert_pod(&mut self, pod: Pod) {
        let key = (pod.namespace.clone(), pod.name.clone());
        if self.pods.get(&key).is_some_and(|known| **known == pod) {
            return;
        }
        self.remove_pod(&key);
        let pod = Arc::new(pod);
        let Some(workload) = &pod.workload else { return };
        let siblings = self.pods_by_workload.entry(workload.clone()).or_default();
        siblings.insert(siblings.partition_point(|sibling| sibling.name < pod.name), pod.clone());
        self.wake(Topic::Around(workload).key());
        self.pods.insert(key, pod);
    }

    /// Takes the pod's namespace and name.
    pub fn remove_pod(&mut self, key: &(Arc<str>, Arc<str>)) {
        let Some(pod) = self.pods.remove(key) else { return };
        let Some(workload) = &pod.workload else { return };
        if let Some(siblings) = self.pods_by_workload.get_mut(workload) {
            siblings.retain(|sibling| sibling.name != pod.name);
            if siblings.is_empty() {
                self.pods_by_workload.remove(workload);
            }
        }
        self.wake(Topic::Around(workload).key());
    }

    pub fn set_overrides(&mut self, overrides: Overrides) {
        if overrides == self.overrides {
            return;
        }
        self.overrides = overrides;
        for reference in self.objects.keys().cloned().collect::<Vec<_>>() {
            if let Some(object) = self.remove(&reference) {
                self.upsert(object);
            }
        }
    }

    /// When time alone will next change an application's health.
    pub fn next_recheck(&self) -> Option<Timestamp> {
        self.rechecks.values().min().copied()
    }

    /// Brings the applications up to date, and returns the IDs of those that may have changed or gone.
    pub fn settle(&mut self, now: Timestamp) -> HashSet<Arc<str>> {
        let mut touched = std::mem::take(&mut self.dirty);
        touched.extend(self.rechecks.iter().filter(|(_, at)| **at <= now).map(|(id, _)| id.clone()));
        let mut resharing = Vec::new();
        for id in &touched {
            self.regather(id, now, &mut resharing);
        }
        touched.extend(resharing);
        touched
    }

    /// Adds to `resharing` each application that now shares a member that it had to itself, or the reverse.
    fn regather(&mut self, id: &Arc<str>, now: Timestamp, resharing: &mut Vec<Arc<str>>) {
        let gathered = Gathered::new(self, id, now);
        let application = gathered.application(id);
        let recheck = gathered.workloads.values().filter_map(|(assessment, _)| assessment.recheck_at).min();
        let read = if application.is_some() { gathered.read } else { Vec::new() };

        if self.read_by.get(id).is_none_or(|before| **before != *read) {
            self.read_by.remove(id).into_iter().flatten().for_each(|key| self.readers.remove(key, id));
            read.iter().for_each(|key| self.readers.insert(*key, id));
            self.read_by.extend((!read.is_empty()).then(|| (id.clone(), read.into())));
        }
        self.rechecks.remove(id);
        self.rechecks.extend(recheck.map(|at| (id.clone(), at)));

        let previous = self.catalog.get(id).cloned();
        if previous.as_deref() == application.as_ref() {
            return;
        }
        let before: BTreeSet<&ObjectRef> = previous.iter().flat_map(|previous| &previous.resources).collect();
        let after: BTreeSet<&ObjectRef> = application.iter().flat_map(|application| &application.resources).collect();
        for member in before.symmetric_difference(&after) {
            let key = Topic::Named(member).key();
            self.memberships.remove(key, id);
            if let [only] = self.memberships.get(key).take(2).collect::<Vec<_>>()[..] {
                resharing.push(only.clone());
            }
            if after.contains(member) {
                self.memberships.insert(key, id);
            }
        }
        match application {
            Some(application) => self.catalog.insert(Arc::new(application)),
            None => self.catalog.remove(id),
        }
    }

    pub fn graph(&self, id: &str, now: Timestamp) -> Graph {
        let Gathered { members, edges, mut workloads, .. } = Gathered::new(self, id, now);
        let order: Vec<&ObjectRef> = members.keys().copied().collect();
        let position = |member| order.binary_search(&member).ok();
        let nodes = members.values().map(|member| {
            let (assessment, pods) = workloads.remove(&member.reference).unzip();
            Node {
                object: member.reference.clone(),
                shared_with: self.applications_of(&member.reference).filter(|other| &***other != id).cloned().collect(),
                health: assessment.map(|assessment| assessment.health),
                images: member.workload().map(|workload| workload.images.to_vec()).unwrap_or_default(),
                pods: pods.unwrap_or_default(),
            }
        });
        Graph {
            nodes: nodes.collect(),
            edges: edges.into_iter().filter_map(|(from, to)| position(from).zip(position(to))).collect(),
        }
    }

    /// The object's claim, after overrides.
    pub(super) fn honoured_claim(&self, object: &Object) -> Option<Claim> {
        let mut claim = object.claim.clone()?;
        let namespace = &object.reference.namespace;
        if matches!(claim.signal, Signal::Release(_))
            && self.overrides.disowned.contains(&(claim.clone(), namespace.clone()))
        {
            claim.home = namespace.clone();
        }
        if self.overrides.joins.is_empty() {
            return Some(claim);
        }
        Some(self.overrides.joins.get(&claim.application_id()).cloned().unwrap_or(claim))
    }

    pub(super) fn filed_under(&self, key: Key) -> impl Iterator<Item = &Object> {
        self.filed.get(key).filter_map(|reference| self.object(reference))
    }

    pub(super) fn pods_of(&self, workload: &ObjectRef) -> Vec<Arc<Pod>> {
        self.pods_by_workload.get(workload).cloned().unwrap_or_default()
    }

    fn wake(&mut self, key: Key) {
        self.dirty.extend(self.readers.get(key).cloned());
    }
}
