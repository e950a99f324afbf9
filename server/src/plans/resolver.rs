//! Asks the API server about the kinds and owners that a plan names.

use std::collections::{BTreeSet, HashMap};

use holdfast_model::{
    FieldError,
    discovery::{Owner, api_resource},
    enforcement::{ApiKind, ResolvedOwner},
    plans::Ownership,
    resources::ExtraKind,
};
use kube::{Api, Client, api::DynamicObject, core::GroupVersion};
use parking_lot::Mutex;

use crate::{
    Result,
    cluster::{answer, if_found},
};

const MAX_OWNER_DEPTH: usize = 5;
const MAX_REMEMBERED_OWNERS: usize = 10_000;

pub struct Resolver {
    client: Client,
    kinds: Mutex<HashMap<ExtraKind, ApiKind>>,
    /// By UID, each owner's own owners.
    owners: Mutex<HashMap<String, Vec<Owner>>>,
}

impl Resolver {
    pub fn new(client: Client) -> Self {
        Self { client, kinds: Mutex::default(), owners: Mutex::default() }
    }

    /// Nothing for a kind that the cluster does not serve.
    pub async fn kind(&self, wanted: &ExtraKind) -> Result<Option<ApiKind>> {
        if let Some(known) = self.kinds.lock().get(wanted) {
            return Ok(Some(known.clone()));
        }
        let api_version = wanted.api_version.trim();
        let is_plain = api_version.split('/').all(holdfast_model::names::is_id);
        let Some(GroupVersion { group, version }) = api_version.parse().ok().filter(|_| is_plain) else {
            return Ok(None);
        };
        let listed = if group.is_empty() {
            if_found(self.client.list_core_api_resources(api_version)).await?
        } else {
            if_found(self.client.list_api_group_resources(api_version)).await?
        };
        let Some(resources) = listed.map(|listed| listed.resources) else { return Ok(None) };
        let found = resources
            .iter()
            .find(|resource| resource.kind.eq_ignore_ascii_case(wanted.kind.trim()) && !resource.name.contains('/'));
        let kind = found.map(|found| ApiKind {
            scalable: resources.iter().any(|resource| resource.name == format!("{}/scale", found.name)),
            kind: found.kind.clone(),
            plural: found.name.clone(),
            namespaced: found.namespaced,
            group,
            version,
        });
        self.kinds.lock().extend(kind.clone().map(|kind| (wanted.clone(), kind)));
        Ok(kind)
    }

    pub async fn check_extra_kinds(&self, extra_kinds: &[ExtraKind]) -> Result<()> {
        for extra in extra_kinds {
            let problem = match self.kind(extra).await? {
                None => "is not a kind that this cluster serves",
                Some(kind) if !kind.namespaced => "is cluster-scoped, and a plan covers namespaced objects",
                Some(_) => continue,
            };
            return Err(
                FieldError::new("extraKinds", format!("{} in {} {problem}", extra.kind, extra.api_version)).into()
            );
        }
        Ok(())
    }

    /// The owners and their owners in turn. One that cannot be looked up ends its chain, and stops no plan.
    pub async fn owners(&self, direct: BTreeSet<Ownership>) -> Vec<ResolvedOwner> {
        let mut resolved = BTreeSet::new();
        let mut level = direct;
        for _ in 0..MAX_OWNER_DEPTH {
            for Ownership { owned, namespace, owner } in std::mem::take(&mut level) {
                let Ok(Some(kind)) =
                    self.kind(&ExtraKind { api_version: owner.api_version.clone(), kind: owner.kind.clone() }).await
                else {
                    continue;
                };
                let above = self.owners_of(&owner, &kind, &namespace).await;
                level.extend(above.into_iter().map(|owner| Ownership { owned, namespace: namespace.clone(), owner }));
                resolved.insert(ResolvedOwner { owned, kind, uid: owner.uid });
            }
        }
        resolved.into_iter().collect()
    }

    async fn owners_of(&self, owner: &Owner, kind: &ApiKind, namespace: &str) -> Vec<Owner> {
        if let Some(known) = self.owners.lock().get(&owner.uid) {
            return known.clone();
        }
        let resource = api_resource(&kind.group, &kind.version, &kind.kind, &kind.plural);
        let api: Api<DynamicObject> = if kind.namespaced {
            Api::namespaced_with(self.client.clone(), namespace, &resource)
        } else {
            Api::all_with(self.client.clone(), &resource)
        };
        let references = match answer(api.get_metadata(&owner.name)).await {
            Ok(object) => object.metadata.owner_references.unwrap_or_default(),
            Err(error) if matches!(error.api_code(), Some(403 | 404)) => Vec::new(),
            Err(_) => return Vec::new(),
        };
        let above: Vec<Owner> = references.into_iter().map(Owner::from).collect();
        let mut remembered = self.owners.lock();
        if remembered.len() >= MAX_REMEMBERED_OWNERS {
            remembered.clear();
        }
        remembered.insert(owner.uid.clone(), above.clone());
        above
    }
}
