//! What users can do to Trilio instances. Each writes only the resource, and the reconciler does the rest.

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    trilio::{RETRY_ANNOTATION, VERSION_FIELD, declared, instance_key, masked_instance, pinned_version},
};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ObjectMeta};
use serde_json::{Value, json};

use super::proposal::exists;
use crate::{
    Error, Holdfast, Result,
    cluster::{if_new, post_params},
    now,
};

fn audit_target(key: &str) -> String {
    format!("TrilioVaultManager {key}")
}

impl Holdfast {
    /// Also creates the namespace and the CRDs, where they are missing. Returns the instance's key.
    pub async fn install_trilio(&self, caller: &Caller, manifest: Value) -> Result<String> {
        caller.require(Action::ManageTrilio)?;
        let (wanted, _) = self.proposed_instance(None, manifest)?;
        self.chart_to_install(&wanted, None).await?;
        self.install_trilio_crd(caller).await?;
        if self.would_install_operator_crd(caller) {
            self.install_operator_crd(caller).await?;
        }
        if self.lacks_namespace(&wanted).await? {
            let namespace = Namespace {
                metadata: ObjectMeta { name: wanted.namespace(), ..ObjectMeta::default() },
                ..Namespace::default()
            };
            if_new(Api::all(self.client.clone()).create(&post_params(), &namespace)).await?;
        }
        let key = instance_key(&wanted);
        let created = self
            .exporter
            .trilios
            .create_intact(wanted)
            .await
            .map_err(|error| if error.api_code() == Some(409) { exists(&key) } else { error })?;
        self.audit(caller, Action::ManageTrilio, audit_target(&key), &(), &masked_instance(&created)).await;
        Ok(key)
    }

    /// Replaces the spec. With `generation`, only if nobody has changed it since then.
    pub async fn edit_trilio(
        &self,
        caller: &Caller,
        key: &str,
        manifest: Value,
        generation: Option<i64>,
    ) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        let (wanted, current) = self.proposed_instance(Some(key), manifest)?;
        self.chart_to_install(&wanted, current.as_deref()).await?;
        let write = self.exporter.trilios.update_intact(key, |instance| {
            if generation.is_some_and(|seen| Some(seen) != instance.metadata.generation) {
                return Err(Error::Refused("the instance was changed after you opened it; review it again".to_owned()));
            }
            instance.spec = wanted.spec.clone();
            Ok(())
        });
        let after = masked_instance(&*write.await?);
        self.audit(caller, Action::ManageTrilio, audit_target(key), &current.as_deref().map(masked_instance), &after)
            .await;
        Ok(())
    }

    pub async fn upgrade_trilio(&self, caller: &Caller, key: &str, version: &str) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        let current = self.require_trilio_instance(key)?;
        let mut wanted = declared(&current);
        wanted.spec.trilio_vault_app_version = Some(version.trim().to_owned());
        if pinned_version(&wanted.spec)?.is_none() {
            return Err(FieldError::new(VERSION_FIELD, "name the version, like 5.0.0").into());
        }
        self.edit_trilio(caller, key, json!(wanted), current.metadata.generation).await
    }

    /// Has a failed install or upgrade tried again now.
    pub async fn retry_trilio(&self, caller: &Caller, key: &str) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        self.require_trilio_instance(key)?;
        let write = self.exporter.trilios.update(key, |instance| {
            instance.annotations_mut().insert(RETRY_ANNOTATION.to_owned(), now().to_string());
            Ok(())
        });
        write.await?;
        self.audit(caller, Action::ManageTrilio, audit_target(key), &(), "tried again").await;
        Ok(())
    }

    /// `confirmation` must be the instance's name.
    pub async fn uninstall_trilio(&self, caller: &Caller, key: &str, confirmation: &str) -> Result<()> {
        caller.require(Action::UninstallTrilio)?;
        let instance = self.require_trilio_instance(key)?;
        if !confirmation.trim().eq_ignore_ascii_case(&instance.name_any()) {
            return Err(FieldError::new("confirm", format!("type {} to confirm", instance.name_any())).into());
        }
        self.exporter.trilios.delete(key).await?;
        self.audit(caller, Action::UninstallTrilio, audit_target(key), &masked_instance(&instance), &()).await;
        Ok(())
    }
}
