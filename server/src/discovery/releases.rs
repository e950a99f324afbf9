//! Checks applications that span namespaces against their release's own record.
//!
//! Anyone can write a release's annotations on a workload. Only the record, which lives in the release's
//! namespace, shows whether the release really reaches theirs.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
    time::Duration,
};

use holdfast_model::discovery::{Claim, Index, Overrides, ReleaseTool, Signal, api_resource};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client, ResourceExt,
    api::{DynamicObject, ListParams},
};
use serde_json::Value;

use crate::{
    Holdfast, Result,
    cluster::{HelmRecord, answer, if_found},
};

/// A release can grow into a namespace that it was refused.
const RECHECK: Duration = Duration::from_secs(30);

/// A release, and a namespace other than its own that claims to be part of it.
type Reach = (Claim, Arc<str>);

pub async fn verify(holdfast: Holdfast) {
    let discovery = &holdfast.discovery;
    let changes = discovery.changes.subscribe();
    let mut confirmed = HashSet::<Reach>::new();
    let mut undecided = HashSet::<Reach>::new();
    loop {
        let mut disowned = discovery.index.read().overrides().disowned.clone();
        let mut due: HashSet<Reach> = match tokio::time::timeout(RECHECK, changes.take()).await {
            Ok(ids) => ids
                .iter()
                .flat_map(|id| reaches(&discovery.index.read(), id))
                .filter(|reach| !confirmed.contains(reach))
                .collect(),
            Err(_) => disowned.iter().cloned().chain(undecided.drain()).collect(),
        };
        due.retain(|reach| !undecided.contains(reach));
        for reach in &due {
            let (claim, namespace) = reach;
            let is_real = match recorded_namespaces(&holdfast.client, claim).await {
                Ok(Some(namespaces)) => namespaces.contains(&**namespace),
                Ok(None) => only_this_release(&discovery.index.read(), claim),
                Err(error) => {
                    tracing::warn!(release = %claim.application_id(), %error, "could not read the release's record");
                    undecided.insert(reach.clone());
                    continue;
                }
            };
            if is_real {
                disowned.remove(reach);
                confirmed.insert(reach.clone());
            } else {
                disowned.insert(reach.clone());
            }
        }
        if !due.is_empty() {
            discovery.edit(|index| index.set_overrides(Overrides { disowned, ..index.overrides().clone() }));
        }
    }
}

fn workload_claims<'a>(index: &'a Index, id: &str) -> impl Iterator<Item = (&'a Claim, &'a Arc<str>)> + use<'a> {
    let members = index.catalog().get(id).into_iter().flat_map(|application| &application.resources);
    let workloads = members.take_while(|member| member.kind.is_workload());
    workloads.filter_map(|workload| Some((index.object(workload)?.claim.as_ref()?, &workload.namespace)))
}

fn reaches(index: &Index, id: &str) -> Vec<Reach> {
    if index.catalog().get(id).is_none_or(|application| application.namespaces.len() < 2) {
        return Vec::new();
    }
    let foreign = workload_claims(index, id).filter(|(claim, namespace)| claim.home != **namespace);
    foreign.map(|(claim, namespace)| (claim.clone(), namespace.clone())).collect()
}

/// Without a record, as under an Argo CD in another cluster, the claims stand, but only among themselves.
fn only_this_release(index: &Index, claim: &Claim) -> bool {
    workload_claims(index, &claim.application_id()).all(|(other, _)| other == claim)
}

/// Nothing when the cluster holds no record of the release.
async fn recorded_namespaces(client: &Client, claim: &Claim) -> Result<Option<BTreeSet<String>>> {
    let get = async |group, version, kind, plural| {
        let api = Api::<DynamicObject>::namespaced_with(
            client.clone(),
            &claim.home,
            &api_resource(group, version, kind, plural),
        );
        if_found(api.get(&claim.name)).await.map(|record| record.map(|record| record.data))
    };
    let text = |value: &Value| value.as_str().map(String::from);
    match claim.signal {
        Signal::Release(ReleaseTool::ArgoCd) => {
            Ok(get("argoproj.io", "v1alpha1", "Application", "applications").await?.map(|record| {
                let resources = record["status"]["resources"].as_array().into_iter().flatten();
                resources
                    .chain([&record["spec"]["destination"]])
                    .filter_map(|place| text(&place["namespace"]))
                    .collect()
            }))
        }
        Signal::Release(ReleaseTool::Flux) => {
            let Some(record) = get("helm.toolkit.fluxcd.io", "v2", "HelmRelease", "helmreleases").await? else {
                return Ok(None);
            };
            let storage = text(&record["status"]["storageNamespace"]).unwrap_or_else(|| claim.home.to_string());
            let name = text(&record["status"]["history"][0]["name"]).unwrap_or_else(|| claim.name.to_string());
            let installed = helm_namespaces(client, &storage, &name).await?.into_iter().flatten();
            Ok(Some(installed.chain(text(&record["spec"]["targetNamespace"])).collect()))
        }
        _ => helm_namespaces(client, &claim.home, &claim.name).await,
    }
}

async fn helm_namespaces(client: &Client, namespace: &str, release: &str) -> Result<Option<BTreeSet<String>>> {
    let api = Api::<Secret>::namespaced(client.clone(), namespace);
    let revisions = answer(api.list_metadata(&ListParams::default().labels("owner=helm"))).await?;
    let revisions =
        revisions.iter().filter(|revision| revision.labels().get("name").is_some_and(|name| name == release));
    let Some(latest) =
        revisions.max_by_key(|revision| revision.labels().get("version").and_then(|number| number.parse::<u64>().ok()))
    else {
        return Ok(None);
    };
    let manifest = HelmRecord::read(&answer(api.get(&latest.name_any())).await?).unwrap_or_default().manifest;
    // Charts indent `metadata.namespace` by two or four. Any other namespace at that depth is the release owner's word too.
    let named =
        manifest.lines().filter_map(|line| line.strip_prefix("  namespace:").or(line.strip_prefix("    namespace:")));
    Ok(Some(named.map(|name| name.trim().trim_matches(['"', '\'']).to_owned()).collect()))
}
