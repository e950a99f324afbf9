//! An instance's release, as Helm keeps it in Secrets.

use holdfast_model::{
    resources::TrilioVaultManager,
    trilio::{ReleaseHistory, Revision, Stamp, release_name},
};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, ResourceExt,
    api::{ListParams, Patch, PatchParams},
};
use serde_json::json;

use super::helm::Target;
use crate::{
    Error, Holdfast, Result,
    cluster::{HelmRecord, answer},
};

pub struct Release {
    pub target: Target,
    secrets: Api<Secret>,
}

impl Release {
    pub fn of(holdfast: &Holdfast, instance: &TrilioVaultManager) -> Self {
        let namespace = instance.namespace().unwrap_or_default();
        let secrets = Api::namespaced(holdfast.client.clone(), &namespace);
        Self { target: Target { name: release_name(instance), namespace, timeout: holdfast.helm_timeout() }, secrets }
    }

    /// Selects its Secrets.
    pub fn selector(&self) -> String {
        format!("owner=helm,name={}", self.target.name)
    }

    pub async fn history(&self) -> Result<ReleaseHistory> {
        let secrets = answer(self.secrets.list_metadata(&ListParams::default().labels(&self.selector()))).await?;
        Ok(secrets.iter().filter_map(|secret| Revision::from_labels(secret.labels())).collect())
    }

    pub async fn record(&self, revision: i64) -> Result<HelmRecord> {
        let name = self.secret_name(revision);
        let secret = answer(self.secrets.get(&name)).await?;
        let record = tokio::task::spawn_blocking(move || HelmRecord::read(&secret)).await?;
        record.ok_or_else(|| Error::Refused(format!("Helm's Secret {name} cannot be read")))
    }

    /// Notes that the revision is what is wanted now, although it was made for a spec that was worded otherwise.
    pub async fn restamp(&self, revision: i64, stamp: &Stamp) -> Result<()> {
        let patch = Patch::Merge(json!({ "metadata": { "labels": stamp.labels() } }));
        answer(self.secrets.patch_metadata(&self.secret_name(revision), &PatchParams::default(), &patch))
            .await
            .map(drop)
    }

    fn secret_name(&self, revision: i64) -> String {
        format!("sh.helm.release.v1.{}.v{revision}", self.target.name)
    }
}
