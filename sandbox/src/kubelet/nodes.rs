use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::{
    api::{coordination::v1::Lease, core::v1::Node},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{Patch, PatchParams, PostParams},
};
use serde_json::json;

const HEARTBEAT: Duration = Duration::from_secs(10);

pub async fn register(client: &Client, name: &str) -> Result<()> {
    let room = json!({ "cpu": "4000", "memory": "16Ti", "ephemeral-storage": "100Ti", "pods": "5000" });
    let now = Timestamp::now();
    let node = serde_json::from_value(json!({
        "metadata": { "name": name, "labels": { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" } },
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [{
                "type": "Ready",
                "status": "True",
                "reason": "KubeletReady",
                "lastHeartbeatTime": now,
                "lastTransitionTime": now,
            }],
        },
    }))?;
    Api::<Node>::all(client.clone()).create(&PostParams::default(), &node).await?;
    Ok(renew_lease(client, name).await?)
}

/// Keeps the node controller from declaring the node lost and evicting its pods.
pub async fn heartbeat(client: Client, name: &'static str) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        if let Err(error) = renew_lease(&client, name).await {
            eprintln!("sandbox: {name} missed a heartbeat: {error}");
        }
    }
}

async fn renew_lease(client: &Client, name: &str) -> kube::Result<()> {
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": { "name": name },
        "spec": { "holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": MicroTime(Timestamp::now()) },
    });
    let leases = Api::<Lease>::namespaced(client.clone(), "kube-node-lease");
    leases.patch(name, &PatchParams::apply("kubelet"), &Patch::Apply(lease)).await.map(drop)
}
