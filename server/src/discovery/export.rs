//! Mirrors the index into ApplicationAsResource objects.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream};
use holdfast_model::{
    discovery::Kind,
    resources::{ApplicationAsResource, ApplicationSpec, Condition, HealthStatus, MemberResource},
};
use kube::ResourceExt;
use strum::VariantArray;

use crate::{Holdfast, Result, cluster::WatchState, now};

const CONCURRENT_WRITES: usize = 4;
/// Keeps the resource well within etcd's 1.5 MB.
const MAX_LISTED_MEMBERS: usize = 2500;
/// A rollout changes health many times a second; its resource need not follow each step.
const PAUSE: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);

pub async fn run(holdfast: Holdfast) {
    let store = &holdfast.exporter.applications;
    let (found, stored) = (holdfast.discovery.changes.subscribe(), store.changes());
    // Pages do not need these resources, so reading them waits until the application list is there.
    holdfast.discovery.ready().await;
    let (watch, mut state) = store.watch(&holdfast.watcher);
    holdfast.spawn(watch);
    drop(state.wait_for(|state| *state == WatchState::Current).await);
    found.extend(holdfast.discovery.index.read().catalog().ids().cloned());
    loop {
        let ids = tokio::select! {
            ids = found.take() => ids,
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

async fn export(holdfast: &Holdfast, id: &str) -> Result<()> {
    let (discovery, store) = (&holdfast.discovery, &holdfast.exporter.applications);
    let found = {
        let index = discovery.index.read();
        index.catalog().get(id).map(|application| {
            let members = application.resources.iter().take(MAX_LISTED_MEMBERS);
            let member = |object: &_| MemberResource {
                shared: index.applications_of(object).nth(1).is_some(),
                object: Clone::clone(object),
            };
            (application.clone(), members.map(member).collect::<Vec<_>>())
        })
    };
    let Some((application, members)) = found else {
        // An application whose workloads merely cannot be read is not gone.
        let sure = Kind::VARIANTS.iter().filter(|kind| kind.is_workload()).all(|kind| discovery.sees(*kind));
        return match store.get(id).filter(|_| sure) {
            Some(stale) => store.delete(&stale.name_any()).await,
            None => Ok(()),
        };
    };
    let described = store.upsert(ApplicationAsResource::new(id, ApplicationSpec::default()), |resource| {
        resource.spec.name = application.name.to_string();
        resource.spec.namespaces.clone_from(&application.namespaces);
        resource.spec.resources.clone_from(&members);
        resource.spec.health.clone_from(&application.health);
        Ok(())
    });
    described.await?;
    let health = &application.health;
    let healthy = health.status == HealthStatus::Healthy;
    let ready =
        Condition::ready(healthy, &format!("{:?}", health.status), health.reason.as_deref().unwrap_or_default(), now());
    let judged = store.update_status(id, |resource| {
        ready.clone().set_in(&mut resource.status.get_or_insert_default().conditions);
        Ok(())
    });
    judged.await.map(drop)
}
