//! Applications in every order that lists offer, so that a page costs the same however many there are.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Bound::{Excluded, Unbounded},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::Application;
use crate::{
    FieldError,
    access::Reach,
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
    /// Unique to the application, so that it serves as a cursor too. Lowercase, so that it serves for search.
    fn key(self, application: &Application) -> Box<str> {
        let Application { id, name, namespaces, health, changed_at, .. } = application;
        let namespaces = namespaces.join(" ");
        let lead = match self {
            Self::Name => String::new(),
            Self::Namespace => namespaces.clone(),
            Self::Health => (health.status as u8).to_string(),
            Self::Changed => format!("{:012}", 999_999_999_999 - changed_at.map_or(0, |at| at.as_second().max(0))),
        };
        format!("{lead}\n{} {namespaces} {id}", name.to_lowercase()).into()
    }
}

#[derive(Default)]
pub struct Catalog {
    by_id: HashMap<Arc<str>, Arc<Application>>,
    orders: [BTreeMap<Box<str>, Arc<Application>>; ApplicationSort::VARIANTS.len()],
    by_health: BTreeMap<HealthStatus, usize>,
    by_namespace: BTreeMap<Arc<str>, usize>,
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
        self.remove(&application.id);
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
        let (search, namespace) = (query.q.to_lowercase(), query.namespace.trim().to_lowercase());
        let words: Vec<&str> = search.split_whitespace().collect();
        let matches = |key: &str, application: &Application| {
            let text = key.split_once('\n').map_or(key, |(_, text)| text);
            reach.covers(&application.namespaces)
                && words.iter().all(|word| text.contains(word))
                && query.health.is_none_or(|health| health == application.health.status)
                && (namespace.is_empty() || application.namespaces.iter().any(|own| **own == *namespace))
                && query.protected.is_none_or(|wanted| wanted == is_protected(application))
        };
        let order = &self.orders[query.sort as usize];
        let is_counted = words.is_empty() && query.protected.is_none() && reach.is_everywhere();
        let total = match (is_counted, query.health, namespace.as_str()) {
            (true, None, "") => order.len(),
            (true, Some(health), "") => self.by_health.get(&health).copied().unwrap_or(0),
            (true, None, namespace) => self.by_namespace.get(namespace).copied().unwrap_or(0),
            _ => order.iter().filter(|(key, application)| matches(key, application)).count(),
        };
        let cursor = paging.after::<Box<str>>()?.map_or(Unbounded, Excluded);
        let sorted: Box<dyn Iterator<Item = _>> = if query.reverse {
            Box::new(order.range((Unbounded, cursor)).rev())
        } else {
            Box::new(order.range((cursor, Unbounded)))
        };
        let found = sorted.filter(|(key, application)| matches(key, application)).take(total);
        Ok(paging.cut(found, total)?.map(Arc::clone))
    }
}

fn count_down<K: Ord>(counts: &mut BTreeMap<K, usize>, key: &K) {
    match counts.get_mut(key) {
        Some(count) if *count > 1 => *count -= 1,
        _ => drop(counts.remove(key)),
    }
}
