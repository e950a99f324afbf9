//! The controller that acts on the entries in `rollbacks[]`, whoever added them.

mod commands;
mod exemptions;
mod objects;
mod rehearsal;
mod run;
mod stranded;

use std::sync::Arc;

use holdfast_model::resources::{HealthStatus, RollbackEntry, RollbackStatus};
use jiff::{SignedDuration, Timestamp};

use crate::{Holdfast, Result, Topic, live::Subject, now};

const CONCURRENT_ROLLBACKS: usize = 8;
const RETRY: SignedDuration = SignedDuration::from_secs(2);
/// How long an application has to become healthy after a rollback.
const HEALTH_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
const HEALTH_CHECK: SignedDuration = SignedDuration::from_millis(500);

#[derive(Default)]
pub struct Rollbacks {
    /// An override exempts Holdfast's own identity, so no other rollback may run while it lasts.
    passage: tokio::sync::RwLock<()>,
}

pub async fn run(holdfast: Holdfast) {
    let holdfast = &holdfast;
    let work = |id: Arc<str>| async move {
        let outcome = attend(holdfast, &id).await;
        holdfast.notices.track(&format!("Rollback of {id}"), outcome).unwrap_or(Some(now() + RETRY))
    };
    tokio::join!(holdfast.work_through_resources(CONCURRENT_ROLLBACKS, work), announce_progress(holdfast));
}

/// Pages read rollbacks and force syncs from the resources.
async fn announce_progress(holdfast: &Holdfast) {
    let store = &holdfast.exporter.applications;
    let written = store.changes();
    loop {
        let resources = written.take().await.into_iter().filter_map(|name| store.get(&name));
        for resource in resources.filter(|it| !it.spec.rollbacks.is_empty() || it.spec.last_force_sync.is_some()) {
            holdfast.topics.send_about(Topic::History, [Subject::Application(resource.spec.id.as_str().into())]);
        }
    }
}

/// Returns when to look again if nothing happens before.
async fn attend(holdfast: &Holdfast, id: &Arc<str>) -> Result<Option<Timestamp>> {
    let resource = holdfast.exporter.applications.get(id);
    let entries = resource.as_ref().map_or(&[][..], |resource| &resource.spec.rollbacks);
    if let Some(underway) = holdfast.history.summary(id).and_then(|summary| summary.rollback.clone()) {
        let is_it = |entry: &RollbackEntry| entry.id.as_ref() == Some(&underway);
        // Its entry was aborted or removed while Holdfast was away.
        if !entries.iter().any(|entry| is_it(entry) && entry.status == RollbackStatus::InProgress) {
            run::close_cycle(holdfast, id, false).await?;
        }
    }
    if entries.iter().any(RollbackEntry::is_unfinished) {
        return run::next(holdfast, id).await.map(|()| Some(now()));
    }
    match entries.iter().find(|entry| entry.health == Some(HealthStatus::Progressing)) {
        Some(entry) => report_health(holdfast, id, entry).await,
        None => Ok(None),
    }
}

async fn report_health(holdfast: &Holdfast, id: &str, entry: &RollbackEntry) -> Result<Option<Timestamp>> {
    let health = holdfast.discovery.index.read().catalog().get(id).map(|application| application.health.status);
    let verdict = match health.unwrap_or_default() {
        HealthStatus::Healthy => HealthStatus::Healthy,
        _ if entry.completed_at.is_some_and(|at| now() < at + HEALTH_PATIENCE) => {
            return Ok(Some(now() + HEALTH_CHECK));
        }
        HealthStatus::Progressing => HealthStatus::Degraded,
        other => other,
    };
    let write = holdfast.exporter.applications.update(id, |resource| {
        resource.spec.rollbacks.iter_mut().filter(|own| *own == entry).for_each(|own| own.health = Some(verdict));
        Ok(())
    });
    write.await.map(|_| None)
}
