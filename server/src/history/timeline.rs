//! Merges the applications' logs, newest first, reading only the blobs that can hold something for the page.

use std::{
    collections::{BTreeMap, BinaryHeap},
    sync::Arc,
};

use holdfast_model::{
    access::{Action, Caller, Reach},
    history::{ChangeQuery, Cycle, Timeline},
    paging::{DEFAULT_LIMIT, MAX_LIMIT, PageRequest},
};
use jiff::Timestamp;

use crate::{Error, Holdfast, Result};

/// Orders cycles, and serves as the cursor.
type Key = (Timestamp, Arc<str>, i64);

enum Lead {
    Cycle(Arc<Cycle>),
    Chronicle,
    Segment { first_generation: i64 },
}

/// Each blob stands under a key that none of its cycles exceeds, so it is opened before any of them is due.
struct Search<'a> {
    query: &'a ChangeQuery,
    reach: &'a Reach,
    cursor: Option<Key>,
    leads: BTreeMap<Key, Lead>,
    /// There is one for each application, and a page opens few, so they are not sorted.
    chronicles: BinaryHeap<Key>,
}

impl Search<'_> {
    fn next_lead(&mut self) -> Option<(Key, Lead)> {
        if self.chronicles.peek() > self.leads.keys().next_back() {
            return self.chronicles.pop().map(|key| (key, Lead::Chronicle));
        }
        self.leads.pop_last()
    }

    fn add_cycle(&mut self, cycle: Arc<Cycle>) {
        let key = (cycle.detected_at, cycle.application_id.clone(), cycle.generation);
        if self.query.takes(&cycle)
            && cycle.lies_within(self.reach)
            && self.cursor.as_ref().is_none_or(|cursor| key < *cursor)
        {
            self.leads.insert(key, Lead::Cycle(cycle));
        }
    }
}

impl Holdfast {
    /// A blob that is damaged is left out, and a notice names it.
    pub async fn timeline(&self, caller: &Caller, query: &ChangeQuery, paging: &PageRequest) -> Result<Timeline> {
        let reach = caller.reach(Action::ViewApplications)?;
        let cursor = paging.after::<Key>()?;
        let until = query.until.into_iter().chain(cursor.as_ref().map(|(at, ..)| *at)).min();
        let query = &ChangeQuery { until, ..query.clone() };
        let mut search = self.first_leads(query, reach, cursor);
        let mut found: Vec<(Key, Arc<Cycle>)> = Vec::new();
        while found.len() <= paging.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT)
            && let Some((key, lead)) = search.next_lead()
        {
            let id = key.1.clone();
            let cycles = match lead {
                Lead::Cycle(cycle) => {
                    // A cycle that closed during the search is found both open and stored.
                    if found.last().is_none_or(|(last, _)| *last != key) {
                        found.push((key, cycle));
                    }
                    continue;
                }
                Lead::Segment { first_generation } => self.history.archive.segment(&id, first_generation).await,
                Lead::Chronicle => self.history.chronicle(&id).await.map(|chronicle| {
                    for segment in &chronicle.segments {
                        let first_generation = segment.first_generation;
                        let key = query
                            .latest_in(&segment.extent)
                            .map(|at| (at, id.clone(), i64::MAX / 2 + first_generation));
                        search.leads.extend(key.map(|key| (key, Lead::Segment { first_generation })));
                    }
                    chronicle.recent
                }),
            };
            match cycles {
                Ok(cycles) => cycles.into_iter().for_each(|cycle| search.add_cycle(cycle.into())),
                Err(error @ (Error::Damaged { .. } | Error::NotFound { .. })) => {
                    self.notices.track(&format!("History of {id}"), Err::<(), _>(error));
                }
                Err(error) => return Err(error),
            }
        }
        let page = PageRequest { page: None, ..paging.clone() }.cut(found.into_iter(), 0)?;
        Ok(Timeline { items: page.items, next_cursor: page.next_cursor })
    }

    fn first_leads<'a>(&self, query: &'a ChangeQuery, reach: &'a Reach, cursor: Option<Key>) -> Search<'a> {
        let mut search = Search { query, reach, cursor, leads: BTreeMap::new(), chronicles: BinaryHeap::new() };
        let tracked = self.history.tracked.read();
        let candidates: Box<dyn Iterator<Item = _>> = match query.application.as_str() {
            "" => Box::new(tracked.iter()),
            id => Box::new(tracked.get_key_value(id).into_iter()),
        };
        let mut open = Vec::new();
        let chronicles = candidates.filter_map(|(id, tracked)| {
            open.extend(tracked.open.as_ref().map(|open| open.cycle.clone()));
            let summary = tracked
                .summary
                .as_ref()
                .filter(|it| query.takes_application(id, &it.namespaces) && reach.covers(&it.namespaces))?;
            Some((query.latest_in(&summary.extent)?, id.clone(), i64::MAX))
        });
        search.chronicles = chronicles.collect();
        drop(tracked);
        for cycle in open {
            let namespaces: Vec<_> = cycle.changes.iter().map(|change| change.object.namespace.clone()).collect();
            if query.takes_application(&cycle.application_id, &namespaces)
                && reach.covers(self.namespaces_of_application(&cycle.application_id))
            {
                search.add_cycle(cycle);
            }
        }
        search
    }
}
