//! Several Holdfasts on one bucket. A Lease elects the leader, which alone writes; the others hand it their requests.

mod election;
mod fence;
mod handover;
mod spool;
mod view;

use std::sync::Arc;

use k8s_openapi::api::coordination::v1::Lease;
use kube::{Api, Client};
use serde::{Deserialize, Serialize};
use tokio::sync::{SetOnce, watch};
use url::Url;

pub use self::{
    election::{join, resign},
    fence::Fence,
    handover::{FORWARDED, hand_over},
    spool::{Seen, Spool, take_in},
};
use crate::{Holdfast, Options, StartError, blobs::Blobs, outbound};

/// What a replica writes on the Lease, for the others to find it by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Peer {
    /// New for each process.
    id: String,
    /// Replicas belong together only if this is the same.
    data: String,
    pub url: Url,
    pub witness_port: u16,
}

pub struct Replica {
    me: Peer,
    /// Outside the fence.
    leases: Api<Lease>,
    pub fence: Fence,
    pub spool: Spool,
    /// Another replica that holds the Lease. It may be dead.
    leader: watch::Sender<Option<Arc<Peer>>>,
    deposed: SetOnce<()>,
    view: view::View,
    http: reqwest::Client,
}

impl Replica {
    pub fn new(options: &Options, client: &Client, blobs: &Blobs, witness_port: u16) -> Result<Self, StartError> {
        let data = options.data.iter().map(|data| data.to_string_lossy().trim_end_matches('/').to_owned()).collect();
        Ok(Self {
            me: Peer { id: uuid::Uuid::new_v4().to_string(), data, url: options.peer_url.clone(), witness_port },
            leases: Api::namespaced(client.clone(), &options.namespace),
            fence: Fence::default(),
            spool: Spool::new(blobs),
            leader: watch::Sender::default(),
            deposed: SetOnce::new(),
            view: view::View::default(),
            http: outbound::peer_client().build().map_err(StartError::PeerClient)?,
        })
    }

    pub fn leader(&self) -> Option<Arc<Peer>> {
        self.leader.borrow().clone()
    }
}

impl Holdfast {
    /// Whether this is the one that reconciles. On a local folder there is no other.
    pub fn is_leader(&self) -> bool {
        self.leading.initialized() && self.replica.as_ref().is_none_or(|replica| replica.fence.is_open())
    }

    /// Resolves if another replica takes this one's place. Its memory is then out of date, and it has to start again.
    pub async fn until_deposed(&self) {
        match &self.replica {
            Some(replica) => *replica.deposed.wait().await,
            None => std::future::pending().await,
        }
    }

    /// Where a replica that may not write leaves what it has seen.
    pub(crate) fn spool(&self) -> Option<&Spool> {
        self.replica.as_ref().filter(|_| !self.is_leader()).map(|replica| &replica.spool)
    }
}
