use std::{fs::Permissions, os::unix::fs::PermissionsExt, path::Path};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::tether::Tether;

/// A private temporary folder that is removed however this process ends.
pub struct Scratch {
    folder: TempDir,
    _tether: Tether,
}

impl Scratch {
    pub fn new(prefix: &str) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .context("cannot create a temporary folder")?;
        Ok(Self { _tether: Tether::for_folder(folder.path())?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
