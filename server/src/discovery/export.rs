//! Mirrors the index, and the newest history, into ApplicationAsResource objects.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream};
use holdfast_model::{
    discovery::Kind,
    names::fingerprint,
    resources::{
        ApplicationAsResource, ApplicationSpec, ChangeLogEntry, Condition, Health, HealthStatus, MemberResource,
        SnapshotEntry,
    },
};
use kube::ResourceExt;
use strum::VariantArray;

use crate::{Error, Holdfast, Result, cluster::WatchState, history::Summary, now};

const CONCURRENT_WRITES: usize = 4;
/// Keeps the resource well within etcd's 1.5 MB.
const MAX_LISTED_MEMBERS: usize = 2500;
/// A rollout changes health many times a second; its resource need not follow each step.
const PAUSE: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);

pub async fn run(holdfast: Holdfast) {
    let store = &holdfast.exporter.applications;
    let (found, stored) = (holdfast.discovery.changes.subscribe(), store.changes());
    let recorded = holdfast.history.changes.subscribe();
    // Pages do not need these resources, so reading them waits until the application list is there.
    holdfast.discovery.ready().await;
    let (watch, mut state) = store.watch(&holdfast.watcher);
    holdfast.spawn(watch);
    WatchState::outcome(&mut state).await;
    let _ = holdfast.history.resources_read.set(());
    drop(state.wait_for(|state| *state == WatchState::Current).await);
    holdfast.leading.wait().await;
    let mut is_catching_up = true;
    loop {
        let ids = tokio::select! {
            () = holdfast.history.until_caught_up(), if is_catching_up => {
                is_catching_up = false;
                let names = store.list().into_iter().map(|resource| resource.name_any().into());
                names.chain(holdfast.discovery.index.read().catalog().ids().cloned()).collect()
            }
            ids = found.take() => ids,
            ids = recorded.take() => ids,
            names = stored.take() => names.into_iter().map(Arc::from).collect(),
        };
        let writes = stream::iter(ids).map(|id| async { (export(&holdfast, &id).await.err(), id) });
        let outcomes: Vec<_> = writes.buffer_unordered(CONCURRENT_WRITES).collect().await;
        let (errors, failed): (Vec<_>, Vec<_>) =
            outcomes.into_iter().filter_map(|(error, id)| Some((error?, id))).unzip();
        holdfast.notices.track("Writing ApplicationAsResource", errors.first().map_or(Ok(()), Err));
        tokio::time::sleep(if failed.is_empty() { PAUSE } else { RETRY }).await;
        found.extend(failed);
    }
}

impl Holdfast {
    /// Requests are written into the resource, which can lag behind what pages already show.
    pub(crate) async fn ensure_exported(&self, id: &str) -> Result<()> {
        let store = &self.exporter.applications;
        if store.get(id).is_none() && self.is_ready() {
            export(self, id).await?;
        }
        match store.get(id) {
            None if self.history.is_catching_up() => Err(Error::NotReady),
            None => Err(Error::not_found("application", id)),
            Some(_) => Ok(()),
        }
    }
}

async fn export(holdfast: &Holdfast, id: &str) -> Result<()> {
    let (history, store) = (&holdfast.history, &holdfast.exporter.applications);
    let summary = history.summary(id);
    // Waiting for its first cycle saves a write, and keeps a deleted application from being taken for a stale one.
    if summary.is_none() && history.is_catching_up() {
        return Ok(());
    }
    let found = match describe(holdfast, id) {
        Some(found) => found,
        // An application whose workloads merely cannot be read is not gone.
        None if !Kind::VARIANTS.iter().filter(|it| it.is_workload()).all(|it| holdfast.discovery.sees(*it)) => {
            return Ok(());
        }
        None => match summary.as_deref().filter(|summary| summary.has_snapshots && !summary.is_excluded(holdfast)) {
            Some(summary) => describe_deleted(summary),
            None if store.get(id).is_some() && history.keys().is_ok() => return store.delete(id).await,
            None => return Ok(()),
        },
    };
    let lists = outdated_lists(holdfast, id, summary.as_deref()).await;
    let described = store.upsert(ApplicationAsResource::new(id, ApplicationSpec::default()), |resource| {
        let spec = &mut resource.spec;
        spec.name.clone_from(&found.name);
        spec.namespaces.clone_from(&found.namespaces);
        spec.resources.clone_from(&found.resources);
        spec.health.clone_from(&found.health);
        if let Some(lists) = &lists {
            (spec.change_log, spec.snapshots) = lists.clone();
        }
        Ok(())
    });
    described.await?;
    let health = &found.health;
    let healthy = health.status == HealthStatus::Healthy;
    let ready =
        Condition::ready(healthy, &format!("{:?}", health.status), health.reason.as_deref().unwrap_or_default(), now());
    let judged = store.update_status(id, |resource| {
        ready.clone().set_in(&mut resource.status.get_or_insert_default().conditions);
        Ok(())
    });
    judged.await.map(drop)
}

fn describe(holdfast: &Holdfast, id: &str) -> Option<ApplicationSpec> {
    let index = holdfast.discovery.index.read();
    let application = index.catalog().get(id)?;
    let member = |object: &_| MemberResource {
        shared: index.applications_of(object).nth(1).is_some(),
        object: Clone::clone(object),
    };
    Some(ApplicationSpec {
        name: application.name.to_string(),
        namespaces: application.namespaces.clone(),
        resources: application.resources.iter().take(MAX_LISTED_MEMBERS).map(member).collect(),
        health: application.health.clone(),
        ..ApplicationSpec::default()
    })
}

/// The resource stays while there is a snapshot, since that is where a rollback is asked for.
fn describe_deleted(summary: &Summary) -> ApplicationSpec {
    let health = Health { reason: Some("deleted; a rollback restores it".to_owned()), ..Health::default() };
    let (name, namespaces) = (summary.name.to_string(), summary.namespaces.clone());
    ApplicationSpec { name, namespaces, health, ..ApplicationSpec::default() }
}

/// The chronicle is read only when the resource lags behind it. One that is unreadable leaves the lists as they are.
async fn outdated_lists(
    holdfast: &Holdfast,
    id: &str,
    summary: Option<&Summary>,
) -> Option<(Vec<ChangeLogEntry>, Vec<SnapshotEntry>)> {
    let resource = holdfast.exporter.applications.get(id);
    let listed = resource.map(|resource| fingerprint(&(&resource.spec.change_log, &resource.spec.snapshots)));
    summary.filter(|summary| listed.as_ref() != Some(&summary.listed))?;
    let chronicle = holdfast.history.chronicle(id).await.ok()?;
    Some((chronicle.change_log(), chronicle.snapshot_list()))
}
