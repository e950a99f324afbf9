//! Watches that keep nothing, and only have an instance looked at again.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use holdfast_model::discovery::Kind;
use kube::{core::ApiResource, runtime::watcher};
use tokio::task::JoinSet;

use super::{components::HELM_LABEL, release::Release};
use crate::{
    Holdfast,
    cluster::{Name, Raw, Sink, Source},
};

/// A kind, with a namespace unless it is cluster-scoped.
pub type Place = (ApiResource, Option<String>);

/// A `JoinSet` ends its task when it is dropped.
#[derive(Default)]
pub struct Lookout {
    release: Option<JoinSet<()>>,
    components: HashMap<Place, JoinSet<()>>,
}

impl Lookout {
    /// For any change to Helm's records.
    pub fn follow_release(&mut self, holdfast: &Holdfast, key: &Arc<str>, release: &Release) {
        let place = (Kind::Secret.api_resource(), Some(release.target.namespace.clone()));
        let alarm = Alarm { holdfast: holdfast.clone(), key: key.clone(), on_write: true };
        self.release.get_or_insert_with(|| alarm.arm(place, &release.selector()));
    }

    /// For deletions in these places, and no others.
    pub fn follow_components(&mut self, holdfast: &Holdfast, key: &Arc<str>, places: HashSet<Place>) {
        self.components.retain(|place, _| places.contains(place));
        for place in places {
            let alarm = Alarm { holdfast: holdfast.clone(), key: key.clone(), on_write: false };
            let selector = format!("{}={}", HELM_LABEL.0, HELM_LABEL.1);
            self.components.entry(place.clone()).or_insert_with(|| alarm.arm(place, &selector));
        }
    }
}

struct Alarm {
    holdfast: Holdfast,
    key: Arc<str>,
    on_write: bool,
}

impl Alarm {
    fn arm(self, (resource, namespace): Place, selector: &str) -> JoinSet<()> {
        let config = watcher::Config::default().labels(selector);
        let source = Source { resource, namespace, config, metadata_only: true, optional: true };
        let watcher = self.holdfast.watcher.clone();
        JoinSet::from_iter([watcher.watch(source, Arc::new(self)).0])
    }

    fn ring(&self) {
        self.holdfast.trilio.due.send(self.key.clone());
    }
}

impl Sink for Alarm {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        if self.on_write {
            self.ring();
        }
        Ok(object.name())
    }

    fn delete(&self, _: Raw) {
        self.ring();
    }

    /// Something may have gone while nothing was watching.
    fn listed(&self, _: &HashSet<Name>, _: Instant) {
        self.ring();
    }
}
