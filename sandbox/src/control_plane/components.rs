//! The command line of each program. Relative paths are inside the sandbox's folder.

use std::process::Command;

use anyhow::Result;

use super::credentials::{
    CONTROLLER_MANAGER, SCHEDULER, SERVING_CERTIFICATE, SERVING_KEY, SIGNING_KEY, TOKENS, VERIFYING_KEY,
};
use crate::{Cluster, port};

pub struct Ports {
    pub etcd_client: u16,
    pub etcd_peer: u16,
    pub api_server: u16,
}

impl Ports {
    pub fn free() -> Result<Self> {
        Ok(Self { etcd_client: port::free()?, etcd_peer: port::free()?, api_server: port::free()? })
    }
}

pub fn etcd(ports: &Ports) -> Command {
    let client = format!("http://127.0.0.1:{}", ports.etcd_client);
    let peer = format!("http://127.0.0.1:{}", ports.etcd_peer);
    let mut command = Command::new("etcd");
    command
        .args(["--data-dir=etcd", "--unsafe-no-fsync", "--quota-backend-bytes=8589934592"])
        .args(["--logger=zap", "--log-level=warn"])
        .args(["--listen-client-urls", &client, "--advertise-client-urls", &client])
        .args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer])
        .arg(format!("--initial-cluster=default={peer}"));
    command
}

pub fn api_server(ports: &Ports) -> Command {
    let mut command = Command::new("kube-apiserver");
    command
        .arg(format!("--etcd-servers=http://127.0.0.1:{}", ports.etcd_client))
        .arg(format!("--secure-port={}", ports.api_server))
        // Endpoints may not hold a loopback address, so the `kubernetes` Service goes without.
        .args(["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"])
        .args(["--tls-cert-file", SERVING_CERTIFICATE, "--tls-private-key-file", SERVING_KEY])
        .args(["--token-auth-file", TOKENS, "--authorization-mode=Node,RBAC"])
        .args(["--service-account-signing-key-file", SIGNING_KEY, "--service-account-key-file", VERIFYING_KEY])
        .arg("--service-account-issuer=https://kubernetes.default.svc")
        .args(["--enable-admission-plugins=NodeRestriction", "--allow-privileged"])
        .arg("--service-cluster-ip-range=10.96.0.0/16");
    command
}

pub fn controller_manager(cluster: &Cluster) -> Command {
    let mut command = api_client("kube-controller-manager", cluster, CONTROLLER_MANAGER);
    command
        .args(["--use-service-account-credentials", "--root-ca-file", SERVING_CERTIFICATE])
        .args(["--service-account-private-key-file", SIGNING_KEY])
        // The default is a system folder, which it would try to create.
        .arg("--flex-volume-plugin-dir=volume-plugins");
    command
}

pub fn scheduler(cluster: &Cluster) -> Command {
    api_client("kube-scheduler", cluster, SCHEDULER)
}

fn api_client(program: &str, cluster: &Cluster, user: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=2000"])
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig(user));
    command
}
