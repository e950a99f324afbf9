use std::{
    collections::{BTreeMap, HashSet},
    io::{self, Write},
    path::PathBuf,
};

use flate2::{Compression, write::GzEncoder};
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{Api, ResourceExt, api::ListParams};
use object_store::ObjectStoreExt;

use super::{
    Contents, Installation, Result, UpkeepError,
    archive::{BLOBS, Edition, FORMAT, INDEX, Index, records},
    open_beside_server,
};
use crate::{
    Error,
    ai::AI_SECRET,
    auth::{OIDC_SECRET, SIGN_IN_SECRET},
    cluster::answer,
    exporter::transfer,
    history::KEY_SECRET,
    notifications::secret_name,
    now,
};

/// A blob that a running server rewrites may name one that is newer than the listing, so the store is listed again.
const MAX_LISTINGS: usize = 5;

/// The witness's certificate is left out: it is for one address, and is made again.
fn is_carried(secret: &str) -> bool {
    [KEY_SECRET, SIGN_IN_SECRET, OIDC_SECRET, AI_SECRET].contains(&secret) || secret.starts_with(&secret_name(""))
}

impl Installation {
    /// The server may be running.
    pub async fn backup(&self, data: Option<PathBuf>, output: impl Write) -> Result<Contents> {
        let data = self.data(data).await?;
        let store = open_beside_server(&data)?;
        // Before the blobs, so that no resource names a blob that the backup lacks.
        let resources = transfer::read_all(&self.client, &self.namespace).await?;
        if records(&*store).await?.is_empty() {
            return Err(UpkeepError::NoRecords(data));
        }
        let edition = Edition { format: FORMAT, version: env!("CARGO_PKG_VERSION").to_owned() };
        let index = Index { edition, secrets: self.secrets().await?, resources };
        let mut archive = tar::Builder::new(GzEncoder::new(output, Compression::default()));
        append(&mut archive, INDEX, &serde_json::to_vec(&index).map_err(Error::from)?)?;

        let (mut seen, mut copied) = (HashSet::new(), 0);
        for _ in 0..MAX_LISTINGS {
            let mut new = records(&*store).await?;
            new.retain(|path| seen.insert(path.clone()));
            if new.is_empty() {
                break;
            }
            new.sort();
            for path in new {
                let bytes = match store.get(&path).await {
                    Err(object_store::Error::NotFound { .. }) => continue,
                    found => found?.bytes().await?,
                };
                append(&mut archive, &format!("{BLOBS}{path}"), &bytes)?;
                copied += 1;
            }
        }
        let finished = archive.into_inner().and_then(GzEncoder::finish).and_then(|mut output| output.flush());
        finished.map(|()| index.contents(copied)).map_err(UpkeepError::Unwritable)
    }

    async fn secrets(&self) -> Result<BTreeMap<String, BTreeMap<String, ByteString>>> {
        let api = Api::<Secret>::namespaced(self.client.clone(), &self.namespace);
        let opaque = answer(api.list(&ListParams::default().fields("type=Opaque"))).await?;
        let named = opaque.into_iter().map(|secret| (secret.name_any(), secret.data.unwrap_or_default()));
        Ok(named.filter(|(name, _)| is_carried(name)).collect())
    }
}

fn append(archive: &mut tar::Builder<impl io::Write>, path: &str, bytes: &[u8]) -> Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    header.set_mode(0o600);
    header.set_mtime(now().as_second().unsigned_abs());
    archive.append_data(&mut header, path, bytes).map_err(UpkeepError::Unwritable)
}
