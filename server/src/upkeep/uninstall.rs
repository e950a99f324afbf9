use std::collections::BTreeSet;

use holdfast_model::{
    enforcement::{Address, DeployedKind},
    names::INSTANCE_LABEL,
};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, ListParams},
};
use strum::VariantArray;

use super::{Installation, Result};
use crate::{cluster::if_found, plans::Deployer};

impl Installation {
    /// Removes every policy and webhook of this Holdfast, telling of each. Resources and data stay.
    /// Returns the namespaces of other Holdfasts that have some.
    pub async fn uninstall(&self, mut removed: impl FnMut(&Address)) -> Result<BTreeSet<String>> {
        self.require_stopped().await?;
        let deployer = Deployer::new(self.client.clone(), &self.namespace);
        let (labelled, mut others) = (ListParams::default().labels(INSTANCE_LABEL), BTreeSet::new());
        for &kind in DeployedKind::VARIANTS.iter().rev() {
            let api = Api::<DynamicObject>::all_with(self.client.clone(), &kind.api_resource());
            let Some(objects) = if_found(api.list_metadata(&labelled)).await? else { continue };
            for object in objects {
                let instance = object.labels().get(INSTANCE_LABEL).cloned().unwrap_or_default();
                if instance != self.namespace {
                    others.insert(instance);
                    continue;
                }
                let address = Address { kind, namespace: object.namespace(), name: object.name_any() };
                deployer.remove(&address).await?;
                removed(&address);
            }
        }
        Ok(others)
    }
}
