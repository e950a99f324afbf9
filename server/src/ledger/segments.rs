//! The chain as files of JSON lines. A blob cannot be appended to, so the last one is replaced whole until it is full.

use futures::TryStreamExt;
use holdfast_model::ledger::{ChainReader, Entry, Head, Verification};
use jiff::Timestamp;
use object_store::{ObjectMeta, ObjectStoreExt, path::Path};

use crate::{Result, blobs::Blobs};

/// The version of the format is part of the path.
const FOLDER: &str = "ledger/v1";
const SEGMENT_BYTES: usize = 256 << 10;

pub struct Segments {
    blobs: Blobs,
    head: Head,
    /// The number of the open segment's first line, which names it.
    first: u64,
    text: String,
    stored_bytes: usize,
}

fn path(first: u64) -> Path {
    format!("{FOLDER}/{first:020}.jsonl").into()
}

fn first_line(segment: &ObjectMeta) -> Option<u64> {
    segment.location.filename()?.strip_suffix(".jsonl")?.parse().ok()
}

async fn list(blobs: &Blobs) -> Result<Vec<ObjectMeta>> {
    let mut segments: Vec<ObjectMeta> = blobs.store.list(Some(&FOLDER.into())).try_collect().await?;
    segments.retain(|segment| first_line(segment).is_some());
    segments.sort_by_key(first_line);
    Ok(segments)
}

/// Reads the stored chain, or with `up_to` its first so many lines.
async fn read(blobs: &Blobs, up_to: Option<u64>, mut each: impl FnMut(Entry)) -> Result<(ChainReader, Option<u64>)> {
    let mut reader = ChainReader::default();
    let segments = list(blobs).await?;
    for segment in &segments {
        let bytes = blobs.store.get(&segment.location).await?.bytes().await?;
        for line in String::from_utf8_lossy(&bytes).lines() {
            if up_to != Some(reader.head().length) {
                reader.read(line).into_iter().for_each(&mut each);
            }
        }
    }
    Ok((reader, segments.last().and_then(first_line)))
}

/// Checks what is stored now against the head that was written.
pub async fn verify(blobs: &Blobs, written: &Head) -> Result<Verification> {
    Ok(read(blobs, Some(written.length), drop).await?.0.finish(written))
}

impl Segments {
    /// Each run starts a new segment, so that a damaged one is never written over.
    pub async fn open(blobs: Blobs, each: impl FnMut(Entry)) -> Result<(Self, Verification)> {
        let (reader, last) = read(&blobs, None, each).await?;
        let mut head = reader.head().clone();
        let verification = reader.finish(&head);
        head.length = head.length.max(last.map_or(0, |last| last + 1));
        Ok((Self { blobs, first: head.length, head, text: String::new(), stored_bytes: 0 }, verification))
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
        self.blobs.store.put(&path(self.first), self.text.clone().into()).await?;
        if self.text.len() >= SEGMENT_BYTES {
            (self.first, self.text) = (self.head.length, String::new());
        }
        self.stored_bytes = self.text.len();
        Ok(())
    }

    /// Removes the leading segments that were last written before `cutoff`, having first said so in the chain.
    pub async fn remove_before(&mut self, cutoff: Timestamp, now: Timestamp) -> Result<()> {
        let segments = list(&self.blobs).await?;
        let expired = |segment: &&ObjectMeta| {
            segment.last_modified.timestamp() < cutoff.as_second() - 1 && first_line(segment) != Some(self.first)
        };
        let (old, kept) = segments.split_at(segments.iter().take_while(expired).count());
        if old.is_empty() {
            return Ok(());
        }
        self.push(&Entry::Pruned { sequence: kept.first().and_then(first_line).unwrap_or(self.first), at: now });
        self.store().await?;
        for segment in old {
            self.blobs.store.delete(&segment.location).await?;
        }
        Ok(())
    }
}
