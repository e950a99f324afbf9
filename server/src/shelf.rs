//! A folder of small JSON documents in the blob store, each replaced whole.

use futures::TryStreamExt;
use object_store::{ObjectMeta, ObjectStoreExt, path::Path};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Result, blobs::Blobs};

pub struct Shelf {
    blobs: Blobs,
    folder: Path,
}

impl Shelf {
    /// The version of the format is part of `folder`.
    pub fn new(blobs: &Blobs, folder: &str) -> Self {
        Self { blobs: blobs.clone(), folder: folder.into() }
    }

    /// A damaged document counts as absent, so keep here only what can begin again.
    pub async fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path(name);
        let bytes = match self.blobs.store.get(&path).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found?.bytes().await?,
        };
        let parsed = serde_json::from_slice(&bytes);
        Ok(parsed.inspect_err(|error| tracing::warn!(%path, %error, "a damaged blob is ignored")).ok())
    }

    pub async fn put(&self, name: &str, document: &impl Serialize) -> Result<()> {
        self.blobs.store.put(&self.path(name), serde_json::to_vec(document)?.into()).await?;
        Ok(())
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        match self.blobs.store.delete(&self.path(name)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            deleted => Ok(deleted?),
        }
    }

    /// The one written last comes first.
    pub async fn names(&self) -> Result<Vec<String>> {
        let mut all: Vec<ObjectMeta> = self.blobs.store.list(Some(&self.folder)).try_collect().await?;
        all.sort_by_key(|blob| std::cmp::Reverse(blob.last_modified));
        Ok(all.iter().filter_map(|blob| blob.location.filename().map(str::to_owned)).collect())
    }

    fn path(&self, name: &str) -> Path {
        self.folder.clone().join(name)
    }
}
