//! History's blobs. Each is JSON in a zstd frame with a checksum, and is replaced whole or not at all.

use std::{collections::BTreeSet, sync::Arc};

use futures::TryStreamExt;
use holdfast_model::{
    discovery::ObjectRef,
    history::{Chronicle, CompactState, Cycle, HISTORY_FOLDER, Segment, Stored, snapshot_path},
    names::sha256_hex,
};
use object_store::{ObjectStoreExt, path::Path};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Error, Result, blobs::Blobs};

/// An object of this size gets a blob of its own, which every generation that has it unchanged shares.
const PART_BYTES: usize = 8 << 10;
const COMPRESSION_LEVEL: i32 = 3;

pub struct Archive(Blobs);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Body<Json> {
    Inline(Json),
    Part(String),
}

/// The part of a chronicle that a timeline needs.
#[derive(Deserialize)]
pub struct Log {
    pub segments: Vec<Segment>,
    pub recent: Vec<Arc<Cycle>>,
    /// The size of the chronicle.
    #[serde(skip)]
    pub bytes: usize,
}

/// A state as blobs, not yet written.
pub struct Packed {
    pub stored: Stored,
    blobs: Vec<(String, String)>,
}

impl Packed {
    pub fn new(state: &CompactState) -> Result<Self> {
        let (mut blobs, mut members) = (Vec::new(), Vec::new());
        let mut add = |json: String| {
            let name = sha256_hex(&json);
            blobs.push((name.clone(), json));
            name
        };
        let mut parts = Vec::new();
        for (object, json) in state {
            if json.get().len() < PART_BYTES {
                members.push((object, Body::Inline(json)));
            } else {
                let name = add(json.to_string());
                parts.push(name.clone());
                members.push((object, Body::Part(name)));
            }
        }
        let name = add(serde_json::to_string(&members)?);
        Ok(Self { stored: Stored { name, parts }, blobs })
    }
}

fn folder(name: &str) -> Path {
    format!("{HISTORY_FOLDER}/{name}").into()
}

fn chronicle_path(id: &str) -> Path {
    folder(&format!("chronicles/{id}"))
}

fn segment_name(first_generation: i64) -> String {
    format!("{first_generation:012}")
}

fn segment_path(id: &str, first_generation: i64) -> Path {
    folder(&format!("log/{id}/{}", segment_name(first_generation)))
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::Damaged { path: path.to_string(), cause: cause.to_string() }
}

impl Archive {
    pub fn new(blobs: Blobs) -> Self {
        Self(blobs)
    }

    pub fn concurrent_reads(&self) -> usize {
        self.0.concurrent_reads()
    }

    pub async fn ids(&self) -> Result<BTreeSet<Arc<str>>> {
        Ok(self.names_in(&folder("chronicles")).await?.into_iter().map(Arc::from).collect())
    }

    pub async fn chronicle(&self, id: &str) -> Result<Option<Chronicle>> {
        let path = chronicle_path(id);
        self.read(&path).await?.map(|json| parse(&path, &json)).transpose()
    }

    pub async fn log(&self, id: &str) -> Result<Log> {
        let path = chronicle_path(id);
        let json = self.require(&path).await?;
        Ok(Log { bytes: json.len(), ..parse(&path, &json)? })
    }

    pub async fn put_chronicle(&self, chronicle: &Chronicle) -> Result<()> {
        self.write(&chronicle_path(&chronicle.id), &serde_json::to_vec(chronicle)?).await
    }

    pub async fn delete_chronicle(&self, id: &str) -> Result<()> {
        Ok(self.0.store.delete(&chronicle_path(id)).await?)
    }

    /// Keeps a chronicle that cannot be read from being written over.
    pub async fn set_aside(&self, id: &str) -> Result<()> {
        Ok(self.0.store.copy(&chronicle_path(id), &folder(&format!("damaged/{id}"))).await?)
    }

    pub async fn segment(&self, id: &str, first_generation: i64) -> Result<Vec<Cycle>> {
        let path = segment_path(id, first_generation);
        parse(&path, &self.require(&path).await?)
    }

    pub async fn put_segment(&self, id: &str, cycles: &[Cycle]) -> Result<()> {
        let Some(first) = cycles.first() else { return Ok(()) };
        self.write(&segment_path(id, first.generation), &serde_json::to_vec(cycles)?).await
    }

    /// The first generation of each.
    pub async fn segments(&self, id: &str) -> Result<BTreeSet<i64>> {
        Ok(self.names_in(&folder(&format!("log/{id}"))).await?.iter().filter_map(|name| name.parse().ok()).collect())
    }

    pub async fn state(&self, id: &str, name: &str) -> Result<CompactState> {
        let mut state = CompactState::new();
        for (object, body) in self.verified::<Vec<(ObjectRef, Body<_>)>>(id, name).await? {
            let json = match body {
                Body::Inline(json) => json,
                Body::Part(name) => self.verified(id, &name).await?,
            };
            state.insert(object, json);
        }
        Ok(state)
    }

    /// Skips the blobs that are there and intact, so it also mends those that are not.
    pub async fn put_state(&self, id: &str, packed: &Packed) -> Result<()> {
        for (name, json) in &packed.blobs {
            let path = snapshot_path(id, name).into();
            if !self.read(&path).await.is_ok_and(|stored| stored.as_deref() == Some(json.as_bytes())) {
                self.write(&path, json.as_bytes()).await?;
            }
        }
        Ok(())
    }

    /// Deletes the blobs that the chronicle does not refer to, including any that a crash left behind.
    pub async fn sweep(&self, chronicle: &Chronicle) -> Result<()> {
        let segments: Vec<String> = chronicle.segments.iter().map(|it| segment_name(it.first_generation)).collect();
        for (kind, kept) in [("snapshots", chronicle.blobs()), ("log", segments.iter().map(String::as_str).collect())] {
            let folder = folder(&format!("{kind}/{}", chronicle.id));
            for name in self.names_in(&folder).await? {
                if !kept.contains(name.as_str()) {
                    self.0.store.delete(&format!("{folder}/{name}").into()).await?;
                }
            }
        }
        Ok(())
    }

    async fn names_in(&self, folder: &Path) -> Result<Vec<String>> {
        let names = self.0.store.list(Some(folder)).map_ok(|blob| blob.location.filename().unwrap_or("").to_owned());
        Ok(names.try_collect().await?)
    }

    async fn verified<T: DeserializeOwned>(&self, id: &str, name: &str) -> Result<T> {
        let path = snapshot_path(id, name).into();
        let json = self.require(&path).await?;
        if sha256_hex(&json) != name {
            return Err(damaged(&path, "its checksum does not match"));
        }
        parse(&path, &json)
    }

    async fn require(&self, path: &Path) -> Result<Vec<u8>> {
        self.read(path).await?.ok_or_else(|| damaged(path, "it is missing"))
    }

    async fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let bytes = match self.0.store.get(path).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found?.bytes().await?,
        };
        zstd::decode_all(&*bytes).map(Some).map_err(|cause| damaged(path, cause))
    }

    async fn write(&self, path: &Path, json: &[u8]) -> Result<()> {
        let compressed = zstd::bulk::Compressor::new(COMPRESSION_LEVEL).and_then(|mut compressor| {
            compressor.include_checksum(true)?;
            compressor.compress(json)
        });
        self.0.store.put(path, compressed.map_err(serde_json::Error::io)?.into()).await?;
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|cause| damaged(path, cause))
}
