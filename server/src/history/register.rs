//! Every tracked application, in the orders that keep a page from visiting them all.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use jiff::Timestamp;

use super::{OpenCycle, Summary, Tracked};

type ByTime = BTreeSet<(Timestamp, Arc<str>)>;

#[derive(Default)]
pub struct Register {
    by_id: HashMap<Arc<str>, Tracked>,
    by_last_cycle: ByTime,
    by_deletion: ByTime,
    open: HashMap<Arc<str>, OpenCycle>,
}

impl Register {
    pub fn get(&self, id: &str) -> Option<&Tracked> {
        self.by_id.get(id)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Arc<str>> {
        self.by_id.keys()
    }

    pub fn open_cycles(&self) -> impl Iterator<Item = &OpenCycle> {
        self.open.values()
    }

    /// Each with the time of its last stored cycle, latest first.
    pub fn by_recency(&self) -> impl Iterator<Item = (Timestamp, &Arc<str>, &Arc<Summary>)> {
        self.latest_first(&self.by_last_cycle)
    }

    /// Each with the time of its deletion, latest first.
    pub fn deleted(&self) -> impl Iterator<Item = (Timestamp, &Arc<str>, &Arc<Summary>)> {
        self.latest_first(&self.by_deletion)
    }

    /// An application with neither a stored nor an open cycle is forgotten.
    pub fn set(&mut self, id: &Arc<str>, tracked: Tracked) {
        let times = |tracked: Option<&Tracked>| match tracked.and_then(|tracked| tracked.summary.as_ref()) {
            Some(summary) => [summary.extent.last(), summary.deleted_at],
            None => [None, None],
        };
        let moves = times(self.by_id.get(id)).into_iter().zip(times(Some(&tracked)));
        for (order, (before, after)) in [&mut self.by_last_cycle, &mut self.by_deletion].into_iter().zip(moves) {
            if let Some(at) = before {
                order.remove(&(at, id.clone()));
            }
            order.extend(after.map(|at| (at, id.clone())));
        }
        self.open.remove(id);
        self.open.extend(tracked.open.clone().map(|open| (id.clone(), open)));
        match tracked.summary.is_some() || tracked.open.is_some() {
            true => self.by_id.insert(id.clone(), tracked),
            false => self.by_id.remove(id),
        };
    }

    fn latest_first<'a>(
        &'a self,
        order: &'a ByTime,
    ) -> impl Iterator<Item = (Timestamp, &'a Arc<str>, &'a Arc<Summary>)> {
        order.iter().rev().filter_map(|(at, id)| Some((*at, id, self.by_id.get(id)?.summary.as_ref()?)))
    }
}
