//! The audit log: a hash chain in the blob store, read from there as it is asked for.

use std::{sync::Arc, time::Duration};

use futures::{Stream, StreamExt, TryStreamExt, stream};
use holdfast_model::{
    access::{Action, Caller},
    audit::{AuditFormat, AuditKind, AuditPage, AuditQuery, AuditRecord},
    ledger::Entry,
    paging::{DEFAULT_LIMIT, MAX_LIMIT, PageRequest},
};
use serde::Serialize;
use tokio::sync::Mutex;

use crate::{
    Holdfast, Result, Topic,
    blobs::Blobs,
    ledger::{Chain, RETENTION, Segments},
    now,
    replicas::Seen,
};

/// The version of the format is part of the path.
const FOLDER: &str = "audit/v1";
const WRITING: &str = "Writing the audit log";
const RETRY: Duration = Duration::from_secs(10);
/// Between a replica and the storage.
const CLOCK_SKEW: Duration = Duration::from_secs(600);
const PRUNE_INTERVAL: Duration = Duration::from_secs(24 * 3600);

pub struct AuditLog {
    chain: Chain,
    /// Opened by the first write, so that a long log does not slow a start.
    segments: Mutex<Option<Segments>>,
    waiting: parking_lot::Mutex<Vec<AuditRecord>>,
}

impl AuditLog {
    pub fn new(blobs: Blobs) -> Self {
        Self { chain: Chain::new(blobs, FOLDER), segments: Mutex::default(), waiting: Default::default() }
    }
}

impl Holdfast {
    /// Records a change. Neither value may hold a secret.
    pub(crate) async fn audit(
        &self,
        caller: &Caller,
        action: impl Into<Option<Action>>,
        target: impl Into<String>,
        before: &(impl Serialize + ?Sized),
        after: &(impl Serialize + ?Sized),
    ) {
        let record = AuditRecord {
            action: action.into(),
            before: serde_json::to_value(before).unwrap_or_default(),
            after: serde_json::to_value(after).unwrap_or_default(),
            ..AuditRecord::new(now(), caller.actor(), AuditKind::Change, target)
        };
        self.record(record).await;
    }

    pub(crate) async fn audit_export(&self, caller: &Caller, action: Action, target: String) {
        let record = AuditRecord::new(now(), caller.actor(), AuditKind::Export, target);
        self.record(AuditRecord { action: Some(action), ..record }).await;
    }

    /// When storage fails the record stays in memory, a notice says so, and it is stored once that works again.
    pub(crate) async fn record(&self, record: AuditRecord) {
        if let Some(spool) = self.spool() {
            return spool.push(Seen::Audit(record.into()));
        }
        self.audit.waiting.lock().push(record);
        self.store_audit_log().await;
        self.topics.send(Topic::Audit);
    }

    /// Stores those of the records that the log does not have yet.
    pub(crate) async fn record_once(&self, mut records: Vec<AuditRecord>) -> Result<()> {
        let Some(earliest) = records.iter().map(|record| record.at).min() else { return Ok(()) };
        self.store_waiting_records().await?;
        let mut stored = std::pin::pin!(self.audit.chain.backwards(None, Some(earliest - CLOCK_SKEW)).await?);
        while let Some(entries) = stored.try_next().await? {
            records.retain(|new| !entries.iter().any(|(_, it)| matches!(it, Entry::Audit(old) if **old == *new)));
        }
        self.audit.waiting.lock().extend(records);
        self.store_waiting_records().await?;
        self.topics.send(Topic::Audit);
        Ok(())
    }

    pub(crate) async fn store_audit_log(&self) {
        self.notices.track(WRITING, self.store_waiting_records().await);
    }

    async fn store_waiting_records(&self) -> Result<()> {
        let mut open = self.audit.segments.lock().await;
        if open.is_none() && !self.audit.waiting.lock().is_empty() {
            let (segments, verification) = Segments::open(self.audit.chain.clone(), drop).await?;
            self.notices.track("The audit log does not verify", verification.problem.map_or(Ok(()), Err));
            *open = Some(segments);
        }
        if let Some(segments) = open.as_mut() {
            self.audit.waiting.lock().drain(..).for_each(|record| segments.push(&Entry::Audit(record.into())));
            segments.store().await?;
        }
        Ok(())
    }

    pub async fn audit_log(&self, caller: &Caller, query: &AuditQuery, paging: &PageRequest) -> Result<AuditPage> {
        caller.require(Action::ViewAudit)?;
        let batches = self.matching_records(query.clone(), paging.after()?).await?;
        let records = batches.map_ok(|batch| stream::iter(batch).map(Result::<_>::Ok)).try_flatten();
        let wanted = paging.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT) + 1;
        let found: Vec<_> = records.take(wanted).try_collect().await?;
        let page = PageRequest { page: None, ..paging.clone() }.cut(found.into_iter(), 0)?;
        Ok(AuditPage { items: page.items, next_cursor: page.next_cursor })
    }

    /// Newest first, a segment at a time.
    pub async fn export_audit_log(
        &self,
        caller: &Caller,
        query: AuditQuery,
        format: AuditFormat,
    ) -> Result<impl Stream<Item = std::io::Result<Vec<u8>>> + Send + use<>> {
        caller.require(Action::ViewAudit)?;
        caller.require(Action::ExportAudit)?;
        self.audit_export(caller, Action::ExportAudit, "the audit log".to_owned()).await;
        let batches = self.matching_records(query, None).await?.map_err(std::io::Error::other);
        let lines = batches.map(move |batch| format.lines(batch?.iter().map(|(_, record)| record)));
        Ok(stream::iter([Ok(format.header().into())]).chain(lines))
    }

    async fn matching_records(
        &self,
        query: AuditQuery,
        before: Option<u64>,
    ) -> Result<impl Stream<Item = Result<Vec<(u64, AuditRecord)>>> + Send + use<>> {
        let batches = self.audit.chain.backwards(before, query.since).await?;
        let query = Arc::new(query);
        Ok(batches.map_ok(move |entries| {
            let matching = entries.into_iter().filter_map(|(sequence, entry)| match entry {
                Entry::Audit(record) if query.matches(&record) => Some((sequence, *record)),
                _ => None,
            });
            matching.collect()
        }))
    }
}

/// Stores what could not be stored at once, and removes what is past its retention.
pub async fn keep(holdfast: Holdfast) {
    let (mut retry, mut prune) = (tokio::time::interval(RETRY), tokio::time::interval(PRUNE_INTERVAL));
    loop {
        tokio::select! {
            _ = retry.tick() => holdfast.store_audit_log().await,
            _ = prune.tick() => if let Some(segments) = holdfast.audit.segments.lock().await.as_mut() {
                holdfast.notices.track("Pruning the audit log", segments.remove_before(now() - RETENTION, now()).await);
            },
        }
    }
}
