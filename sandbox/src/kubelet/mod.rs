//! Stands in for the kubelets and for a volume provisioner.

mod events;
mod fate;
mod nodes;
mod pods;
mod status;
mod volumes;

use anyhow::Result;
use tokio::task::JoinSet;

use crate::Cluster;

pub const NODES: [&str; 3] = ["node-1", "node-2", "node-3"];

/// Works until dropped.
pub struct Kubelet {
    _tasks: JoinSet<()>,
}

impl Kubelet {
    pub async fn start(cluster: &Cluster) -> Result<Self> {
        let admin = cluster.client().await?;
        let mut tasks = JoinSet::new();
        for name in NODES {
            let node = cluster.client_as(name).await?;
            nodes::register(&node, name).await?;
            tasks.spawn(nodes::heartbeat(node.clone(), name));
            tasks.spawn(pods::run(name, pods::Clients { node, admin: admin.clone() }));
        }
        tasks.spawn(volumes::provision(admin.clone()));
        tasks.spawn(volumes::reclaim(admin));
        Ok(Self { _tasks: tasks })
    }
}
