//! Works on many applications at once, and on each of them once at a time.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;

use crate::{Holdfast, clock::sleep_until, inbox::Inbox, now};

/// `work` returns when it wants to run again even if its ID does not arrive. Runs until it is dropped.
pub async fn work_through<Work>(inbox: &Inbox<Arc<str>>, most_at_once: usize, work: impl Fn(Arc<str>) -> Work)
where
    Work: Future<Output = Option<Timestamp>>,
{
    let (mut waiting, mut busy) = (HashSet::<Arc<str>>::new(), HashSet::new());
    let (mut timers, mut due_at) = (BTreeSet::<(Timestamp, Arc<str>)>::new(), HashMap::new());
    let mut running = FuturesUnordered::new();
    loop {
        let free: Vec<Arc<str>> = waiting.difference(&busy).take(most_at_once - busy.len()).cloned().collect();
        for id in free {
            waiting.remove(&id);
            if let Some(at) = due_at.remove(&id) {
                timers.remove(&(at, id.clone()));
            }
            busy.insert(id.clone());
            running.push(work(id.clone()).map(move |next| (id, next)));
        }
        let next_timer = timers.first().map(|(at, _)| *at);
        tokio::select! {
            ids = inbox.take() => waiting.extend(ids),
            Some((id, next)) = running.next() => {
                busy.remove(&id);
                due_at.extend(next.map(|at| (id.clone(), at)));
                timers.extend(next.map(|at| (at, id)));
            }
            () = sleep_until(next_timer) => {
                let later = timers.split_off(&(now(), "".into()));
                waiting.extend(std::mem::replace(&mut timers, later).into_iter().map(|(_, id)| id));
            }
        }
    }
}

impl Holdfast {
    /// Has `work` look at every application now, and again whenever its resource or its history changes.
    pub(crate) async fn work_through_resources<Work>(&self, most_at_once: usize, work: impl Fn(Arc<str>) -> Work)
    where
        Work: Future<Output = Option<Timestamp>>,
    {
        let (due, written) = (self.history.changes.subscribe(), self.exporter.applications.changes());
        self.history.until_caught_up().await;
        due.extend(self.history.ids());
        let forwarding = async {
            loop {
                due.extend(written.take().await.into_iter().map(Arc::from));
            }
        };
        tokio::join!(forwarding, work_through(&due, most_at_once, work));
    }
}
