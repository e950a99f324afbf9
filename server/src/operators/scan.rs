//! Finds the objects that carry an Operator's label. No selector matches a label's prefix, so each kind is watched whole.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use holdfast_model::{
    discovery::Selector,
    operators::{Component, ComponentKind, component_kinds, gather},
    resources::Components,
    views::NoticeKind,
};
use kube::{core::ApiResource, runtime::watcher};
use parking_lot::RwLock;
use tokio::task::JoinSet;

use crate::{
    cluster::{Name, Raw, Sink, Source, WatchState, Watcher},
    foreign::until,
    inbox::Inbox,
};

/// A CRD can be a megabyte.
const WHOLE_OBJECTS_PER_PAGE: u32 = 50;

/// Its watches end with it.
pub struct Scan {
    kinds: Vec<Arc<Labelled>>,
    _watches: JoinSet<()>,
}

struct Labelled {
    resource: ApiResource,
    found: RwLock<HashMap<Name, Component>>,
    changed: Arc<Inbox<()>>,
}

impl Scan {
    /// Returns once every kind that can be read has been, so that no half of a list is written.
    pub async fn start(watcher: &Watcher, changed: &Arc<Inbox<()>>) -> Self {
        let (mut kinds, mut watches, mut states) = (Vec::new(), JoinSet::new(), Vec::new());
        for ComponentKind { resource, has_conditions } in component_kinds() {
            let sink =
                Arc::new(Labelled { resource: resource.clone(), found: RwLock::default(), changed: changed.clone() });
            let config = watcher::Config::default();
            let source = Source {
                config: if has_conditions { config.page_size(WHOLE_OBJECTS_PER_PAGE) } else { config },
                metadata_only: !has_conditions,
                optional: resource.group == "operators.coreos.com",
                ..resource.into()
            };
            let (watch, state) = watcher.watch(source, sink.clone());
            watches.spawn(watch);
            kinds.push(sink);
            states.push(state);
        }
        for state in &mut states {
            until(state, |state| {
                !matches!(state, WatchState::Listing | WatchState::Failing { kind: NoticeKind::Unavailable, .. })
            })
            .await;
        }
        Self { kinds, _watches: watches }
    }

    pub fn components(&self, selector: Selector) -> Components {
        let kinds: Vec<_> = self.kinds.iter().map(|kind| kind.found.read()).collect();
        gather(selector, kinds.iter().flat_map(|found| found.values()))
    }
}

impl Labelled {
    fn set(&self, name: &Name, component: Option<Component>) {
        if self.found.read().get(name) != component.as_ref() {
            match component {
                Some(component) => self.found.write().insert(name.clone(), component),
                None => self.found.write().remove(name),
            };
            self.changed.extend([()]);
        }
    }
}

impl Sink for Labelled {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        let name = object.name();
        self.set(&name, Component::parse(&self.resource, object.json)?);
        Ok(name)
    }

    fn delete(&self, object: Raw) {
        self.set(&object.name(), None);
    }

    fn listed(&self, present: &HashSet<Name>, _: Instant) {
        if self.found.write().extract_if(|name, _| !present.contains(name)).count() > 0 {
            self.changed.extend([()]);
        }
    }
}
