//! The logs that timelines have read lately. An open page asks again with every change, and only one log is then new.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use quick_cache::{Weighter, unsync::Cache};

use super::{History, Summary, archive::Log};
use crate::Result;

/// As JSON. Usually enough for the 50 applications of a page.
const MOST_BYTES: u64 = 1 << 20;

/// Every write of a chronicle makes a new summary, so a log is current for as long as its summary is.
type Entry = (Weak<Summary>, Arc<Log>);

pub struct Logs(Mutex<Cache<Arc<str>, Entry, BySize>>);

#[derive(Clone)]
struct BySize;

impl Weighter<Arc<str>, Entry> for BySize {
    fn weight(&self, _id: &Arc<str>, (_, log): &Entry) -> u64 {
        log.bytes as u64
    }
}

impl Default for Logs {
    fn default() -> Self {
        Self(Cache::with_weighter(MOST_BYTES, BySize).into())
    }
}

impl History {
    /// It is at least as new as the summary.
    pub(super) async fn log(&self, id: &Arc<str>, summary: &Arc<Summary>) -> Result<Arc<Log>> {
        let edition = Arc::downgrade(summary);
        if let Some((_, log)) = self.logs.0.lock().get(id).filter(|(known, _)| known.ptr_eq(&edition)) {
            return Ok(log.clone());
        }
        let log = Arc::new(self.archive.log(id).await?);
        self.logs.0.lock().insert(id.clone(), (edition, log.clone()));
        Ok(log)
    }
}
