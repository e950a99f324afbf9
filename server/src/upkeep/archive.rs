//! What a backup is: a gzipped tar of `holdfast.json`, followed by the blob store under `data/`.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use k8s_openapi::ByteString;
use kube::api::DynamicObject;
use object_store::{ObjectMeta, ObjectStore, path::Path};
use serde::{Deserialize, Serialize};

use super::Result;

pub const FORMAT: u32 = 1;
pub const INDEX: &str = "holdfast.json";
pub const BLOBS: &str = "data/";

/// The part of the index that every format has.
#[derive(Serialize, Deserialize)]
pub struct Edition {
    pub format: u32,
    pub version: String,
}

#[derive(Serialize, Deserialize)]
pub struct Index {
    #[serde(flatten)]
    pub edition: Edition,
    pub secrets: BTreeMap<String, BTreeMap<String, ByteString>>,
    pub resources: Vec<DynamicObject>,
}

/// How much was carried.
pub struct Contents {
    pub resources: usize,
    pub secrets: usize,
    pub blobs: usize,
}

impl Index {
    pub fn contents(&self, blobs: usize) -> Contents {
        Contents { resources: self.resources.len(), secrets: self.secrets.len(), blobs }
    }
}

/// Every record is in a folder. At the top are only the lock and probes.
pub async fn records(store: &dyn ObjectStore) -> Result<Vec<Path>> {
    let paths = store.list(None).map_ok(|blob: ObjectMeta| blob.location);
    Ok(paths.try_filter(|path| std::future::ready(path.parts().count() > 1)).try_collect().await?)
}
