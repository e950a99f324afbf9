//! Looking after an installation from beside the server. Like `admin`, these need only the kubeconfig.

mod archive;
mod backup;
mod doctor;
mod restore;
mod uninstall;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use holdfast_model::{FieldError, names::is_dns_label};
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Namespace};
use kube::{Api, Client, ResourceExt};
use object_store::{ObjectStore, local::LocalFileSystem};
use tokio::time::Instant;

pub use self::{
    archive::Contents,
    doctor::{Check, is_doctors_call, reply_to_doctor},
};
use crate::{
    Error, StartError,
    blobs::{self, Blobs},
    cluster::{self, answer},
    heartbeat::LEASE,
    now,
};

/// Longer than any pause between two renewals of a live holder.
const SILENCE: Duration = Duration::from_secs(15);
const LEASE_CHECK: Duration = Duration::from_millis(250);

type Result<T, E = UpkeepError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum UpkeepError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Failed(#[from] Error),
    #[error("storage failed: {0}")]
    Storage(#[from] object_store::Error),
    #[error("Holdfast is running on the namespace {0}; stop it first")]
    Running(String),
    #[error("there is no data folder {}; run this where Holdfast runs, or name the folder with --data", .0.display())]
    NoFolder(PathBuf),
    #[error("{} holds no records; name Holdfast's own data with --data", .0.display())]
    NoRecords(PathBuf),
    #[error("{} already holds records; restore into an empty folder or prefix", .0.display())]
    NotEmpty(PathBuf),
    #[error("cannot write the backup: {0}")]
    Unwritable(io::Error),
    #[error("this is not a whole Holdfast backup: {0}")]
    Unreadable(io::Error),
    #[error("this backup is from Holdfast {0}, and needs that version or a later one")]
    TooNew(String),
}

pub struct Installation {
    client: Client,
    namespace: String,
}

impl Installation {
    pub async fn connect(namespace: &str) -> Result<Self, StartError> {
        if !is_dns_label(namespace) {
            return Err(FieldError::new("--namespace", format!("{namespace:?} is not a namespace name")).into());
        }
        Ok(Self { client: cluster::connect().await?.client, namespace: namespace.to_owned() })
    }

    /// Where `serve` would keep its data.
    async fn data(&self, flag: Option<PathBuf>) -> Result<PathBuf> {
        if let Some(data) = flag {
            return Ok(data);
        }
        let namespace = answer(Api::<Namespace>::all(self.client.clone()).get(&self.namespace)).await?;
        Ok(blobs::default_folder(&namespace.uid().unwrap_or_default()))
    }

    /// When the Lease was renewed, if it is held and that was lately.
    async fn last_beat(&self) -> Result<Option<jiff::Timestamp>> {
        let lease = answer(Api::<Lease>::namespaced(self.client.clone(), &self.namespace).get_opt(LEASE)).await?;
        let held = lease.and_then(|lease| lease.spec).filter(|spec| spec.holder_identity.is_some());
        Ok(held.and_then(|spec| spec.renew_time).map(|time| time.0).filter(|time| *time + SILENCE > now()))
    }

    /// Waits out the Lease of a Holdfast that has just died, and fails if it is renewed.
    async fn require_stopped(&self) -> Result<()> {
        let (first, deadline) = (self.last_beat().await?, Instant::now() + SILENCE);
        while first.is_some() && Instant::now() < deadline {
            tokio::time::sleep(LEASE_CHECK).await;
            match self.last_beat().await? {
                None => break,
                beat if beat != first => return Err(UpkeepError::Running(self.namespace.clone())),
                Some(_) => {}
            }
        }
        Ok(())
    }
}

/// Takes no lock and creates no folder, so a server may be using it.
fn open_beside_server(data: &Path) -> Result<Arc<dyn ObjectStore>> {
    if data.to_string_lossy().contains("://") {
        Ok(Blobs::open(data)?.store)
    } else if data.is_dir() {
        Ok(Arc::new(LocalFileSystem::new_with_prefix(data)?))
    } else {
        Err(UpkeepError::NoFolder(data.to_owned()))
    }
}
