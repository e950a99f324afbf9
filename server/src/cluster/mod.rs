//! Reaching the API server.

mod client;
mod helm_record;
mod install;
mod raw;
mod rights;
mod secrets;
mod watch;

use std::{error::Error as _, time::Duration};

pub use helm_record::HelmRecord;
use holdfast_model::names::FIELD_MANAGER;
pub use install::install;
use kube::{
    Client, Config,
    api::{PatchParams, PostParams},
};
pub use raw::{Name, Raw, Unparsed};
pub use rights::{Right, lacking_rights};
pub use secrets::Secrets;
pub use watch::{Sink, Source, WatchState, Watcher};

use crate::{Result, StartError};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Connection {
    pub client: Client,
    pub version: String,
    /// The API server is on this machine, so it may be able to call the witness on loopback.
    pub is_local: bool,
    pub in_cluster: bool,
}

pub async fn connect() -> Result<Connection, StartError> {
    let config = Config::infer().await.map_err(|error| StartError::NoKubeconfig(Box::new(error)))?;
    let url = config.cluster_url.clone();
    let unreachable = |cause| StartError::Unreachable { url: url.to_string(), cause };
    let client = client::build(config).map_err(|error| unreachable(error.into()))?;
    let version = answer(client.apiserver_version()).await.map_err(unreachable)?.git_version;
    let is_local = matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    Ok(Connection { client, version, is_local, in_cluster: std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() })
}

/// Awaits a request, but not for ever.
pub async fn answer<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(ANSWER_TIMEOUT, request).await??)
}

/// As [`answer`], but nothing when the object or its kind does not exist.
pub async fn if_found<T>(request: impl Future<Output = kube::Result<T>>) -> Result<Option<T>> {
    unless(404, answer(request).await)
}

/// As [`answer`] for a create, but nothing when the object exists already.
pub async fn if_new<T>(request: impl Future<Output = kube::Result<T>>) -> Result<Option<T>> {
    unless(409, answer(request).await)
}

fn unless<T>(code: u16, answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if error.api_code() == Some(code) => Ok(None),
        answer => answer.map(Some),
    }
}

/// For a create or a replace under Holdfast's name.
pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), dry_run: false }
}

/// For a merge patch under Holdfast's name.
pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() }
}

/// The API server's own words, or else the root cause.
pub fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.trim().to_owned(),
        kube::Error::SerdeError(error) => format!("the resource is malformed: {error}"),
        _ => {
            let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
            format!("no answer from the API server: {}", root.map_or_else(|| error.to_string(), ToString::to_string))
        }
    }
}

impl crate::Error {
    /// The HTTP status with which the API server refused.
    pub(crate) fn api_code(&self) -> Option<u16> {
        match self {
            Self::Cluster(kube::Error::Api(status)) => Some(status.code),
            _ => None,
        }
    }
}
