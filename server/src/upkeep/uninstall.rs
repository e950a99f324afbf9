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
    pub async fn uninstall(&self, mut removed: impl FnMut(&Address)) -> Result<()> {
        self.require_stopped().await?;
        let deployer = Deployer::new(self.client.clone(), &self.namespace);
        let own = ListParams::default().labels(&format!("{INSTANCE_LABEL}={}", self.namespace));
        for &kind in DeployedKind::VARIANTS.iter().rev() {
            let api = Api::<DynamicObject>::all_with(self.client.clone(), &kind.api_resource());
            let Some(objects) = if_found(api.list_metadata(&own)).await? else { continue };
            for object in objects {
                let address = Address { kind, namespace: object.namespace(), name: object.name_any() };
                deployer.remove(&address).await?;
                removed(&address);
            }
        }
        Ok(())
    }
}
