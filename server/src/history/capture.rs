//! An application as the watches see it at one moment.

use std::{
    collections::{HashMap, HashSet},
    hash::BuildHasher,
    sync::Arc,
    time::{Duration, Instant},
};

use holdfast_model::{
    access::Actor,
    discovery::{Application, Kind, ObjectRef, Origin, api_resource},
    history::{Action, CompactState, Manifest, ObjectChange, REPLICAS, changes_between, distinct},
    resources::HealthStatus,
};
use parking_lot::Mutex;
use serde_json::{Value, value::to_raw_value};

use super::Keyring;
use crate::{
    Holdfast,
    cluster::{Name, Raw, Sink, WatchState},
};

const SETTLING_PAUSE: Duration = Duration::from_millis(2);

/// How many of an application's last known members the watches can vouch for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sight {
    #[default]
    Whole,
    Partial,
    /// A workload is out of sight, so nothing can be said about the application.
    Blind,
}

pub struct Capture {
    /// Nothing when it has no workload left.
    pub application: Option<Arc<Application>>,
    /// Sorted.
    members: Vec<(ObjectRef, Manifest, Origin)>,
    /// What its workloads name that does not exist.
    pub dangling: Vec<ObjectRef>,
    pub fingerprint: u64,
    /// The trail's.
    pub sequence: u64,
}

impl Capture {
    pub async fn take(holdfast: &Holdfast, id: &str) -> Self {
        loop {
            match Self::of_settled(holdfast, id) {
                Some(capture) => return capture,
                None => tokio::time::sleep(SETTLING_PAUSE).await,
            }
        }
    }

    fn of_settled(holdfast: &Holdfast, id: &str) -> Option<Self> {
        let index = holdfast.discovery.index.read();
        if !index.is_settled(id) {
            return None;
        }
        let application = index.catalog().get(id).cloned();
        let objects = application.iter().flat_map(|it| &it.resources).filter_map(|member| index.object(member));
        let used = objects.clone().filter_map(|object| object.workload()).flat_map(|workload| &workload.uses);
        let dangling = used.filter(|used| index.object(used).is_none()).cloned().collect();
        let members: Vec<_> =
            objects.map(|object| (object.reference.clone(), object.manifest.clone(), object.origin.clone())).collect();
        let sequence = holdfast.discovery.trail.lock().sequence();
        drop(index);
        let contents: Vec<_> = members.iter().map(|(object, manifest, _)| (object, manifest)).collect();
        let fingerprint = holdfast.history.hasher.hash_one(contents);
        Some(Self { application, members, dangling, fingerprint, sequence })
    }

    pub fn health(&self) -> HealthStatus {
        self.application.as_ref().map_or(HealthStatus::Unknown, |application| application.health.status)
    }

    /// False when it is scaled to zero. One that has only Jobs and CronJobs never wants a standing pod.
    pub fn runs_pods(&self) -> bool {
        let is_scalable = |object: &ObjectRef| matches!(object.kind, Kind::Deployment | Kind::StatefulSet);
        self.application
            .as_ref()
            .is_some_and(|it| it.health.desired_replicas > 0 || !it.resources.iter().any(is_scalable))
    }

    pub fn state(&self, keys: &Keyring) -> serde_json::Result<CompactState> {
        let members = self.members.iter();
        members
            .map(|(object, manifest, _)| Ok((object.clone(), to_raw_value(&keys.sealed_tree(object, manifest))?)))
            .collect()
    }

    /// Members that merely cannot be seen are carried over into `after`.
    pub fn changes(
        &self,
        holdfast: &Holdfast,
        before: CompactState,
        after: &mut CompactState,
    ) -> serde_json::Result<(Vec<ObjectChange>, Sight)> {
        let discovery = &holdfast.discovery;
        let (mut existing, mut sight) = (HashSet::new(), Sight::Whole);
        let index = discovery.index.read();
        for (object, json) in &before {
            if after.contains_key(object) {
                continue;
            }
            if index.object(object).is_some() {
                existing.insert(object);
            } else if discovery.may_exist(object.kind) && !discovery.is_gone(&index, object) {
                if object.kind.is_workload() {
                    return Ok((Vec::new(), Sight::Blind));
                }
                sight = Sight::Partial;
                after.extend(self.application.as_ref().map(|_| (object.clone(), json.clone())));
            }
        }
        drop(index);
        Ok((changes_between(&before, after, |object| existing.contains(object))?, sight))
    }

    /// Who made the change since the trail's sequence was `since`. `unwatched` if it may be older than this run.
    pub fn authors(&self, holdfast: &Holdfast, change: &ObjectChange, since: u64, unwatched: bool) -> Vec<Actor> {
        let mut writers = holdfast.discovery.trail.lock().writers(&change.object, since, self.sequence);
        // An object that joins or leaves need not have been written at all.
        if writers.is_empty() && (unwatched || change.action == Action::Changed) {
            writers.push(None);
        }
        let position = self.members.binary_search_by(|(object, ..)| object.cmp(&change.object));
        let origin = position.ok().map(|position| &self.members[position].2);
        let only_scaled = matches!(&change.fields[..], [field] if field.path == REPLICAS);
        let manager = origin.and_then(|it| it.scaler.as_deref().filter(|_| only_scaled).or(it.manager.as_deref()));
        let manager = manager.map(|manager| Actor::FieldManager(manager.to_owned()));
        distinct(writers.into_iter().filter_map(|user| user.map(Actor::Kubernetes).or_else(|| manager.clone())))
    }
}

/// The labels and annotations of every namespace.
#[derive(Default)]
pub struct Namespaces(Mutex<HashMap<Arc<str>, Manifest>>);

impl Namespaces {
    pub async fn watch(self: &Arc<Self>, holdfast: &Holdfast) {
        let (watch, mut state) =
            holdfast.watcher.watch(api_resource("", "v1", "Namespace", "namespaces").into(), self.clone());
        holdfast.spawn(watch);
        WatchState::outcome(&mut state).await;
    }

    pub fn metadata(&self, name: &str) -> Option<Value> {
        // A namespace has nothing allocated, like a ConfigMap.
        Some(self.0.lock().get(name)?.tree(Kind::ConfigMap)["metadata"].take())
    }
}

impl Sink for Namespaces {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        self.0.lock().insert(object.name().1, Manifest::parse(object.json)?);
        Ok(object.name())
    }

    fn delete(&self, object: Raw) {
        self.0.lock().remove(&object.name().1);
    }

    fn listed(&self, present: &HashSet<Name>, _started: Instant) {
        self.0.lock().retain(|name, _| present.contains(&("".into(), name.clone())));
    }
}
