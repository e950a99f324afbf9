//! Whether a manifest may be saved, and what saving it would do. Nothing here changes the cluster.

use std::sync::Arc;

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    history::hunks,
    resources::{Operator, TrilioVaultManager},
    trilio::{
        Credentials, InstancePreview, Keeper, chart_values, check_rivals, declared, export, import, instance_key,
        read_manifest, refuse_downgrade, rendered_objects, shown_manifest, unlisted,
    },
};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, CustomResourceExt, ResourceExt};
use serde_json::Value;

use super::{
    helm::{Chart, Helm},
    release::Release,
};
use crate::{Error, Holdfast, Result, cluster::answer};

fn running_version(instance: &TrilioVaultManager) -> Option<&str> {
    instance.status.as_ref()?.release_version.as_deref()
}

impl Holdfast {
    /// Finds the manifest in YAML and checks it, but saves nothing.
    pub fn import_trilio(&self, caller: &Caller, text: &str) -> Result<TrilioVaultManager> {
        caller.require(Action::ManageTrilio)?;
        Ok(import(text, &self.first_trilio_namespace())?)
    }

    /// What installing the manifest would do, or with `editing` what saving it over that instance would.
    pub async fn preview_trilio(
        &self,
        caller: &Caller,
        editing: Option<&str>,
        manifest: Value,
    ) -> Result<InstancePreview> {
        caller.require(Action::ManageTrilio)?;
        let (wanted, current) = self.proposed_instance(editing, manifest)?;
        let (manifest, values) = (export(&wanted), chart_values(&wanted.spec));
        let mut preview = InstancePreview {
            changes: current.as_ref().map(|current| hunks(&export(current), &manifest)).unwrap_or_default(),
            generation: current.as_ref().and_then(|current| current.metadata.generation),
            also_creates: if current.is_none() { self.missing_for(caller, &wanted).await? } else { Vec::new() },
            manifest,
            warnings: values.warnings,
            ..InstancePreview::default()
        };
        if let Some((helm, chart)) = self.chart_to_install(&wanted, current.as_deref()).await? {
            let (target, kubernetes) = (Release::of(self, &wanted).target, self.config().spec.cluster.version.clone());
            let credentials = Credentials::among(&values.values);
            // A chart that asks the cluster can fail here and still install.
            match helm.render(&target, &chart, &values.values, &kubernetes).await {
                Ok(text) => {
                    let masking =
                        tokio::task::spawn_blocking(move || shown_manifest(rendered_objects(&text), &credentials));
                    preview.rendered = Some(masking.await?);
                }
                Err(error) => {
                    preview.warnings.push(credentials.scrub_message(&format!("the chart does not render: {error}")))
                }
            }
            preview.chart_version = Some(chart.version);
        }
        Ok(preview)
    }

    /// The manifest, if the cluster has room for it, and the instance that it would replace.
    pub(super) fn proposed_instance(
        &self,
        editing: Option<&str>,
        manifest: Value,
    ) -> Result<(TrilioVaultManager, Option<Arc<TrilioVaultManager>>)> {
        let current = editing.map(|key| self.require_trilio_instance(key)).transpose()?;
        let namespace = current.as_ref().and_then(|current| current.namespace());
        let mut wanted = read_manifest(manifest, &namespace.unwrap_or_else(|| self.first_trilio_namespace()))?;
        let key = instance_key(&wanted);
        match &current {
            None if self.exporter.trilios.get(&key).is_some() => return Err(exists(&key)),
            None => {}
            Some(_) if editing != Some(&key) => {
                return Err(FieldError::new("metadata.name", "an instance keeps its name and its namespace").into());
            }
            Some(current) if current.metadata.deletion_timestamp.is_some() => {
                return Err(Error::Refused("the instance is being uninstalled".to_owned()));
            }
            Some(current) => {
                wanted.metadata = declared(current).metadata;
                refuse_downgrade(
                    wanted.spec.trilio_vault_app_version.as_deref().unwrap_or_default(),
                    running_version(current),
                )?;
            }
        }
        if !self.trilio_namespaces().contains(&wanted.namespace().unwrap_or_default()) {
            return Err(unlisted(&wanted).into());
        }
        // One that was refused is in the way of a new one, but must not lock the one that runs.
        let mut rivals = self.exporter.trilios.list();
        rivals.retain(|rival| {
            self.keeper(rival) != Keeper::Nobody && (current.is_none() || running_version(rival).is_some())
        });
        check_rivals(&wanted, rivals.iter().map(|rival| &**rival))?;
        Ok((wanted, current))
    }

    /// Nothing when another than this Holdfast would install it.
    pub(super) async fn chart_to_install(
        &self,
        wanted: &TrilioVaultManager,
        current: Option<&TrilioVaultManager>,
    ) -> Result<Option<(Helm, Chart)>> {
        match self.keeper(current.unwrap_or(wanted)) {
            Keeper::Holdfast => self.trilio_chart_for(&wanted.spec, current.and_then(running_version)).await.map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn would_install_operator_crd(&self, caller: &Caller) -> bool {
        caller.require(Action::ManageOperators).is_ok()
            && matches!(self.operators.kind.is_installed(), Ok(false))
            && self.trilios_operator().is_none()
    }

    pub(super) async fn lacks_namespace(&self, instance: &TrilioVaultManager) -> Result<bool> {
        let api = Api::<Namespace>::all(self.client.clone());
        Ok(answer(api.get_metadata_opt(&instance.namespace().unwrap_or_default())).await?.is_none())
    }

    async fn missing_for(&self, caller: &Caller, instance: &TrilioVaultManager) -> Result<Vec<String>> {
        let missing = [
            (
                self.lacks_namespace(instance).await?,
                format!("the namespace {}", instance.namespace().unwrap_or_default()),
            ),
            (!self.trilio.kind.is_installed()?, format!("the CRD {}", TrilioVaultManager::crd_name())),
            (self.would_install_operator_crd(caller), format!("the CRD {}", Operator::crd_name())),
        ];
        Ok(missing.into_iter().filter_map(|(is_missing, what)| is_missing.then_some(what)).collect())
    }
}

pub(super) fn exists(key: &str) -> Error {
    FieldError::new("metadata.name", format!("{key} exists already")).into()
}
