//! Force sync: checks the watches against a fresh read, restarts them if they lag, and records what differs at once.

use std::{collections::HashSet, sync::Arc};

use holdfast_model::{
    access::{Action, Caller},
    discovery::{Kind, ObjectRef},
    resources::{ForceSync, ForceSyncPhase},
};
use jiff::Timestamp;
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, ListParams},
};
use strum::VariantArray;

use super::{
    RETRY,
    recorder::{self, Urgency},
};
use crate::{
    Error, Holdfast, Result,
    cluster::answer,
    discovery::{Expectation, NOT_A_HELM_RELEASE},
    now,
};

const CONCURRENT_SYNCS: usize = 2;

impl Holdfast {
    /// Asking again while one is queued or running changes nothing.
    pub async fn force_sync(&self, caller: &Caller, id: &str) -> Result<()> {
        self.require_on_application(caller, Action::SyncApplications, id)?;
        self.ensure_exported(id).await?;
        let queued =
            ForceSync { phase: ForceSyncPhase::Queued, requested_at: Some(now()), completed_at: None, error: None };
        let write = self.exporter.applications.update(id, |resource| {
            if !resource.spec.last_force_sync.as_ref().is_some_and(is_unfinished) {
                resource.spec.last_force_sync = Some(queued.clone());
            }
            Ok(())
        });
        write.await?;
        self.audit(caller, Action::SyncApplications, format!("application {id}"), &(), &queued).await;
        Ok(())
    }
}

fn is_unfinished(sync: &ForceSync) -> bool {
    matches!(sync.phase, ForceSyncPhase::Queued | ForceSyncPhase::Running)
}

pub async fn run(holdfast: &Holdfast) {
    holdfast.work_through_resources(CONCURRENT_SYNCS, |id| attend(holdfast, id)).await;
}

async fn attend(holdfast: &Holdfast, id: Arc<str>) -> Option<Timestamp> {
    let store = &holdfast.exporter.applications;
    let resource = store.get(&id).filter(|it| it.spec.last_force_sync.as_ref().is_some_and(is_unfinished))?;
    let enter = |phase, error: Option<String>| {
        store.update(&id, move |resource| {
            let asked = resource.spec.last_force_sync.as_ref().and_then(|sync| sync.requested_at);
            let completed_at = (phase != ForceSyncPhase::Running).then(now);
            let requested_at = Some(asked.unwrap_or_else(now));
            resource.spec.last_force_sync = Some(ForceSync { phase, requested_at, completed_at, error: error.clone() });
            Ok(())
        })
    };
    let written = async {
        enter(ForceSyncPhase::Running, None).await?;
        match sync(holdfast, &id, &resource.spec.namespaces).await {
            Ok(()) => enter(ForceSyncPhase::Completed, None).await,
            Err(error) => enter(ForceSyncPhase::Failed, Some(error.to_string())).await,
        }
    };
    written.await.is_err().then(|| now() + RETRY)
}

async fn sync(holdfast: &Holdfast, id: &Arc<str>, namespaces: &[Arc<str>]) -> Result<()> {
    let discovery = &holdfast.discovery;
    if discovery.laggard(&read_afresh(holdfast, id, namespaces).await?).await.is_some() {
        discovery.relist().await;
        if let Some(object) = discovery.laggard(&read_afresh(holdfast, id, namespaces).await?).await {
            return Err(Error::Refused(format!("the watch does not show the latest version of {object}")));
        }
    }
    recorder::pass(holdfast, id, Urgency::Close).await.map(drop)
}

/// Whole namespaces are read, since a member that the watches missed could be anywhere in them.
async fn read_afresh(holdfast: &Holdfast, id: &str, namespaces: &[Arc<str>]) -> Result<Vec<Expectation>> {
    let known = holdfast.discovery.index.read().catalog().get(id).cloned();
    let mut found: Vec<Expectation> = Vec::new();
    for namespace in namespaces {
        for &kind in Kind::VARIANTS.iter().filter(|kind| holdfast.discovery.may_exist(**kind)) {
            let api = Api::<DynamicObject>::namespaced_with(holdfast.client.clone(), namespace, &kind.api_resource());
            let selector = (kind == Kind::Secret).then(|| NOT_A_HELM_RELEASE.to_owned());
            for object in
                answer(api.list_metadata(&ListParams { field_selector: selector, ..ListParams::default() })).await?
            {
                let version = object.resource_version().and_then(|version| version.parse().ok());
                found.push((ObjectRef::new(kind, namespace.clone(), object.name_any()), version));
            }
        }
    }
    found.retain(|(object, _)| !object.is_furniture());
    let members = known.iter().flat_map(|application| &application.resources);
    let present: HashSet<&ObjectRef> = found.iter().map(|(object, _)| object).collect();
    let gone: Vec<_> = members.filter(|member| !present.contains(member)).cloned().collect();
    Ok(found.into_iter().chain(gone.into_iter().map(|member| (member, None))).collect())
}
