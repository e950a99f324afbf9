//! The chain as files of JSON lines. A blob cannot be appended to, so the last one is replaced whole until it is full.

use futures::{Stream, StreamExt, TryFutureExt, TryStreamExt, stream};
use holdfast_model::ledger::{ChainReader, Entry, Head, Verification};
use jiff::Timestamp;
use object_store::{ObjectMeta, ObjectStoreExt, path::Path};

use crate::{Result, blobs::Blobs};

const SEGMENT_BYTES: usize = 256 << 10;

/// Where a chain is stored.
#[derive(Clone)]
pub struct Chain {
    blobs: Blobs,
    folder: &'static str,
}

/// A chain that is open for writing.
pub struct Segments {
    chain: Chain,
    head: Head,
    /// The number of the open segment's first line, which names it.
    first: u64,
    text: String,
    stored_bytes: usize,
}

fn first_line(segment: &ObjectMeta) -> Option<u64> {
    segment.location.filename()?.strip_suffix(".jsonl")?.parse().ok()
}

/// Some stores keep whole seconds only.
fn is_older(segment: &ObjectMeta, than: Timestamp) -> bool {
    segment.last_modified.timestamp() < than.as_second() - 1
}

impl Chain {
    pub fn new(blobs: Blobs, folder: &'static str) -> Self {
        Self { blobs, folder }
    }

    fn path(&self, first: u64) -> Path {
        format!("{}/{first:020}.jsonl", self.folder).into()
    }

    async fn list(&self) -> Result<Vec<ObjectMeta>> {
        let mut segments: Vec<ObjectMeta> = self.blobs.store.list(Some(&self.folder.into())).try_collect().await?;
        segments.retain(|segment| first_line(segment).is_some());
        segments.sort_by_key(first_line);
        Ok(segments)
    }

    /// A deposed leader's last write can add lines to its segment after its successor has begun the next.
    /// They were never taken as stored, and are no part of the chain.
    fn line_limit(&self, segments: &[ObjectMeta], segment: &ObjectMeta) -> usize {
        let next = segments.get(segments.partition_point(|it| first_line(it) <= first_line(segment)));
        let lines = next.filter(|_| self.blobs.is_shared()).and_then(|it| Some(first_line(it)? - first_line(segment)?));
        lines.map_or(usize::MAX, |lines| lines as usize)
    }

    async fn text(&self, segment: &ObjectMeta) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.blobs.store.get(&segment.location).await?.bytes().await?).into_owned())
    }

    /// Reads the stored chain, or with `up_to` its first so many lines.
    async fn read(&self, up_to: Option<u64>, mut each: impl FnMut(Entry)) -> Result<(ChainReader, Option<u64>)> {
        let mut reader = ChainReader::default();
        let segments = self.list().await?;
        let reads: Vec<_> =
            segments.iter().map(|segment| self.text(segment).map_ok(move |text| (segment, text))).collect();
        let mut reads = stream::iter(reads).buffered(self.blobs.concurrent_reads());
        while let Some((segment, text)) = reads.try_next().await? {
            for line in text.lines().take(self.line_limit(&segments, segment)) {
                if up_to != Some(reader.head().length) {
                    reader.read(line).into_iter().for_each(&mut each);
                }
            }
        }
        Ok((reader, segments.last().and_then(first_line)))
    }

    /// Checks what is stored now against the head that was written.
    pub async fn verify(&self, written: &Head) -> Result<Verification> {
        Ok(self.read(Some(written.length), drop).await?.0.finish(written))
    }

    /// The numbered entries before line `before`, newest first and a segment at a time.
    pub async fn backwards(
        &self,
        before: Option<u64>,
        written_since: Option<Timestamp>,
    ) -> Result<impl Stream<Item = Result<Vec<(u64, Entry)>>> + Send + use<>> {
        let (chain, before, all) = (self.clone(), before.unwrap_or(u64::MAX), self.list().await?);
        let mut segments: Vec<_> = all.iter().map(|it| (it.clone(), self.line_limit(&all, it))).collect();
        segments
            .retain(|(it, _)| first_line(it) < Some(before) && !written_since.is_some_and(|since| is_older(it, since)));
        Ok(stream::iter(segments.into_iter().rev()).then(move |(segment, limit)| {
            let chain = chain.clone();
            async move {
                let text = chain.text(&segment).await?;
                let lines: Vec<&str> = text.lines().take(limit).collect();
                Ok(lines.into_iter().rev().filter_map(Entry::of_line).filter(|(line, _)| *line < before).collect())
            }
        }))
    }
}

impl Segments {
    /// Each run starts a new segment, so that a damaged one is never written over.
    pub async fn open(chain: Chain, each: impl FnMut(Entry)) -> Result<(Self, Verification)> {
        let (reader, last) = chain.read(None, each).await?;
        let mut head = reader.head().clone();
        let verification = reader.finish(&head);
        head.length = head.length.max(last.map_or(0, |last| last + 1));
        Ok((Self { chain, first: head.length, head, text: String::new(), stored_bytes: 0 }, verification))
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn push(&mut self, entry: &Entry) {
        match self.head.append(entry) {
            Ok(line) => self.text += &line,
            Err(error) => tracing::error!(%error, "could not encode a ledger entry"),
        }
    }

    pub async fn store(&mut self) -> Result<()> {
        if self.stored_bytes == self.text.len() {
            return Ok(());
        }
        self.chain.blobs.store.put(&self.chain.path(self.first), self.text.clone().into()).await?;
        if self.text.len() >= SEGMENT_BYTES {
            (self.first, self.text) = (self.head.length, String::new());
        }
        self.stored_bytes = self.text.len();
        Ok(())
    }

    /// Removes the leading segments that were last written before `cutoff`, having first said so in the chain.
    pub async fn remove_before(&mut self, cutoff: Timestamp, now: Timestamp) -> Result<()> {
        let segments = self.chain.list().await?;
        let expired = |segment: &&ObjectMeta| is_older(segment, cutoff) && first_line(segment) != Some(self.first);
        let (old, kept) = segments.split_at(segments.iter().take_while(expired).count());
        if old.is_empty() {
            return Ok(());
        }
        self.push(&Entry::Pruned { sequence: kept.first().and_then(first_line).unwrap_or(self.first), at: now });
        self.store().await?;
        for segment in old {
            self.chain.blobs.store.delete(&segment.location).await?;
        }
        Ok(())
    }
}
