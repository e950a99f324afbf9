//! The blob store, which holds whatever is too large or too long-lived for a custom resource.

use std::{
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use holdfast_model::FieldError;
use object_store::{ObjectStore, local::LocalFileSystem};

use crate::StartError;

#[derive(Clone)]
pub struct Blobs {
    pub store: Arc<dyn ObjectStore>,
    _lock: Arc<File>,
}

impl Blobs {
    pub fn open(folder: &Path) -> Result<Self, StartError> {
        if folder.to_string_lossy().contains("://") {
            return Err(FieldError::new("--data", "this version stores its data in a local folder only").into());
        }
        let unusable = |cause| StartError::DataFolder { folder: folder.to_owned(), cause };
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unusable)?;
        let lock = File::create(folder.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StartError::DataInUse(folder.to_owned()),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let store = LocalFileSystem::new_with_prefix(folder).map_err(|error| unusable(io::Error::other(error)))?;
        Ok(Self { store: Arc::new(store.with_fsync(true).with_automatic_cleanup(true)), _lock: Arc::new(lock) })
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
