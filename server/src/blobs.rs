//! The blob store, which holds whatever is too large or too long-lived for a custom resource.

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use holdfast_model::FieldError;
use object_store::{
    ClientConfigKey, ObjectStore, ObjectStoreExt, PutMode, PutPayload, RetryConfig, UpdateVersion,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    local::LocalFileSystem,
    prefix::PrefixStore,
};

use crate::{StartError, outbound, replicas::Fence};

/// Short, because whatever is not stored is tried again, and a plan's pass waits for each try.
const BUCKET_PATIENCE: Duration = Duration::from_secs(5);
const BUCKET_RETRIES: usize = 2;
const PROBE: &str = "conditional-writes";
const OWNER: &str = "owner";

#[derive(Clone)]
pub struct Blobs {
    pub store: Arc<dyn ObjectStore>,
    /// Nothing for a bucket, which replicas share.
    lock: Option<Arc<File>>,
}

impl Blobs {
    pub fn open(folder: &Path) -> Result<Self, StartError> {
        if let Some((scheme, place)) = folder.to_string_lossy().trim().split_once("://") {
            return Self::open_bucket(scheme, place);
        }
        let unusable = |cause| StartError::DataFolder { folder: folder.to_owned(), cause };
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unusable)?;
        let lock = File::create(folder.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StartError::DataInUse(folder.to_owned()),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let store = LocalFileSystem::new_with_prefix(folder).map_err(|error| unusable(io::Error::other(error)))?;
        Ok(Self { store: Arc::new(store.with_fsync(true).with_automatic_cleanup(true)), lock: Some(Arc::new(lock)) })
    }

    /// The endpoint, the region and the credentials come from the `AWS_*` variables.
    fn open_bucket(scheme: &str, place: &str) -> Result<Self, StartError> {
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        if !scheme.eq_ignore_ascii_case("s3") || bucket.is_empty() {
            return Err(FieldError::new("--data", "must be a folder, s3://BUCKET or s3://BUCKET/PREFIX").into());
        }
        outbound::install_tls_provider();
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
        let endpoint = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
        if let Some(endpoint) = endpoint.iter().find_map(|key| builder.get_config_value(key)) {
            builder = builder.with_allow_http(endpoint.starts_with("http://"));
        }
        let retry = RetryConfig { max_retries: BUCKET_RETRIES, retry_timeout: BUCKET_PATIENCE, ..Default::default() };
        let timeout = format!("{}s", BUCKET_PATIENCE.as_secs());
        let bucket = builder
            .with_retry(retry)
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), timeout)
            .with_disable_bulk_delete(true)
            .build()
            .map_err(StartError::during("use the bucket"))?;
        Ok(Self { store: Arc::new(PrefixStore::new(bucket, prefix)), lock: None })
    }

    pub fn is_shared(&self) -> bool {
        self.lock.is_none()
    }

    /// A bucket takes long to answer. On a folder, each read under way costs a thread and gains little.
    pub fn concurrent_reads(&self) -> usize {
        if self.is_shared() { 16 } else { 2 }
    }

    pub fn behind(&self, fence: &Fence) -> Self {
        Self { store: fence.around_store(self.store.clone()), ..self.clone() }
    }

    /// A Lease keeps order within one cluster. This keeps another installation off the bucket, as a folder's lock does.
    pub async fn claim_bucket(&self, namespace_uid: &str) -> Result<(), StartError> {
        if !self.is_shared() {
            return Ok(());
        }
        self.require_conditional_writes().await?;
        let is_ours = async {
            match self.store.put_opts(&OWNER.into(), namespace_uid.to_owned().into(), PutMode::Create.into()).await {
                Err(object_store::Error::AlreadyExists { .. }) => {
                    Ok(self.store.get(&OWNER.into()).await?.bytes().await? == namespace_uid)
                }
                written => written.map(|_| true),
            }
        };
        let is_ours = is_ours.await.map_err(StartError::during("write to the bucket"))?;
        is_ours.then_some(()).ok_or(StartError::BucketTaken)
    }

    /// Some stores ignore the conditions on which fencing and single-use sign-ins depend.
    async fn require_conditional_writes(&self) -> Result<(), StartError> {
        let outdated = UpdateVersion { e_tag: Some("\"0\"".to_owned()), version: None };
        for mode in [PutMode::Overwrite, PutMode::Create, PutMode::Update(outdated)] {
            let is_conditional = mode != PutMode::Overwrite;
            match self.store.put_opts(&PROBE.into(), PutPayload::from_static(b"probe"), mode.into()).await {
                Err(object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. }) => {}
                Err(error) => return Err(StartError::during("write to the bucket")(error)),
                Ok(_) if is_conditional => {
                    return Err(FieldError::new("--data", "this store ignores If-Match or If-None-Match").into());
                }
                Ok(_) => {}
            }
        }
        Ok(())
    }
}

/// Named after the namespace's UID, so that each cluster keeps its own records wherever Holdfast is started.
pub fn default_folder(namespace_uid: &str) -> PathBuf {
    let data_home = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    data_home
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".local/share"))
        .join("holdfast")
        .join(namespace_uid)
}
