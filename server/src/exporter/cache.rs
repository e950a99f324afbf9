//! One kind's resources in memory. The watch and Holdfast's own writes both feed it, and the newer version wins.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use kube::{ResourceExt, core::ObjectMeta};
use parking_lot::RwLock;

use super::Own;
use crate::{
    cluster::{Name, Raw, Sink},
    inbox::Fanout,
};

struct Slot<K> {
    version: u64,
    stored_at: Instant,
    content: Content<K>,
}

enum Content<K> {
    Readable(Arc<K>),
    /// It exists, so nothing that depends on it may be swept away.
    Malformed,
    /// Holdfast deleted it. Until the watch says so too, older news of it must not bring it back.
    Deleted {
        uid: Option<String>,
    },
}

pub struct Cache<K> {
    slots: RwLock<HashMap<String, Slot<K>>>,
    edition: AtomicU64,
    pub changes: Fanout<String>,
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self { slots: RwLock::default(), edition: AtomicU64::default(), changes: Fanout::default() }
    }
}

/// The versions of one kind are etcd revisions, so they are ordered.
fn version(metadata: &ObjectMeta) -> u64 {
    metadata.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or(0)
}

fn key<K: Own>(namespace: &str, name: &str) -> String {
    if K::IS_FOREIGN && !namespace.is_empty() { format!("{namespace}/{name}") } else { name.to_owned() }
}

pub fn key_of<K: Own>(metadata: &ObjectMeta) -> String {
    key::<K>(metadata.namespace.as_deref().unwrap_or_default(), metadata.name.as_deref().unwrap_or_default())
}

impl<K> Slot<K> {
    fn readable(&self) -> Option<Arc<K>> {
        match &self.content {
            Content::Readable(object) => Some(object.clone()),
            Content::Malformed | Content::Deleted { .. } => None,
        }
    }
}

impl<K: Own> Cache<K> {
    pub fn get(&self, name: &str) -> Option<Arc<K>> {
        self.slots.read().get(name)?.readable()
    }

    pub fn list(&self) -> Vec<Arc<K>> {
        self.slots.read().values().filter_map(Slot::readable).collect()
    }

    pub fn edition(&self) -> u64 {
        self.edition.load(Ordering::Acquire)
    }

    pub fn is_malformed(&self, name: &str) -> bool {
        self.slots.read().get(name).is_some_and(|slot| matches!(slot.content, Content::Malformed))
    }

    pub fn insert(&self, mut object: K) -> Arc<K> {
        for entry in object.managed_fields_mut() {
            entry.fields_v1 = None;
        }
        let object = Arc::new(object);
        self.store(object.meta(), Content::Readable(object.clone()));
        object
    }

    pub fn mark_deleted(&self, object: &K) {
        let name = key_of::<K>(object.meta());
        if let Some(slot) = self
            .slots
            .write()
            .get_mut(&name)
            .filter(|slot| slot.readable().is_some_and(|own| own.uid() == object.uid()))
        {
            slot.content = Content::Deleted { uid: object.uid() };
        }
        self.announce(name);
    }

    /// Follows every change to the slots.
    fn announce(&self, name: String) {
        self.edition.fetch_add(1, Ordering::Release);
        self.changes.send(name);
    }

    fn store(&self, metadata: &ObjectMeta, content: Content<K>) {
        let (name, version) = (key_of::<K>(metadata), version(metadata));
        let mut slots = self.slots.write();
        let outdated = slots.get(&name).is_some_and(|slot| {
            slot.version >= version || matches!(&slot.content, Content::Deleted { uid } if *uid == metadata.uid)
        });
        if !outdated {
            slots.insert(name.clone(), Slot { version, stored_at: Instant::now(), content });
            self.announce(name);
        }
    }
}

impl<K: Own> Sink for Cache<K> {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        let name = object.name();
        match serde_json::from_str(object.json) {
            Ok(parsed) => drop(self.insert(parsed)),
            Err(error) => {
                // The last readable version stands.
                if self.get(&key::<K>(&name.0, &name.1)).is_none() {
                    self.store(object.identity(), Content::Malformed);
                }
                return Err(error);
            }
        }
        Ok(name)
    }

    fn delete(&self, object: Raw) {
        let (name, version) = (key_of::<K>(object.identity()), version(object.identity()));
        let mut slots = self.slots.write();
        if slots.get(&name).is_some_and(|slot| slot.version <= version) {
            slots.remove(&name);
            // The answer to the write that removed its finalizer can arrive after this.
            if K::IS_FOREIGN {
                let content = Content::Deleted { uid: object.identity().uid.clone() };
                slots.insert(name.clone(), Slot { version, stored_at: Instant::now(), content });
            }
            self.announce(name);
        }
    }

    fn listed(&self, present: &HashSet<Name>, started: Instant) {
        let present: HashSet<String> = present.iter().map(|(namespace, name)| key::<K>(namespace, name)).collect();
        let mut slots = self.slots.write();
        for (name, _) in slots.extract_if(|name, slot| slot.stored_at < started && !present.contains(name.as_str())) {
            self.announce(name);
        }
    }
}
