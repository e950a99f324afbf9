//! The ledger: in memory for reading, and as a hash chain in the blob store.

mod reports;
mod segments;

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use holdfast_model::{
    access::{Action, Actor, Caller},
    ledger::{Attempt, Bucket, Entry, Journal, PlanEvent, PlanRecord, Violation, ViolationQuery, Violations},
    paging::{Page, PageRequest},
    plans::Window,
};
use jiff::{SignedDuration, Timestamp};
use parking_lot::{Mutex, RwLock};
use tokio::{sync::Notify, time::Instant};

pub use self::segments::{Chain, Segments};
use crate::{
    Holdfast, Result, Topic,
    blobs::Blobs,
    live::{Subject, Topics},
    notices::Notices,
    now,
};

/// The version of the format is part of the path.
const FOLDER: &str = "ledger/v1";
pub const RETENTION: SignedDuration = SignedDuration::from_hours(400 * 24);
/// A new row is stored at once. Its growing count is stored this often, so a retry loop cannot flood the chain.
const FLUSH_INTERVAL: Duration = Duration::from_secs(10);
const BATCH_PAUSE: Duration = Duration::from_millis(100);
const REMEMBERED_BATCHES: usize = 256;
const PRUNE_INTERVAL: Duration = Duration::from_secs(24 * 3600);

pub struct Ledger {
    book: RwLock<Book>,
    segments: tokio::sync::Mutex<Segments>,
    unstored: Mutex<BTreeMap<u64, Violation>>,
    new_row: Notify,
    notices: Arc<Notices>,
    topics: Arc<Topics>,
}

#[derive(Default)]
struct Book {
    journals: HashMap<String, Journal>,
    violations: Violations,
    downtimes: Vec<Window>,
    /// The latest batches from the spool, newest first.
    taken_in: VecDeque<String>,
}

impl Book {
    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Plan { plan_id, record } => self.journals.entry(plan_id).or_default().push(record),
            Entry::Violation(row) => drop(self.violations.put(*row)),
            Entry::Downtime(window) => self.downtimes.push(window),
            Entry::TakenIn { batch } => {
                self.taken_in.truncate(REMEMBERED_BATCHES);
                self.taken_in.push_front(batch);
            }
            Entry::Audit(_) | Entry::Pruned { .. } => {}
        }
    }
}

impl Ledger {
    pub async fn open(blobs: Blobs, notices: Arc<Notices>, topics: Arc<Topics>) -> Result<Self> {
        let mut book = Book::default();
        let (segments, verification) = Segments::open(Chain::new(blobs, FOLDER), |entry| book.apply(entry)).await?;
        notices.track("The ledger does not verify", verification.problem.map_or(Ok(()), Err));
        Ok(Self {
            book: RwLock::new(book),
            segments: segments.into(),
            unstored: Mutex::default(),
            new_row: Notify::new(),
            notices,
            topics,
        })
    }

    /// Reads what another replica has stored since.
    pub async fn reload(&self, blobs: &Blobs) -> Result<()> {
        let stored = Self::open(blobs.clone(), self.notices.clone(), self.topics.clone()).await?;
        *self.segments.lock().await = stored.segments.into_inner();
        *self.book.write() = stored.book.into_inner();
        Ok(())
    }

    /// Counts a batch from the spool, unless it has been. Its name is stored in the same write as its rows.
    pub async fn take_in(&self, batch: &str, attempts: impl Iterator<Item = (Attempt, Timestamp)>) -> Result<()> {
        let mut segments = self.segments.lock().await;
        if !self.book.read().taken_in.iter().any(|taken| taken == batch) {
            attempts.for_each(|(attempt, at)| self.count_attempt(attempt, at));
            let entry = Entry::TakenIn { batch: batch.to_owned() };
            segments.push(&entry);
            self.book.write().apply(entry);
        }
        self.push_rows(&mut segments);
        segments.store().await
    }

    /// When storage fails the entries stay in memory, a notice says so, and they are stored once it works again.
    /// Enforcement never waits for a disk.
    pub async fn append(&self, entries: impl IntoIterator<Item = Entry>) {
        let mut segments = self.segments.lock().await;
        for entry in entries {
            segments.push(&entry);
            let subject = match &entry {
                Entry::Plan { plan_id, .. } => Subject::Plan(plan_id.clone()),
                _ => Subject::Anything,
            };
            self.book.write().apply(entry);
            self.topics.send_about(Topic::Plans, [subject]);
        }
        self.store(&mut segments).await;
    }

    pub async fn record(&self, plan_id: &str, actor: &Actor, events: impl IntoIterator<Item = PlanEvent>) {
        let entry = |event| Entry::Plan {
            plan_id: plan_id.to_owned(),
            record: PlanRecord { at: now(), actor: actor.clone(), event },
        };
        let entries: Vec<Entry> = events.into_iter().map(entry).collect();
        if !entries.is_empty() {
            self.append(entries).await;
        }
    }

    pub fn count_attempt(&self, attempt: Attempt, at: Timestamp) {
        let mut book = self.book.write();
        let Some(row) = book.violations.record(attempt, at) else { return };
        self.unstored.lock().insert(row.id, row.clone());
        if row.count == 1 {
            self.new_row.notify_one();
        }
        self.topics.send_about(Topic::Violations, [Subject::Namespace(row.attempt.target.home().to_owned())]);
    }

    /// Reads a plan's journal, which is empty for a plan never seen.
    pub fn journal<T>(&self, plan_id: &str, read: impl FnOnce(&Journal) -> T) -> T {
        read(self.book.read().journals.get(plan_id).unwrap_or(&Journal::default()))
    }

    /// The plans that, as far as the ledger knows, exist or are still running.
    pub fn open_plans(&self) -> Vec<String> {
        let book = self.book.read();
        book.journals
            .iter()
            .filter(|(_, journal)| journal.intent.is_some() || journal.unfinished)
            .map(|(id, _)| id.clone())
            .collect()
    }

    /// Those of deleted plans too.
    pub fn plan_ids(&self) -> Vec<String> {
        self.book.read().journals.keys().cloned().collect()
    }

    pub fn violations<T>(&self, read: impl FnOnce(&Violations) -> T) -> T {
        read(&self.book.read().violations)
    }

    pub async fn flush(&self) {
        self.store(&mut *self.segments.lock().await).await;
    }

    fn push_rows(&self, segments: &mut Segments) {
        for row in std::mem::take(&mut *self.unstored.lock()).into_values() {
            segments.push(&Entry::Violation(Box::new(row)));
        }
    }

    async fn store(&self, segments: &mut Segments) {
        self.push_rows(segments);
        self.notices.track("Writing the ledger", segments.store().await);
    }

    /// A plan's whole record is kept until the retention has passed since its deletion.
    async fn prune(&self, now: Timestamp) -> Result<()> {
        let mut segments = self.segments.lock().await;
        let expiry = now - RETENTION;
        let cutoff = {
            let mut book = self.book.write();
            book.journals.retain(|_, journal| {
                journal.intent.is_some() || journal.records.last().is_some_and(|last| last.at >= expiry)
            });
            let cutoff =
                book.journals.values().filter_map(|journal| journal.audit.created_at).fold(expiry, Timestamp::min);
            book.violations.forget_before(cutoff);
            book.downtimes.retain(|down| down.end >= cutoff);
            cutoff
        };
        segments.remove_before(cutoff, now).await
    }
}

pub async fn keep(holdfast: Holdfast) {
    let (ledger, mut next_prune) = (&holdfast.ledger, Instant::now());
    loop {
        let _ = tokio::time::timeout(FLUSH_INTERVAL, ledger.new_row.notified()).await;
        ledger.flush().await;
        if Instant::now() >= next_prune {
            next_prune += PRUNE_INTERVAL;
            ledger.notices.track("Pruning the ledger", ledger.prune(now()).await);
        }
        tokio::time::sleep(BATCH_PAUSE).await;
    }
}

impl Holdfast {
    pub fn violations(&self, caller: &Caller, query: &ViolationQuery, paging: &PageRequest) -> Result<Page<Violation>> {
        let reach = caller.reach(Action::ViewViolations)?;
        Ok(self.ledger.book.read().violations.list(query, reach, paging)?)
    }

    pub fn earliest_violation(&self, caller: &Caller, query: &ViolationQuery) -> Result<Option<Timestamp>> {
        let reach = caller.reach(Action::ViewViolations)?;
        Ok(self.ledger.book.read().violations.earliest(query, reach))
    }

    pub fn violation_chart(
        &self,
        caller: &Caller,
        query: &ViolationQuery,
        from: Timestamp,
        to: Timestamp,
        buckets: usize,
    ) -> Result<Vec<Bucket>> {
        let reach = caller.reach(Action::ViewViolations)?;
        Ok(self.ledger.book.read().violations.chart(query, reach, from, to, buckets))
    }
}
