//! What a replica saw while it could neither write nor reach the leader. It waits in the storage for the leader.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use futures::TryStreamExt;
use holdfast_model::{audit::AuditRecord, ledger::Attempt};
use jiff::Timestamp;
use object_store::{ObjectStore, ObjectStoreExt, path::Path};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{sync::Notify, time::sleep};

use crate::{Holdfast, Result, blobs::Blobs, now};

/// The version of the format is part of the path.
const FOLDER: &str = "spool/v1";
const INTERVAL: Duration = Duration::from_secs(3);
const BATCH_PAUSE: Duration = Duration::from_millis(200);
const MAX_WAITING: usize = 10_000;
const REMEMBERED_REVIEWS: usize = 4096;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Seen {
    Attempt { review: String, attempt: Box<Attempt>, at: Timestamp },
    Audit(Box<AuditRecord>),
}

pub struct Spool {
    /// Outside the fence: each batch has a name of its own, and replaces nothing.
    store: Arc<dyn ObjectStore>,
    waiting: Mutex<Vec<Seen>>,
    /// It keeps its name until it is stored, since a put that failed may yet have arrived.
    sealed: tokio::sync::Mutex<Option<(Path, Vec<u8>)>>,
    arrived: Notify,
    counted: Mutex<VecDeque<String>>,
}

impl Spool {
    pub fn new(blobs: &Blobs) -> Self {
        Self {
            store: blobs.store.clone(),
            waiting: Mutex::default(),
            sealed: Default::default(),
            arrived: Notify::new(),
            counted: Mutex::default(),
        }
    }

    pub fn push(&self, seen: Seen) {
        let mut waiting = self.waiting.lock();
        if waiting.len() < MAX_WAITING {
            waiting.push(seen);
        }
        self.arrived.notify_one();
    }

    /// A review that the leader was slow to answer reaches it twice: as relayed, and from the spool.
    pub fn is_news(&self, review: &str) -> bool {
        let mut counted = self.counted.lock();
        if counted.iter().any(|known| known == review) {
            return false;
        }
        counted.truncate(REMEMBERED_REVIEWS);
        counted.push_front(review.to_owned());
        true
    }

    pub async fn flush(&self) -> Result<()> {
        let mut sealed = self.sealed.lock().await;
        loop {
            if let Some((path, json)) = &*sealed {
                self.store.put(path, json.clone().into()).await?;
                *sealed = None;
            }
            let batch = std::mem::take(&mut *self.waiting.lock());
            if batch.is_empty() {
                return Ok(());
            }
            let path = format!("{FOLDER}/{}-{}", now().as_millisecond(), uuid::Uuid::new_v4());
            *sealed = Some((path.into(), serde_json::to_vec(&batch)?));
        }
    }
}

pub async fn keep_stored(holdfast: Holdfast) {
    let Some(replica) = &holdfast.replica else { return };
    loop {
        replica.spool.arrived.notified().await;
        while holdfast.notices.track("Writing the spool", replica.spool.flush().await).is_none() {
            sleep(INTERVAL).await;
        }
        sleep(BATCH_PAUSE).await;
    }
}

/// The leader's side.
pub async fn take_in(holdfast: Holdfast) {
    let Some(replica) = &holdfast.replica else { return };
    loop {
        if holdfast.is_leader() {
            holdfast.notices.track("Reading the spool", drain(&holdfast, &replica.spool).await);
        }
        sleep(INTERVAL).await;
    }
}

/// A batch is deleted only once it is in both chains, and each chain knows whether it has had it.
async fn drain(holdfast: &Holdfast, spool: &Spool) -> Result<()> {
    let store = &holdfast.blobs.store;
    let mut paths: Vec<Path> = store.list(Some(&FOLDER.into())).map_ok(|blob| blob.location).try_collect().await?;
    paths.sort();
    for path in paths {
        let batch = serde_json::from_slice::<Vec<Seen>>(&store.get(&path).await?.bytes().await?);
        let batch = batch.inspect_err(|error| tracing::warn!(%path, %error, "a damaged blob is ignored"));
        let (mut attempts, mut records) = (Vec::new(), Vec::new());
        for seen in batch.unwrap_or_default() {
            match seen {
                Seen::Attempt { review, attempt, at } => attempts.push((review, *attempt, at)),
                Seen::Audit(record) => records.push(*record),
            }
        }
        if !attempts.is_empty() {
            let news = attempts.into_iter().filter(|(review, ..)| spool.is_news(review));
            holdfast.ledger.take_in(path.as_ref(), news.map(|(_, attempt, at)| (attempt, at))).await?;
        }
        holdfast.record_once(records).await?;
        store.delete(&path).await?;
    }
    Ok(())
}
