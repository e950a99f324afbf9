//! The demo shop in `sandbox/shop`: one base, and an overlay for each namespace.

use anyhow::Result;

use crate::Cluster;

/// Fills `shop-production` and `shop-staging`, without waiting for their pods.
pub async fn load(cluster: &Cluster) -> Result<()> {
    let shop = concat!(env!("CARGO_MANIFEST_DIR"), "/shop");
    cluster.administer(&["apply", "--kustomize", shop], None).await.map(drop)
}
