//! What Holdfast itself writes to the GlobalConfig.

use std::time::Duration;

use holdfast_model::resources::CONFIG_NAME;
use kube::ResourceExt;

use super::blank;
use crate::{Holdfast, Result, Topic, ai::AI_SECRET, cluster::answer};

/// Clusters are upgraded while Holdfast runs.
const VERSION_CHECK: Duration = Duration::from_secs(300);
const RETRY: Duration = Duration::from_secs(5);

pub async fn record_facts(holdfast: &Holdfast, version: &str) -> Result<()> {
    let write = holdfast.exporter.config.upsert(blank(), |config| {
        version.clone_into(&mut config.spec.cluster.version);
        config.spec.public_url = Some(holdfast.origin());
        Ok(())
    });
    write.await.map(drop)
}

/// Keeps the facts in the GlobalConfig current, and the AI key out of it.
pub async fn keep(holdfast: Holdfast) {
    let changes = holdfast.exporter.config.changes();
    loop {
        let tidied = holdfast.notices.track("GlobalConfig upkeep", tidy(&holdfast).await);
        if tokio::time::timeout(tidied.map_or(RETRY, |()| VERSION_CHECK), changes.take()).await.is_ok() {
            holdfast.topics.send(Topic::System);
        }
    }
}

async fn tidy(holdfast: &Holdfast) -> Result<()> {
    let ai = holdfast.config().spec.ai.clone();
    if let Some(entered) = ai.entered_key() {
        let key = ai.api_key;
        holdfast.secrets.write(AI_SECRET, &entered).await?;
        let emptied = holdfast.exporter.config.update(CONFIG_NAME, |config| {
            if config.spec.ai.api_key == key {
                config.spec.ai.api_key.clear();
                // kubectl keeps a copy of what was applied.
                config.annotations_mut().retain(|_, value| !value.contains(key.trim()));
            }
            Ok(())
        });
        emptied.await?;
    }
    record_facts(holdfast, &answer(holdfast.client.apiserver_version()).await?.git_version).await
}
