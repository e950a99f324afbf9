//! Direct reads of the API server: the baselines, and the signs that it is time to measure.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::{future::try_join_all, io};
use http::Request;
use kube::{
    Client,
    api::{DynamicObject, ObjectList},
};

use crate::wait::{self, Patience};

pub const DEPLOYMENTS: &str = "/apis/apps/v1/deployments";
pub const ALL_FOUR_KINDS: [&str; 4] = [DEPLOYMENTS, "/api/v1/services", "/api/v1/configmaps", "/api/v1/secrets"];
pub const WITH_PODS: [&str; 5] = [DEPLOYMENTS, "/api/v1/services", "/api/v1/configmaps", "/api/v1/secrets", PODS];
pub const PODS: &str = "/api/v1/pods";

/// Leases are renewed even in a cluster where nothing happens.
const BACKGROUND_WRITES: u64 = 8;
const QUIET_SPELL: Duration = Duration::from_millis(1500);

/// Lists the collections at once, uncompressed and unparsed. Returns the number of bytes.
pub async fn raw_list(client: &Client, collections: &[&str]) -> Result<u64> {
    let downloads = collections.iter().map(|path| async move {
        let body = client.request_stream(Request::get(*path).body(Vec::new())?).await?;
        anyhow::Ok(io::copy_buf(body, &mut io::sink()).await?)
    });
    Ok(try_join_all(downloads).await?.iter().sum())
}

/// Returns once the API server has run Go's garbage collector.
pub async fn collect_garbage(client: &Client) -> Result<()> {
    raw_list(client, &["/debug/pprof/heap?gc=1"]).await.map(drop)
}

pub async fn until_count(client: &Client, collection: &str, expected: usize) -> Result<()> {
    wait::until(&format!("{expected} objects in {collection}"), Patience::BULK, || async {
        let page = first_page(client, collection).await?;
        let count = page.items.len() + usize::try_from(page.metadata.remaining_item_count.unwrap_or(0))?;
        ensure!(count == expected, "there are {count}");
        Ok(())
    })
    .await
}

pub async fn until_quiet(client: &Client) -> Result<()> {
    wait::until("the cluster to be quiet", Patience::BULK, || async {
        let before = revision(client).await?;
        tokio::time::sleep(QUIET_SPELL).await;
        let writes = revision(client).await?.saturating_sub(before);
        ensure!(writes <= BACKGROUND_WRITES, "{writes} writes in {QUIET_SPELL:?}");
        Ok(())
    })
    .await
}

/// How many writes the API server has been asked for since it started, by anyone, but for those to Leases.
pub async fn writes(client: &Client) -> Result<f64> {
    let metrics = client.request_text(Request::get("/metrics").body(Vec::new())?).await?;
    let is_write = |line: &&str| {
        line.starts_with("apiserver_request_total{")
            && ["POST", "PUT", "PATCH", "APPLY", "DELETE"].iter().any(|verb| line.contains(&format!("verb=\"{verb}")))
            && !line.contains("resource=\"leases\"")
    };
    let counts = metrics.lines().filter(is_write).filter_map(|line| line.rsplit(' ').next());
    Ok(counts.map(str::parse::<f64>).sum::<Result<_, _>>()?)
}

/// A list's resourceVersion is etcd's revision, which counts the writes to every kind.
async fn revision(client: &Client) -> Result<u64> {
    Ok(first_page(client, "/api/v1/namespaces").await?.metadata.resource_version.unwrap_or_default().parse()?)
}

async fn first_page(client: &Client, collection: &str) -> Result<ObjectList<DynamicObject>> {
    Ok(client.request(Request::get(format!("{collection}?limit=1")).body(Vec::new())?).await?)
}
