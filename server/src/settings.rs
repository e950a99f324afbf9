//! The GlobalConfig.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    enforcement::Output,
    names::{is_dns_label, is_id},
    resources::{CONFIG_NAME, ConfigSpec, Engine, GlobalConfig, TrustedController, UserSettings},
    views::SettingsView,
};
use kube::ResourceExt;

use crate::{Holdfast, Result, Topic, ai::AI_SECRET, cluster::answer};

/// Clusters are upgraded while Holdfast runs.
const VERSION_CHECK: Duration = Duration::from_secs(300);

fn blank() -> GlobalConfig {
    GlobalConfig::new(CONFIG_NAME, ConfigSpec::default())
}

impl Holdfast {
    pub(crate) fn config(&self) -> Arc<GlobalConfig> {
        self.exporter.config.get(CONFIG_NAME).unwrap_or_else(|| Arc::new(blank()))
    }

    pub(crate) fn excluded_namespaces(&self) -> BTreeSet<String> {
        let config = self.config();
        let listed = config.spec.excluded_namespaces.iter().map(|namespace| namespace.trim().to_lowercase());
        listed.filter(|namespace| is_dns_label(namespace)).chain([self.options.namespace.clone()]).collect()
    }

    pub fn user_settings(&self) -> UserSettings {
        self.config().spec.user_settings.clone()
    }

    pub fn settings(&self, caller: &Caller) -> Result<SettingsView> {
        caller.require(Action::ViewSettings)?;
        let mut config = self.config().spec.clone();
        config.ai.api_key.clear();
        let kyverno_installed = self.plans.deployer.kyverno_output(false) != Output::Native;
        Ok(SettingsView { config, own_namespace: self.options.namespace.clone(), kyverno_installed })
    }

    pub async fn set_engine(&self, caller: &Caller, engine: Engine) -> Result<()> {
        if engine == Engine::Kyverno && !self.settings(caller)?.kyverno_installed {
            return Err(FieldError::new("engine", "Kyverno is not installed in this cluster").into());
        }
        self.configure(caller, |config| config.enforcement.engine = engine).await
    }

    pub async fn set_excluded_namespaces(&self, caller: &Caller, namespaces: Vec<String>) -> Result<()> {
        let namespaces: BTreeSet<String> = namespaces.iter().map(|namespace| namespace.trim().to_lowercase()).collect();
        if let Some(odd) = namespaces.iter().find(|namespace| !is_dns_label(namespace)) {
            return Err(FieldError::new("excludedNamespaces", format!("{odd:?} is not a namespace name")).into());
        }
        self.configure(caller, |config| config.excluded_namespaces = namespaces.iter().cloned().collect()).await
    }

    /// Replaces any entry for the same service account.
    pub async fn trust_controller(&self, caller: &Caller, controller: TrustedController) -> Result<()> {
        let account = &controller.service_account;
        if !account.split_once('/').is_some_and(|(namespace, name)| is_dns_label(namespace) && is_id(name)) {
            return Err(FieldError::new("account", "give a service account as namespace/name").into());
        }
        let is_resource = |resource: &String| resource.splitn(2, '/').all(is_dns_label);
        if controller.resources.is_empty() || !controller.resources.iter().all(is_resource) {
            return Err(
                FieldError::new("resources", "name them as RBAC does, such as secrets or deployments/scale").into()
            );
        }
        let trust = |config: &mut ConfigSpec| {
            config.enforcement.trusted_controllers.retain(|other| other.service_account != *account);
            config.enforcement.trusted_controllers.push(controller.clone());
        };
        self.configure(caller, trust).await
    }

    pub async fn distrust_controller(&self, caller: &Caller, account: &str) -> Result<()> {
        self.configure(caller, |config| {
            config.enforcement.trusted_controllers.retain(|other| other.service_account != account)
        })
        .await
    }

    async fn configure(&self, caller: &Caller, change: impl Fn(&mut ConfigSpec) + Send + Sync) -> Result<()> {
        caller.require(Action::ChangeSettings)?;
        let write = self.exporter.config.upsert(blank(), |config| {
            change(&mut config.spec);
            Ok(())
        });
        write.await.map(drop)
    }
}

pub async fn record_facts(holdfast: &Holdfast, version: &str) -> Result<()> {
    let write = holdfast.exporter.config.upsert(blank(), |config| {
        version.clone_into(&mut config.spec.cluster.version);
        config.spec.public_url = Some(holdfast.public_url().origin().ascii_serialization());
        Ok(())
    });
    write.await.map(drop)
}

/// Keeps the facts in the GlobalConfig current, and the AI key out of it.
pub async fn keep(holdfast: Holdfast) {
    let changes = holdfast.exporter.config.changes();
    loop {
        holdfast.notices.track("GlobalConfig upkeep", tidy(&holdfast).await);
        if tokio::time::timeout(VERSION_CHECK, changes.take()).await.is_ok() {
            holdfast.topics.send(Topic::System);
        }
    }
}

async fn tidy(holdfast: &Holdfast) -> Result<()> {
    let ai = holdfast.config().spec.ai.clone();
    if let Some(entered) = ai.entered_key() {
        let key = ai.api_key;
        holdfast.secrets.write(AI_SECRET, &entered).await?;
        let emptied = holdfast.exporter.config.update(CONFIG_NAME, |config| {
            if config.spec.ai.api_key == key {
                config.spec.ai.api_key.clear();
                // kubectl keeps a copy of what was applied.
                config.annotations_mut().retain(|_, value| !value.contains(key.trim()));
            }
            Ok(())
        });
        emptied.await?;
    }
    record_facts(holdfast, &answer(holdfast.client.apiserver_version()).await?.git_version).await
}
