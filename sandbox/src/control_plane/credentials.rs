//! Keys, tokens and kubeconfigs, made afresh for each sandbox.

use std::fs;

use anyhow::Result;
use rand::distr::{Alphanumeric, SampleString};
use rcgen::KeyPair;
use serde_json::json;

use crate::{Cluster, kubelet::NODES};

pub const SERVING_CERTIFICATE: &str = "serving.crt";
pub const SERVING_KEY: &str = "serving.key";
pub const SIGNING_KEY: &str = "service-accounts.key";
pub const VERIFYING_KEY: &str = "service-accounts.pub";
pub const TOKENS: &str = "tokens.csv";

pub const CONTROLLER_MANAGER: &str = "controller-manager";
pub const SCHEDULER: &str = "scheduler";

struct Identity {
    /// Names the kubeconfig.
    alias: &'static str,
    username: String,
    group: &'static str,
}

pub fn write(cluster: &Cluster, api_port: u16) -> Result<()> {
    let folder = cluster.folder();
    let serving = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    fs::write(folder.join(SERVING_CERTIFICATE), serving.cert.pem())?;
    fs::write(folder.join(SERVING_KEY), serving.signing_key.serialize_pem())?;

    let service_accounts = KeyPair::generate()?;
    fs::write(folder.join(SIGNING_KEY), service_accounts.serialize_pem())?;
    fs::write(folder.join(VERIFYING_KEY), service_accounts.public_key_pem())?;

    let mut tokens = String::new();
    for Identity { alias, username, group } in identities() {
        let token = Alphanumeric.sample_string(&mut rand::rng(), 32);
        tokens += &format!("{token},{username},{alias},{group}\n");
        fs::write(cluster.kubeconfig(alias), kubeconfig(cluster, api_port, &token))?;
    }
    Ok(fs::write(folder.join(TOKENS), tokens)?)
}

fn identities() -> impl Iterator<Item = Identity> {
    let users = [
        ("admin", "admin", "system:masters"),
        ("alice", "alice@example.com", "developers"),
        ("bob", "bob@example.com", "developers"),
        (CONTROLLER_MANAGER, "system:kube-controller-manager", "system:authenticated"),
        (SCHEDULER, "system:kube-scheduler", "system:authenticated"),
    ]
    .map(|(alias, username, group)| Identity { alias, username: username.to_owned(), group });
    let nodes =
        NODES.map(|node| Identity { alias: node, username: format!("system:node:{node}"), group: "system:nodes" });
    users.into_iter().chain(nodes)
}

fn kubeconfig(cluster: &Cluster, api_port: u16, token: &str) -> String {
    let server = json!({
        "server": format!("https://127.0.0.1:{api_port}"),
        "certificate-authority": cluster.folder().join(SERVING_CERTIFICATE).to_string_lossy(),
    });
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{ "name": "sandbox", "cluster": server }],
        "users": [{ "name": "sandbox", "user": { "token": token } }],
        "contexts": [{ "name": "sandbox", "context": { "cluster": "sandbox", "user": "sandbox" } }],
        "current-context": "sandbox",
    });
    format!("{kubeconfig:#}\n")
}
