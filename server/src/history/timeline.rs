//! Merges the applications' logs, newest first, reading only the blobs that can hold something for the page.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use futures::future::join_all;
use holdfast_model::{
    access::{Action, Caller, Reach},
    history::{ChangeQuery, Cycle, Timeline},
    paging::{DEFAULT_LIMIT, MAX_LIMIT, PageRequest},
};
use jiff::Timestamp;

use super::{Summary, register::Register};
use crate::{Error, Holdfast, Result};

/// Orders cycles, and serves as the cursor.
type Key = (Timestamp, Arc<str>, i64);

/// It stands under a key that none of the cycles behind it exceeds, so it is followed before any of them is due.
enum Lead {
    Cycle(Arc<Cycle>),
    Chronicle(Arc<Summary>),
    Segment {
        first_generation: i64,
    },
    /// The applications that have not been considered yet.
    Others,
}

struct Search<'a> {
    holdfast: &'a Holdfast,
    query: &'a ChangeQuery,
    reach: &'a Reach,
    /// Only older cycles are still wanted. One that closes during the search is met both open and stored.
    cursor: Option<Key>,
    leads: BTreeMap<Key, Lead>,
    considered: HashSet<Arc<str>>,
}

impl Holdfast {
    /// A blob that is damaged is left out, and a notice names it.
    pub async fn timeline(&self, caller: &Caller, query: &ChangeQuery, paging: &PageRequest) -> Result<Timeline> {
        let reach = caller.reach(Action::ViewApplications)?;
        let cursor = paging.after::<Key>()?;
        let until = query.until.into_iter().chain(cursor.as_ref().map(|(at, ..)| *at)).min();
        let query = &ChangeQuery { until, ..query.clone() };
        self.history.until_recalled().await?;
        let search =
            Search { holdfast: self, query, reach, cursor, leads: BTreeMap::new(), considered: HashSet::new() };
        // One more than the page holds shows that there is another page.
        let found = search.run(paging.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT) + 1).await?;
        let page = PageRequest { page: None, ..paging.clone() }.cut(found.into_iter(), 0)?;
        Ok(Timeline { items: page.items, next_cursor: page.next_cursor })
    }
}

impl Search<'_> {
    async fn run(mut self, wanted: usize) -> Result<Vec<(Key, Arc<Cycle>)>> {
        let (history, mut found) = (&self.holdfast.history, Vec::new());
        self.begin(wanted);
        while found.len() < wanted
            && let Some((key, lead)) = self.leads.pop_last()
        {
            match lead {
                Lead::Cycle(cycle) => {
                    self.cursor = Some(key.clone());
                    found.push((key, cycle));
                }
                Lead::Chronicle(summary) => self.read_chronicles((key.1, summary), wanted - found.len()).await?,
                Lead::Segment { first_generation } => {
                    let cycles = history.archive.segment(&key.1, first_generation).await;
                    for cycle in self.unless_damaged(&key.1, cycles)?.into_iter().flatten() {
                        self.add_cycle(&cycle.into());
                    }
                }
                Lead::Others => self.consider_more(&history.register.read(), self.considered.len()),
            }
        }
        Ok(found)
    }

    fn begin(&mut self, wanted: usize) {
        let register = self.holdfast.history.register.read();
        let open: Vec<_> = register.open_cycles().map(|open| open.cycle.clone()).collect();
        match self.query.application.as_str() {
            "" => self.consider_more(&register, wanted),
            id => register.get(id).iter().flat_map(|it| &it.summary).for_each(|it| self.consider(&id.into(), it)),
        }
        drop(register);
        for cycle in open {
            let namespaces: Vec<_> = cycle.changes.iter().map(|change| change.object.namespace.clone()).collect();
            if self.query.takes_application(&cycle.application_id, &namespaces)
                && self.reach.covers(self.holdfast.namespaces_of_application(&cycle.application_id))
            {
                self.add_cycle(&cycle);
            }
        }
    }

    /// Starts from the top each time, since an application that has changed meanwhile has moved there.
    fn consider_more(&mut self, register: &Register, count: usize) {
        let enough = self.considered.len() + count;
        for (last, id, summary) in register.by_recency() {
            if self.considered.len() == enough && !self.considered.contains(id) {
                self.leads.insert((last, id.clone(), i64::MAX), Lead::Others);
                return;
            }
            if self.considered.insert(id.clone()) {
                self.consider(id, summary);
            }
        }
    }

    fn consider(&mut self, id: &Arc<str>, summary: &Arc<Summary>) {
        if self.query.takes_application(id, &summary.namespaces)
            && self.reach.covers(&summary.namespaces)
            && let Some(latest) = self.query.latest_in(&summary.extent)
        {
            self.leads.insert((latest, id.clone(), i64::MAX), Lead::Chronicle(summary.clone()));
        }
    }

    /// Reads those that are next in line along with the first.
    async fn read_chronicles(&mut self, first: (Arc<str>, Arc<Summary>), most: usize) -> Result<()> {
        let (history, mut due) = (&self.holdfast.history, vec![first]);
        while due.len() < most.min(history.archive.concurrent_reads())
            && let Some(((_, id, _), Lead::Chronicle(summary))) = self.leads.last_key_value()
        {
            due.push((id.clone(), summary.clone()));
            self.leads.pop_last();
        }
        let logs = join_all(due.iter().map(|(id, summary)| history.log(id, summary))).await;
        for ((id, _), log) in due.iter().zip(logs) {
            let Some(log) = self.unless_damaged(id, log)? else { continue };
            log.recent.iter().for_each(|cycle| self.add_cycle(cycle));
            for segment in &log.segments {
                let first_generation = segment.first_generation;
                let latest = self.query.latest_in(&segment.extent);
                let key = latest.map(|at| (at, id.clone(), i64::MAX / 2 + first_generation));
                self.leads.extend(key.map(|key| (key, Lead::Segment { first_generation })));
            }
        }
        Ok(())
    }

    fn add_cycle(&mut self, cycle: &Arc<Cycle>) {
        let key = (cycle.detected_at, cycle.application_id.clone(), cycle.generation);
        if self.query.takes(cycle)
            && cycle.lies_within(self.reach)
            && self.cursor.as_ref().is_none_or(|cursor| key < *cursor)
        {
            self.leads.insert(key, Lead::Cycle(cycle.clone()));
        }
    }

    fn unless_damaged<T>(&self, id: &str, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(Error::Damaged { .. }) => Ok(self.holdfast.notices.track(&format!("History of {id}"), read)),
            read => read.map(Some),
        }
    }
}
