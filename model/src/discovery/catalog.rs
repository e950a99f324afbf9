//! Applications in every order that lists offer, so that a page costs the same however many there are.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Bound::{Excluded, Unbounded},
    sync::{Arc, OnceLock},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::Application;
use crate::{
    FieldError,
    access::Reach,
    haystack::Haystack,
    paging::{Page, PageRequest},
    resources::HealthStatus,
    views::ApplicationCounts,
};

/// Empty text matches everything.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ApplicationQuery {
    /// Words that must all occur in the name, the ID or a namespace.
    pub q: String,
    pub namespace: String,
    pub health: Option<HealthStatus>,
    /// Only applications that an active plan covers, or only those that none does.
    pub protected: Option<bool>,
    pub sort: ApplicationSort,
    pub reverse: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ApplicationSort {
    #[default]
    Name,
    Namespace,
    /// Worst first.
    Health,
    /// Latest first.
    Changed,
}

impl ApplicationSort {
    /// Unique to the application, so that it serves as a cursor too.
    fn key(self, application: &Application) -> Box<str> {
        let Application { namespaces, health, changed_at, .. } = application;
        let lead = match self {
            Self::Name => String::new(),
            Self::Namespace => namespaces.join(" "),
            Self::Health => (health.status as u8).to_string(),
            Self::Changed => format!("{:012}", 999_999_999_999 - changed_at.map_or(0, |at| at.as_second().max(0))),
        };
        format!("{lead}\n{}", names_of(application)).into()
    }
}

fn names_of(Application { id, name, namespaces, .. }: &Application) -> String {
    format!("{} {} {id}", name.to_lowercase(), namespaces.join(" "))
}

#[derive(Default)]
pub struct Catalog {
    by_id: HashMap<Arc<str>, Arc<Application>>,
    orders: [BTreeMap<Box<str>, Arc<Application>>; ApplicationSort::VARIANTS.len()],
    by_health: BTreeMap<HealthStatus, usize>,
    by_namespace: BTreeMap<Arc<str>, usize>,
    /// The names, and whose each is. Made by the first search after one has come, gone or changed.
    names: OnceLock<(Haystack, Vec<Arc<str>>)>,
}

impl Catalog {
    pub fn get(&self, id: &str) -> Option<&Arc<Application>> {
        self.by_id.get(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Arc<str>> {
        self.by_id.keys()
    }

    /// The namespaces that hold an application, in order.
    pub fn namespaces(&self, reach: &Reach) -> impl Iterator<Item = &Arc<str>> {
        self.by_namespace.keys().filter(|namespace| reach.includes(namespace))
    }

    pub fn counts(&self, reach: &Reach) -> ApplicationCounts {
        let by_health = if reach.is_everywhere() {
            self.by_health.clone()
        } else {
            let within = self.by_id.values().filter(|application| reach.covers(&application.namespaces));
            within.fold(BTreeMap::new(), |mut counts, application| {
                *counts.entry(application.health.status).or_default() += 1;
                counts
            })
        };
        ApplicationCounts { total: by_health.values().sum(), by_health, namespaces: self.namespaces(reach).count() }
    }

    pub(super) fn insert(&mut self, application: Arc<Application>) {
        let is_known = self.get(&application.id).is_some_and(|known| names_of(known) == names_of(&application));
        let names = if is_known { std::mem::take(&mut self.names) } else { OnceLock::new() };
        self.remove(&application.id);
        self.names = names;
        for (sort, order) in ApplicationSort::VARIANTS.iter().zip(&mut self.orders) {
            order.insert(sort.key(&application), application.clone());
        }
        *self.by_health.entry(application.health.status).or_default() += 1;
        for namespace in &application.namespaces {
            *self.by_namespace.entry(namespace.clone()).or_default() += 1;
        }
        self.by_id.insert(application.id.clone(), application);
    }

    pub(super) fn remove(&mut self, id: &str) {
        let Some(application) = self.by_id.remove(id) else { return };
        self.names.take();
        for (sort, order) in ApplicationSort::VARIANTS.iter().zip(&mut self.orders) {
            order.remove(&sort.key(&application));
        }
        count_down(&mut self.by_health, &application.health.status);
        for namespace in &application.namespaces {
            count_down(&mut self.by_namespace, namespace);
        }
    }

    pub fn list(
        &self,
        query: &ApplicationQuery,
        reach: &Reach,
        paging: &PageRequest,
        is_protected: impl Fn(&Application) -> bool,
    ) -> Result<Page<Arc<Application>>, FieldError> {
        let (search, namespace) = (query.q.trim(), query.namespace.trim().to_lowercase());
        let passes = |application: &&Arc<Application>| {
            reach.covers(&application.namespaces)
                && query.health.is_none_or(|health| health == application.health.status)
                && (namespace.is_empty() || application.namespaces.iter().any(|own| **own == *namespace))
                && query.protected.is_none_or(|wanted| wanted == is_protected(application))
        };
        // By address, so that an application which is no hit is passed over unread.
        let hits: Option<HashSet<_>> =
            (!search.is_empty()).then(|| self.search(search).filter(passes).map(Arc::as_ptr).collect());
        let order = &self.orders[query.sort as usize];
        let is_counted = query.protected.is_none() && reach.is_everywhere();
        let total = match (&hits, is_counted, query.health, namespace.as_str()) {
            (Some(hits), ..) => hits.len(),
            (None, true, None, "") => order.len(),
            (None, true, Some(health), "") => self.by_health.get(&health).copied().unwrap_or(0),
            (None, true, None, namespace) => self.by_namespace.get(namespace).copied().unwrap_or(0),
            _ => order.values().filter(passes).count(),
        };
        let cursor = paging.after::<Box<str>>()?.map_or(Unbounded, Excluded);
        let sorted: Box<dyn Iterator<Item = _>> = if query.reverse {
            Box::new(order.range((Unbounded, cursor)).rev())
        } else {
            Box::new(order.range((cursor, Unbounded)))
        };
        let found = sorted.filter(|(_, application)| match &hits {
            Some(hits) => hits.contains(&Arc::as_ptr(application)),
            None => passes(application),
        });
        Ok(paging.cut(found.take(total), total)?.map(Arc::clone))
    }

    fn search(&self, words: &str) -> impl Iterator<Item = &Arc<Application>> {
        let (names, ids) = self.names.get_or_init(|| {
            let mut names = Haystack::default();
            self.by_id.values().enumerate().for_each(|(position, it)| names.insert(position, &names_of(it)));
            (names, self.by_id.keys().cloned().collect())
        });
        names.find(words.split_whitespace()).into_iter().filter_map(|position| self.by_id.get(&ids[position]))
    }
}

fn count_down<K: Ord>(counts: &mut BTreeMap<K, usize>, key: &K) {
    match counts.get_mut(key) {
        Some(count) if *count > 1 => *count -= 1,
        _ => drop(counts.remove(key)),
    }
}
