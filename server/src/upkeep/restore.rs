use std::{
    io::{self, Read},
    path::PathBuf,
};

use flate2::read::GzDecoder;
use holdfast_model::names::{FIELD_MANAGER, fingerprint};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api,
    api::{ObjectMeta, Patch, PatchParams},
};
use object_store::{ObjectStore, ObjectStoreExt, path::Path};

use super::{
    Contents, Installation, Result, UpkeepError,
    archive::{BLOBS, Edition, FORMAT, INDEX, Index, records},
};
use crate::{
    blobs::Blobs,
    cluster::{self, answer},
    exporter::transfer,
    history::KEY_SECRET,
};

const MAX_ENTRY_BYTES: u64 = 1 << 30;

impl Installation {
    /// Resources and Secrets replace their namesakes. After a failure the store is empty again, for another try.
    pub async fn restore(&self, data: Option<PathBuf>, input: impl Read) -> Result<Contents> {
        let mut archive = tar::Archive::new(GzDecoder::new(input));
        let mut entries = archive.entries().map_err(UpkeepError::Unreadable)?.map(read_entry);
        let index = read_index(entries.next())?;
        self.require_stopped().await?;
        let namespace_uid = cluster::install(&self.client, &self.namespace).await?;
        let data = self.data(data).await?;
        let blobs = Blobs::open(&data)?;
        if !records(&*blobs.store).await?.is_empty() {
            return Err(UpkeepError::NotEmpty(data));
        }
        blobs.claim_bucket(&namespace_uid).await?;
        let mut written = Vec::new();
        let mut outcome = write_blobs(&*blobs.store, entries, &mut written).await;
        // The checksum is at the very end, and the cluster is not touched before it is known to be right.
        outcome = outcome.and_then(|()| {
            io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(UpkeepError::Unreadable)
        });
        if outcome.is_ok() {
            outcome = self.write_index(&index).await;
        }
        if outcome.is_err() {
            for path in &written {
                drop(blobs.store.delete(path).await);
            }
        }
        outcome.map(|()| index.contents(written.len()))
    }

    async fn write_index(&self, index: &Index) -> Result<()> {
        let api = Api::<Secret>::namespaced(self.client.clone(), &self.namespace);
        for (name, data) in &index.secrets {
            let metadata = ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() };
            let mut data = data.clone();
            if name == KEY_SECRET {
                // What the keys that are here have sealed must stay readable.
                for key in
                    answer(api.get_opt(name)).await?.into_iter().filter_map(|it| it.data).flatten().map(|it| it.1)
                {
                    if data.values().all(|known| *known != key) {
                        data.insert(format!("replaced-{}", fingerprint(&key)), key);
                    }
                }
            }
            let secret = Secret { metadata, data: Some(data), ..Secret::default() };
            answer(api.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(secret))).await?;
        }
        Ok(transfer::write_all(&self.client, &self.namespace, &index.resources).await?)
    }
}

type Entry = io::Result<(String, Vec<u8>)>;

fn read_entry(entry: io::Result<tar::Entry<impl Read>>) -> Entry {
    let (mut entry, mut bytes) = (entry?, Vec::new());
    let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
    if entry.size() > MAX_ENTRY_BYTES {
        return Err(io::Error::other(format!("{name} is larger than {MAX_ENTRY_BYTES} bytes")));
    }
    entry.read_to_end(&mut bytes)?;
    Ok((name, bytes))
}

fn foreign(what: String) -> UpkeepError {
    UpkeepError::Unreadable(io::Error::other(what))
}

fn read_index(first: Option<Entry>) -> Result<Index> {
    let first = first.transpose().map_err(UpkeepError::Unreadable)?.filter(|(name, _)| name == INDEX);
    let (_, json) = first.ok_or_else(|| foreign(format!("it does not begin with {INDEX}")))?;
    // The parser's own words could quote a key.
    let malformed = |error: serde_json::Error| foreign(format!("{INDEX} is malformed at column {}", error.column()));
    let Edition { format, version } = serde_json::from_slice(&json).map_err(malformed)?;
    if format > FORMAT { Err(UpkeepError::TooNew(version)) } else { serde_json::from_slice(&json).map_err(malformed) }
}

async fn write_blobs(
    store: &dyn ObjectStore,
    entries: impl Iterator<Item = Entry>,
    written: &mut Vec<Path>,
) -> Result<()> {
    for entry in entries {
        let (name, bytes) = entry.map_err(UpkeepError::Unreadable)?;
        // Parsing refuses `..`.
        let path = name.strip_prefix(BLOBS).and_then(|path| Path::parse(path).ok());
        let path = path.ok_or_else(|| foreign(format!("it holds {name:?}")))?;
        store.put(&path, bytes.into()).await?;
        written.push(path);
    }
    Ok(())
}
