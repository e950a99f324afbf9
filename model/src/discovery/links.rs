//! The inverted index behind grouping.
//!
//! Each object is filed under a few topics. Gathering an application looks topics up, and the application is
//! remembered as their reader. So a change wakes only the applications that could be affected by it.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use super::{Kind, Object, ObjectRef, Part};

#[derive(Hash)]
pub(super) enum Topic<'a> {
    /// Objects whose own signal names this application.
    Application(&'a str),
    /// The object itself. Nothing is filed here, as objects are looked up directly.
    Named(&'a ObjectRef),
    /// Routes and autoscalers aimed at the object, and its pods and Jobs.
    Around(&'a ObjectRef),
    /// Selectors that need this label.
    Label { namespace: &'a str, key: &'a str, value: &'a str },
    /// Selectors made of expressions alone.
    Expressions { namespace: &'a str },
    /// Claims that are named by this prefix and an ordinal.
    Claims { namespace: &'a str, prefix: &'a str },
}

/// A topic's hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u64);

impl Topic<'_> {
    pub fn key(&self) -> Key {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        Key(hasher.finish())
    }
}

/// A multimap from topics.
pub(super) struct Links<T>(BTreeSet<(Key, Option<T>)>);

impl<T> Default for Links<T> {
    fn default() -> Self {
        Self(BTreeSet::new())
    }
}

impl<T: Ord + Clone> Links<T> {
    pub fn insert(&mut self, key: Key, value: &T) {
        self.0.insert((key, Some(value.clone())));
    }

    pub fn remove(&mut self, key: Key, value: &T) {
        self.0.remove(&(key, Some(value.clone())));
    }

    pub fn get(&self, key: Key) -> impl Iterator<Item = &T> {
        self.0.range((key, None)..).take_while(move |(own, _)| *own == key).filter_map(|(_, value)| value.as_ref())
    }
}

/// Where an object is filed, apart from under its application. `crowding` counts what a topic holds already.
pub(super) fn topics_of(object: &Object, crowding: impl Fn(Key) -> usize) -> Vec<Key> {
    let ObjectRef { kind, namespace, name } = &object.reference;
    match &object.part {
        // Any one label finds the selector. The rarest keeps a label that all share from waking everyone.
        Part::Selects(selector) => {
            let labels = selector.match_labels.iter().map(|(key, value)| Topic::Label { namespace, key, value }.key());
            vec![labels.min_by_key(|key| crowding(*key)).unwrap_or_else(|| Topic::Expressions { namespace }.key())]
        }
        Part::Targets(targets) => targets.iter().map(|target| Topic::Around(target).key()).collect(),
        Part::OwnedJob => {
            let cron_jobs = object.owners.iter().filter(|owner| owner.kind == "CronJob");
            cron_jobs
                .map(|owner| Topic::Around(&ObjectRef::new(Kind::CronJob, namespace.clone(), &*owner.name)).key())
                .collect()
        }
        Part::Passive if *kind == Kind::PersistentVolumeClaim => {
            let numbered = name.rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
            numbered.map(|(prefix, _)| Topic::Claims { namespace, prefix }.key()).into_iter().collect()
        }
        Part::Runs(_) | Part::Passive => Vec::new(),
    }
}
