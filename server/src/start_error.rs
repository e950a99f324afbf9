use std::{io, net::SocketAddr, path::PathBuf};

use holdfast_model::FieldError;

use crate::Error;

/// Why a command could not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("no cluster to connect to: set KUBECONFIG, or run in a pod ({0})")]
    NoKubeconfig(Box<kube::config::InferConfigError>),
    #[error("cannot use the cluster at {url}: {cause}")]
    Unreachable { url: String, cause: Error },
    #[error("cannot {action}: {cause}")]
    Setup { action: String, cause: Error },
    #[error("a CRD that is built in cannot be read: {0}")]
    Crd(Box<serde_saphyr::Error>),
    #[error("cannot read {kind} in Holdfast's namespace: {detail}")]
    Unreadable { kind: String, detail: String },
    #[error("cannot listen on {address}: {cause}; choose another address with {flag}")]
    Listen { flag: &'static str, address: SocketAddr, cause: io::Error },
    #[error("cannot use the data folder {}: {cause}; choose another with --data", folder.display())]
    DataFolder { folder: PathBuf, cause: io::Error },
    #[error(
        "another Holdfast is running on the namespace {namespace}; stop it, or choose another with --namespace. \
         Replicas must all have the same --data s3://BUCKET, not a local folder"
    )]
    AlreadyRunning { namespace: String },
    #[error("another Holdfast is using the data folder {}", .0.display())]
    DataInUse(PathBuf),
    #[error("cannot make the client for the other replicas: {0}")]
    PeerClient(reqwest::Error),
    #[error(transparent)]
    Option(#[from] FieldError),
}

impl StartError {
    pub(crate) fn during<E: Into<Error>>(action: impl Into<String>) -> impl FnOnce(E) -> Self {
        |cause| Self::Setup { action: action.into(), cause: cause.into() }
    }
}
