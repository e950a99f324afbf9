//! What has happened in the shop before the visitor arrives. Each step is a real command, run as a real user.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Terminal;
use crate::{
    Cluster,
    wait::{self, Patience},
};

const PRODUCTION: &str = "shop-production";
const STAGING: &str = "shop-staging";

/// A user, a namespace, and kubectl's arguments, split at spaces.
type Deed = (&'static str, &'static str, &'static str);

const ROUTINE: [Deed; 5] = [
    ("bob", STAGING, "create secret generic model-store --from-literal=ACCESS_KEY=demo-only"),
    ("alice", PRODUCTION, "set image deployment/catalog catalog=registry.example.com/shop/catalog:1.49.0"),
    ("bob", PRODUCTION, r#"patch configmap cart --patch={"data":{"MAX_ITEMS":"250"}}"#),
    ("alice", PRODUCTION, "scale deployment checkout --replicas=4"),
    ("bob", STAGING, "set resources deployment/catalog --limits=memory=512Mi"),
];
const FREEZE: [&str; 6] = [
    "freeze",
    "payments.shop-production",
    "--for=3d",
    "--name=Card provider audit",
    "--reason=Payments stays as it is while the card provider audits it.",
    "--exempt=alice@example.com",
];
const REFUSED: [Deed; 3] = [
    ("bob", PRODUCTION, "set image deployment/payments payments=registry.example.com/shop/payments:5.1.0"),
    ("bob", PRODUCTION, "scale deployment payments --replicas=4"),
    ("bob", PRODUCTION, "delete networkpolicy payments"),
];
const IS_EXEMPT: Deed = ("alice", PRODUCTION, "scale deployment payments --replicas=3 --dry-run=server");
const EXEMPTED: Deed = ("alice", PRODUCTION, r#"patch configmap payments --patch={"data":{"TIMEOUT_SECONDS":"12"}}"#);
/// The sandbox's pods run out of memory when their tag says so.
const BAD_RELEASE: Deed = (
    "bob",
    PRODUCTION,
    "set image deployment/recommendations recommendations=registry.example.com/shop/recommendations:0.15.0-oom",
);

pub async fn play(cluster: &Cluster, terminal: &Terminal) -> Result<()> {
    let attempt = async |(user, namespace, line): Deed| {
        cluster.kubectl(user, &Vec::from_iter(["-n", namespace].into_iter().chain(line.split(' '))), None).await
    };
    let perform = async |deed: Deed| {
        let kubectl = attempt(deed).await?;
        ensure!(kubectl.success, "kubectl {} failed: {}", deed.2, kubectl.stderr.trim());
        Ok(())
    };

    // A change that came sooner would be part of the first sighting, and have no earlier state.
    for application in ["catalog", "cart", "checkout", "payments", "recommendations"] {
        until_recorded(terminal, application, PRODUCTION, "topology").await?;
    }
    until_recorded(terminal, "catalog", STAGING, "topology").await?;
    until_recorded(terminal, "recommendations", STAGING, "incident").await?;
    wait::until("the shop to be healthy", Patience::NORMAL, || async {
        let found = terminal.holdfast(&["apps", "-n", PRODUCTION]).await?;
        ensure!(items(&found).all(|application| application["health"]["status"] == "healthy"), "it is {found}");
        Ok(())
    })
    .await?;

    for deed in ROUTINE {
        perform(deed).await?;
    }
    terminal.holdfast(&FREEZE).await?;
    for deed in REFUSED {
        ensure!(!attempt(deed).await?.success, "the freeze let kubectl {} through", deed.2);
    }
    // The API server takes a moment to load an exemption, and a dry run is not recorded.
    wait::until("the exemption", Patience::NORMAL, || perform(IS_EXEMPT)).await?;
    perform(EXEMPTED).await?;
    perform(BAD_RELEASE).await?;
    until_recorded(terminal, "recommendations", PRODUCTION, "incident").await
}

/// Waits for a closed cycle of this class.
async fn until_recorded(terminal: &Terminal, application: &str, namespace: &str, class: &str) -> Result<()> {
    wait::until(&format!("the history of {application} in {namespace}"), Patience::NORMAL, || async {
        let found = terminal.holdfast(&["history", application, "-n", namespace, "--class", class]).await?;
        ensure!(items(&found).any(|cycle| cycle["open"] != true), "it has no {class} yet");
        Ok(())
    })
    .await
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list["items"].as_array().into_iter().flatten()
}
