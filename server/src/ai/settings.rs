//! The settings, and the key, which is tied to the address that it was entered with.

use holdfast_model::{
    access::{Action, Caller},
    ai::{AiSettingsView, StoredKey},
    resources::{AiSettings, CONFIG_NAME},
};
use serde_json::json;

use crate::{Holdfast, Result};

pub const AI_SECRET: &str = "holdfast-ai";

impl Holdfast {
    pub(crate) async fn ai_key(&self, settings: &AiSettings) -> Result<StoredKey> {
        match settings.entered_key() {
            Some(key) => Ok(key),
            None => Ok(self.secrets.read(AI_SECRET).await?.unwrap_or_default()),
        }
    }

    pub async fn ai_settings(&self, caller: &Caller) -> Result<AiSettingsView> {
        caller.require(Action::ViewSettings)?;
        let settings = self.config().spec.ai.clone();
        Ok(settings.view(&self.ai_key(&settings).await?))
    }

    /// Without an `apiKey`, the stored one is kept.
    pub async fn set_ai_settings(&self, caller: &Caller, input: AiSettings) -> Result<AiSettingsView> {
        caller.require(Action::ChangeSettings)?;
        let (key, is_new_key) = (self.ai_key(&input).await?, input.entered_key().is_some());
        let settings = input.checked(&key)?;
        if is_new_key {
            self.secrets.write(AI_SECRET, &key).await?;
        }
        let before = AiSettings { api_key: String::new(), ..self.config().spec.ai.clone() };
        let write = self.exporter.config.update(CONFIG_NAME, |config| {
            config.spec.ai = settings.clone();
            Ok(())
        });
        write.await?;
        self.forget_summary_jobs();
        let mut after = json!(settings);
        after["keyChanged"] = is_new_key.into();
        self.audit(caller, Action::ChangeSettings, "AI settings", &before, &after).await;
        Ok(settings.view(&key))
    }

    pub async fn remove_ai_key(&self, caller: &Caller) -> Result<()> {
        caller.require(Action::ChangeSettings)?;
        self.secrets.delete(AI_SECRET).await?;
        self.audit(caller, Action::ChangeSettings, "AI key", "stored", "removed").await;
        Ok(())
    }
}
