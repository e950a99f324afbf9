//! The GlobalConfig.

mod upkeep;

use std::{collections::BTreeSet, mem::replace, sync::Arc};

use holdfast_model::{
    FieldError,
    access::{Action, Caller, Directory},
    enforcement::Output,
    names::is_dns_label,
    resources::{CONFIG_NAME, ConfigSpec, Engine, GlobalConfig, UserSettings},
    views::SettingsView,
};

pub use self::upkeep::{keep, record_facts};
use crate::{
    Holdfast, Result,
    access::{Turn, usable_issuer},
    auth::{OIDC_SECRET, OidcSecret},
};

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
        let (config, kyverno_installed) = (without_secrets(&self.config().spec), self.is_kyverno_installed());
        Ok(SettingsView { config, own_namespace: self.options.namespace.clone(), kyverno_installed })
    }

    /// `change` may run again on a newer version.
    pub async fn change_settings(
        &self,
        caller: &Caller,
        client_secret: Option<&str>,
        change: impl Fn(&mut ConfigSpec) -> Result<()> + Send + Sync,
    ) -> Result<()> {
        let turn = self.turn(caller, Action::ChangeSettings).await?;
        let client_secret = client_secret.map(str::trim).filter(|secret| !secret.is_empty());
        let checked = |config: &mut ConfigSpec| {
            let before = config.clone();
            change(config)?;
            config.clean(&before)?;
            if config.trilio != before.trilio {
                Self::clean_trilio_settings(&turn.caller, &mut config.trilio)?;
            }
            self.check_settings(&turn, &before, config)
        };
        let before = self.config();
        let mut wanted = GlobalConfig::clone(&before);
        checked(&mut wanted.spec)?;
        // They have a key of their own to look after, so they are checked here and written last.
        let ai = Some(replace(&mut wanted.spec.ai, before.spec.ai.clone())).filter(|ai| *ai != before.spec.ai);
        if let Some(ai) = &ai {
            ai.checked(&self.ai_key(ai).await?)?;
        }
        // One provider's secret is never sent to another.
        if client_secret.is_some() || wanted.spec.oidc.issuer != before.spec.oidc.issuer {
            // Or settings that are then refused would leave the present provider without its secret.
            self.exporter.config.rehearse(&before, &wanted).await?;
            let client_secret = client_secret.unwrap_or_default().to_owned();
            self.secrets.write(OIDC_SECRET, &OidcSecret { client_secret }).await?;
            turn.audit("the sign-in provider's client secret".to_owned(), &(), &"(replaced)").await;
        }
        let write = self.exporter.config.upsert(blank(), |config| {
            let ai = config.spec.ai.clone();
            checked(&mut config.spec).map(|()| config.spec.ai = ai)
        });
        let after = write.await?;
        if before.spec != after.spec {
            turn.audit("settings".to_owned(), &without_secrets(&before.spec), &without_secrets(&after.spec)).await;
        }
        if let Some(ai) = ai {
            self.set_ai_settings(caller, ai).await?;
        }
        Ok(())
    }

    fn check_settings(&self, turn: &Turn, before: &ConfigSpec, after: &ConfigSpec) -> Result<()> {
        let is_kyverno = |config: &ConfigSpec| config.enforcement.engine == Engine::Kyverno;
        if is_kyverno(after) && !is_kyverno(before) && !self.is_kyverno_installed() {
            return Err(FieldError::new("enforcement.engine", "Kyverno is not installed in this cluster").into());
        }
        // A trusted controller passes every plan.
        let was_trusted = |controller| before.enforcement.trusted_controllers.contains(controller);
        if !after.enforcement.trusted_controllers.iter().all(was_trusted) {
            turn.caller.require(Action::GrantExemptions)?;
        }
        if after.webhooks != before.webhooks {
            return Err(FieldError::new("webhooks", "each has a secret address, so they are changed one by one").into());
        }
        if after.oidc != before.oidc {
            // Whoever chooses the provider chooses who gets the default role.
            if let Some(id) = &after.oidc.default_role {
                let unknown = || FieldError::new("oidc.defaultRole", format!("there is no role {id:?}"));
                turn.guard().check_granting(turn.directory.roles.get(id).ok_or_else(unknown)?)?;
            }
            turn.guard()
                .check(&Directory { issuer: usable_issuer(&after.oidc), ..Directory::clone(&turn.directory) })?;
        }
        Ok(())
    }

    fn is_kyverno_installed(&self) -> bool {
        self.plans.deployer.kyverno_output(false) != Output::Native
    }
}

pub fn without_secrets(config: &ConfigSpec) -> ConfigSpec {
    let mut config = config.clone();
    config.ai.api_key.clear();
    config
}
