//! Records each application's changes, snapshots and incidents in the blob store.
//!
//! History is made by comparison: the index against the last stored state. So a relist or a restart finds what was
//! missed, and nothing is recorded twice.

mod archive;
mod capture;
mod cycles;
mod evidence;
mod force_sync;
mod freezes;
mod keys;
mod logs;
mod queries;
mod recorder;
mod register;
mod salvage;
mod session;
mod timeline;
mod tracked;

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, stream};
use holdfast_model::history::{Chronicle, Cycle};
use jiff::{SignedDuration, Timestamp};
use parking_lot::RwLock;
use tokio::{
    sync::{Mutex, MutexGuard, SetOnce, watch},
    task::JoinHandle,
};

pub use self::{
    archive::Archive,
    keys::{KEY_SECRET, Keyring},
    session::Session,
    tracked::Summary,
};
use self::{
    capture::Namespaces,
    logs::Logs,
    recorder::Urgency,
    register::Register,
    tracked::{OpenCycle, Tracked},
};
use crate::{Error, Holdfast, Result, Topic, blobs::Blobs, inbox::Fanout, now, queue::work_through};

const CONCURRENT_APPLICATIONS: usize = 4;
const LOCK_STRIPES: usize = 256;
const RETRY: SignedDuration = SignedDuration::from_secs(2);
const SWEEP_INTERVAL: Duration = Duration::from_secs(24 * 3600);
const RECALL_PATIENCE: Duration = Duration::from_secs(2);

pub struct History {
    pub archive: Archive,
    /// The IDs of applications whose stored history has changed.
    pub changes: Fanout<Arc<str>>,
    /// Set once the ApplicationAsResource objects, which name the snapshots that rollbacks need, have been read.
    pub resources_read: SetOnce<()>,
    /// Set once every application has been compared with what is stored, or the history has failed to open.
    caught_up: SetOnce<()>,
    /// Whether every stored chronicle is in the register. Until then, no history there says nothing.
    is_recalled: watch::Sender<bool>,
    keys: SetOnce<Keyring>,
    namespaces: Arc<Namespaces>,
    register: RwLock<Register>,
    logs: Logs,
    turns: [Mutex<()>; LOCK_STRIPES],
    hasher: RandomState,
    started_at: RwLock<Timestamp>,
}

impl History {
    pub fn new(blobs: Blobs) -> Self {
        Self {
            archive: Archive::new(blobs),
            changes: Fanout::default(),
            resources_read: SetOnce::new(),
            caught_up: SetOnce::new(),
            is_recalled: watch::Sender::default(),
            keys: SetOnce::new(),
            namespaces: Arc::default(),
            register: RwLock::default(),
            logs: Logs::default(),
            turns: std::array::from_fn(|_| Mutex::default()),
            hasher: RandomState::new(),
            started_at: now().into(),
        }
    }

    pub fn summary(&self, id: &str) -> Option<Arc<Summary>> {
        self.register.read().get(id)?.summary.clone()
    }

    pub fn is_catching_up(&self) -> bool {
        !self.caught_up.initialized()
    }

    pub async fn until_caught_up(&self) {
        self.caught_up.wait().await;
    }

    pub fn ids(&self) -> Vec<Arc<str>> {
        self.register.read().ids().cloned().collect()
    }

    pub fn keys(&self) -> Result<&Keyring> {
        self.keys.get().ok_or(Error::NotReady)
    }

    /// As stored. An ID that has no history never reaches the blob store.
    pub async fn chronicle(&self, id: &str) -> Result<Chronicle> {
        let missing = || match self.caught_up.initialized() {
            true => Error::not_found("history of the application", id),
            false => Error::NotReady,
        };
        self.summary(id).ok_or_else(missing)?;
        self.archive.chronicle(id).await?.ok_or_else(missing)
    }

    async fn until_recalled(&self) -> Result<()> {
        let mut is_recalled = self.is_recalled.subscribe();
        let waited = tokio::time::timeout(RECALL_PATIENCE, is_recalled.wait_for(|is_recalled| *is_recalled)).await;
        waited.map(drop).map_err(|_| Error::NotReady)
    }

    fn tracked(&self, id: &str) -> Tracked {
        self.register.read().get(id).cloned().unwrap_or_default()
    }

    fn track(&self, id: &Arc<str>, tracked: Tracked) {
        self.register.write().set(id, tracked);
    }

    async fn turn(&self, id: &str) -> MutexGuard<'_, ()> {
        self.turns[self.hasher.hash_one(id) as usize % LOCK_STRIPES].lock().await
    }
}

pub async fn run(holdfast: Holdfast) {
    let (history, discovery) = (&holdfast.history, &holdfast.discovery);
    discovery.ready().await;
    let (changed, present) = {
        let index = discovery.index.read();
        (discovery.changes.subscribe(), index.catalog().ids().cloned().collect::<BTreeSet<_>>())
    };
    history.namespaces.watch(&holdfast).await;
    history.resources_read.wait().await;
    let (keys, stored) = loop {
        let opened = tokio::try_join!(Keyring::load(&holdfast.secrets), history.archive.ids());
        if let Some(opened) = holdfast.notices.track("Opening the history", opened) {
            break opened;
        }
        let _ = history.caught_up.set(());
        tokio::time::sleep(RETRY.unsigned_abs()).await;
    };
    let _ = history.keys.set(keys);

    let upkeep = async {
        let settings = holdfast.exporter.config.changes();
        let rules = || (holdfast.max_snapshots(), holdfast.excluded_namespaces());
        let mut applied = rules();
        let mut ids: Vec<Arc<str>> = present.difference(&stored).cloned().collect();
        drop(present);
        changed.extend(attend_all(&holdfast, stored.into_iter().collect(), Urgency::Sweep).await);
        history.is_recalled.send_replace(true);
        holdfast.topics.send(Topic::History);
        loop {
            changed.extend(attend_all(&holdfast, ids, Urgency::Sweep).await);
            let _ = history.caught_up.set(());
            let rules_change = async {
                while rules() == applied {
                    settings.take().await;
                }
            };
            let _ = tokio::time::timeout(SWEEP_INTERVAL, rules_change).await;
            (ids, applied) = (history.ids(), rules());
        }
    };
    let recording = work_through(&changed, CONCURRENT_APPLICATIONS, |id| attend(&holdfast, id, Urgency::Routine));
    tokio::join!(upkeep, recording, force_sync::run(&holdfast));
}

/// Lets a follower answer from what the leader has stored.
pub async fn read_stored(holdfast: &Holdfast) -> Result<()> {
    let history = &holdfast.history;
    let reads = stream::iter(history.archive.ids().await?).map(|id| async move {
        let summary = match history.archive.chronicle(&id).await {
            Err(Error::Damaged { .. }) => None,
            read => read?.map(|chronicle| Summary::of(&chronicle).into()),
        };
        Result::<_>::Ok((id, Tracked { summary, ..Tracked::default() }))
    });
    let mut register = Register::default();
    for (id, tracked) in reads.buffer_unordered(history.archive.concurrent_reads()).try_collect::<Vec<_>>().await? {
        register.set(&id, tracked);
    }
    *history.register.write() = register;
    history.is_recalled.send_replace(true);
    if !history.keys.initialized() {
        let _ = history.keys.set(Keyring::load(&holdfast.secrets).await?);
    }
    Ok(())
}

/// Has a follower that is about to lead compare everything with what is stored, as a start does.
pub fn begin_again(holdfast: &Holdfast) {
    holdfast.history.is_recalled.send_replace(false);
    *holdfast.history.register.write() = Register::default();
    *holdfast.history.started_at.write() = now();
    if let Some(ended) = holdfast.heartbeat.last_run_ended() {
        holdfast.discovery.trail.lock().forget_changes_before(ended);
    }
}

/// Stores open cycles without their quiet seconds. It goes on if the caller does not wait, so no commit is cut short.
pub fn close_cycles(holdfast: &Holdfast, is_due: impl Fn(&Cycle) -> bool) -> JoinHandle<()> {
    let open: Vec<_> = holdfast.history.register.read().open_cycles().map(|open| open.cycle.clone()).collect();
    let ids = open.iter().filter(|cycle| is_due(cycle)).map(|cycle| cycle.application_id.clone()).collect();
    let holdfast = holdfast.clone();
    tokio::spawn(async move { drop(attend_all(&holdfast, ids, Urgency::Close).await) })
}

/// Returns those that need another look.
async fn attend_all(holdfast: &Holdfast, ids: Vec<Arc<str>>, urgency: Urgency) -> Vec<Arc<str>> {
    let passes = stream::iter(ids).map(|id| async move { attend(holdfast, id.clone(), urgency).await.map(|_| id) });
    passes.buffer_unordered(CONCURRENT_APPLICATIONS).filter_map(std::future::ready).collect().await
}

/// Returns when to look again if nothing happens before.
async fn attend(holdfast: &Holdfast, id: Arc<str>, urgency: Urgency) -> Option<Timestamp> {
    match recorder::pass(holdfast, &id, urgency).await {
        Ok(next) => next,
        Err(error) => {
            // The first error stands for all: a full disk fails every application alike.
            if holdfast.notices.list().iter().all(|notice| notice.subject != session::WRITING) {
                holdfast.notices.track(session::WRITING, Err::<(), _>(error));
            }
            Some(now() + RETRY)
        }
    }
}

impl Holdfast {
    fn max_snapshots(&self) -> usize {
        usize::try_from(self.config().spec.snapshots.max_per_app).unwrap_or(1)
    }
}
