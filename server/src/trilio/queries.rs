//! What users can ask about Trilio instances.

use std::sync::Arc;

use holdfast_model::{
    access::{Action, Caller},
    discovery::Node,
    names::joined_id,
    paging::{Page, PageRequest},
    resources::TrilioVaultManager,
    trilio::{
        Credentials, InstanceComponent, InstanceDetail, InstanceSummary, Keeper, chart_values, claimed_by, declared,
        instance_key, instance_state, masked_instance, operator_name, release_name, rendered_objects, shown_manifest,
    },
};
use kube::ResourceExt;

use crate::{Holdfast, Result, now};

/// The ID of the application that the instance's release is.
fn application_id(instance: &TrilioVaultManager) -> String {
    joined_id(&release_name(instance), &instance.namespace().unwrap_or_default())
}

impl Holdfast {
    pub fn trilio_instances(&self, caller: &Caller, paging: &PageRequest) -> Result<Page<InstanceSummary>> {
        caller.require(Action::ViewTrilio)?;
        self.trilio.kind.is_installed()?;
        let page = paging.by_key(self.exporter.trilios.list(), |instance| instance_key(instance))?;
        Ok(page.map(|instance| self.summarize_instance(&instance)))
    }

    /// `key` is `namespace/name`, here and in every other operation.
    pub fn trilio_instance(&self, caller: &Caller, key: &str) -> Result<InstanceDetail> {
        caller.require(Action::ViewTrilio)?;
        let instance = self.require_trilio_instance(key)?;
        let (summary, values) = (self.summarize_instance(&instance), chart_values(&instance.spec));
        let status = instance.status.clone().unwrap_or_default();
        let nodes = self.discovery.index.read().graph(&application_id(&instance), now()).nodes;
        // Only Holdfast masks what it writes there.
        let rendered =
            status.deployed_release.and_then(|release| release.manifest).map(|manifest| match summary.keeper {
                Keeper::Holdfast if claimed_by(&instance).is_some() => manifest,
                _ => shown_manifest(rendered_objects(&manifest), &Credentials::among(&values.values)),
            });
        Ok(InstanceDetail {
            generation: instance.metadata.generation.unwrap_or_default(),
            release: release_name(&instance),
            conditions: status.conditions,
            warnings: values.warnings,
            application_id: summary.health.is_some().then(|| application_id(&instance).into()),
            components: nodes
                .into_iter()
                .map(|Node { object, health, .. }| InstanceComponent { object, health })
                .collect(),
            operator: Some(operator_name(&instance)).filter(|name| self.exporter.operators.get(name).is_some()),
            manifest: masked_instance(&instance),
            rendered,
            summary,
        })
    }

    /// What was declared. Nothing in it is masked, so it takes the right to edit.
    pub fn export_trilio_instance(&self, caller: &Caller, key: &str) -> Result<TrilioVaultManager> {
        caller.require(Action::ManageTrilio)?;
        Ok(declared(&*self.require_trilio_instance(key)?))
    }

    pub(super) fn require_trilio_instance(&self, key: &str) -> Result<Arc<TrilioVaultManager>> {
        self.trilio.kind.is_installed()?;
        self.exporter.trilios.require(key)
    }

    fn summarize_instance(&self, instance: &TrilioVaultManager) -> InstanceSummary {
        let ((state, message), status) = (instance_state(instance), instance.status.as_ref());
        let health = self
            .discovery
            .index
            .read()
            .catalog()
            .get(&application_id(instance))
            .map(|application| application.health.clone());
        InstanceSummary {
            namespace: instance.namespace().unwrap_or_default(),
            name: instance.name_any(),
            scope: instance.spec.application_scope,
            state,
            message,
            version: status.and_then(|status| status.release_version.clone()),
            revision: status.and_then(|status| status.helm_revision),
            keeper: self.keeper(instance),
            health,
            created_at: instance.creation_timestamp().map(|time| time.0),
        }
    }
}
