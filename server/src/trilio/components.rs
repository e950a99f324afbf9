//! The objects of a release. A deleted one is made again from Helm's record, which needs no chart and no new revision.

use std::collections::{HashMap, HashSet};

use kube::{
    Api, Client, ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
    core::GroupVersionKind,
    discovery::{ApiCapabilities, ApiResource, Scope, pinned_kind},
};
use serde_json::{Value, json};

use super::{helm::Target, lookout::Place};
use crate::{
    Error, Result,
    cluster::{answer, patch_params},
};

/// Helm puts it on every object of a release.
pub const HELM_LABEL: (&str, &str) = ("app.kubernetes.io/managed-by", "Helm");
const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// Making one of these again would run it again.
const RUN_ONCE: [&str; 2] = ["Job", "Pod"];

type Kinds = HashMap<GroupVersionKind, (ApiResource, ApiCapabilities)>;

fn typed(objects: Vec<Value>) -> impl Iterator<Item = (GroupVersionKind, DynamicObject)> {
    let objects = objects.into_iter().filter_map(|object| serde_json::from_value::<DynamicObject>(object).ok());
    objects.filter_map(|object| Some((object.types.as_ref()?.try_into().ok()?, object)))
}

pub struct Upkeep<'a> {
    pub client: &'a Client,
    pub target: &'a Target,
    /// The label that makes each object a component of the instance's Operator.
    pub operator_label: Option<String>,
}

impl Upkeep<'_> {
    /// Returns where the objects are. One that fails does not hold up the others.
    pub async fn restore(&self, objects: Vec<Value>) -> (HashSet<Place>, Result<()>) {
        let (mut kinds, mut places, mut outcome) = (Kinds::new(), HashSet::new(), Ok(()));
        for (kind, object) in typed(objects).filter(|(kind, _)| !RUN_ONCE.contains(&kind.kind.as_str())) {
            let what = format!("{} {}", kind.kind, object.name_any());
            let restoring = async {
                let place = self.place_of(&mut kinds, kind, &object).await?;
                places.insert(place.clone());
                self.keep(place, object).await
            };
            if let Err(cause) = restoring.await {
                outcome = outcome.and(Err(Error::Refused(format!("{what} cannot be restored: {cause}"))));
            }
        }
        (places, outcome)
    }

    /// Another release that has taken one of the objects over. Helm's uninstall would delete it all the same.
    pub async fn new_owner(&self, objects: Vec<Value>) -> Result<Option<String>> {
        let mut kinds = Kinds::new();
        for (kind, object) in typed(objects) {
            // A kind that is no longer served has no objects.
            let Ok(place) = self.place_of(&mut kinds, kind, &object).await else { continue };
            let Some(live) = answer(self.api(&place).get_metadata_opt(&object.name_any())).await? else { continue };
            let owner = live.annotations().get(RELEASE_NAMESPACE).zip(live.annotations().get(RELEASE_NAME));
            if let Some((namespace, name)) = owner.filter(|it| *it != (&self.target.namespace, &self.target.name)) {
                return Ok(Some(format!("{namespace}/{name}")));
            }
        }
        Ok(None)
    }

    async fn place_of(&self, kinds: &mut Kinds, kind: GroupVersionKind, object: &DynamicObject) -> Result<Place> {
        if !kinds.contains_key(&kind) {
            kinds.insert(kind.clone(), answer(pinned_kind(self.client, &kind)).await?);
        }
        let (resource, capabilities) = &kinds[&kind];
        let own = object.namespace().filter(|namespace| !namespace.is_empty());
        let namespace = own.unwrap_or_else(|| self.target.namespace.clone());
        Ok((resource.clone(), (capabilities.scope == Scope::Namespaced).then_some(namespace)))
    }

    fn api(&self, (resource, namespace): &Place) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    async fn keep(&self, place: Place, mut object: DynamicObject) -> Result<()> {
        let (api, (resource, namespace)) = (self.api(&place), place);
        let name = object.name_any();
        let labels = match answer(api.get_metadata_opt(&name)).await? {
            Some(live) => live.labels().clone(),
            None => {
                object.metadata.namespace = namespace;
                object.labels_mut().insert(HELM_LABEL.0.to_owned(), HELM_LABEL.1.to_owned());
                let marks = [(RELEASE_NAME, &self.target.name), (RELEASE_NAMESPACE, &self.target.namespace)];
                object.annotations_mut().extend(marks.map(|(key, value)| (key.to_owned(), value.clone())));
                // Under Helm's name, so that its next upgrade may change and remove these fields.
                let restored = answer(api.patch(&name, &PatchParams::apply("helm"), &Patch::Apply(&object))).await?;
                tracing::info!(release = self.target.name, kind = resource.kind, name, "restored a deleted component");
                restored.labels().clone()
            }
        };
        if let Some(label) = self.operator_label.as_ref().filter(|label| !labels.contains_key(*label)) {
            let patch = Patch::Merge(json!({ "metadata": { "labels": { label: "" } } }));
            // Such as a freeze's refusal. The release is no worse for it.
            if let Err(error) = answer(api.patch_metadata(&name, &patch_params(), &patch)).await {
                tracing::warn!(kind = resource.kind, name, %error, "could not label a component for its Operator");
            }
        }
        Ok(())
    }
}
