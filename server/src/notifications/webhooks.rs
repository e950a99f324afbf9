//! Setting up webhooks. Their addresses and keys go into Secrets, and are never given back.

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    names::slug,
    notifications::{Deliveries, Message, WebhookInput, WebhookSecret, WebhookView},
    resources::{CONFIG_NAME, MOST_WEBHOOKS, NotificationKind, Webhook},
};
use serde_json::json;
use strum::VariantArray;

use super::post::{post, secret_name};
use crate::{Error, Holdfast, Result, now};

const ID_STEM_BYTES: usize = 30;

fn too_many() -> Error {
    FieldError::new("name", format!("there can be at most {MOST_WEBHOOKS} webhooks; remove one first")).into()
}

impl Holdfast {
    pub(super) fn webhook(&self, id: &str) -> Option<Webhook> {
        self.config().spec.webhooks.iter().find(|webhook| webhook.id == id).cloned()
    }

    fn webhook_to_change(&self, caller: &Caller, id: &str) -> Result<Webhook> {
        caller.require(Action::ChangeSettings)?;
        self.webhook(id).ok_or_else(|| Error::not_found("webhook", id))
    }

    pub async fn webhooks(&self, caller: &Caller) -> Result<Vec<WebhookView>> {
        caller.require(Action::ViewSettings)?;
        let (feed, mut views) = (self.notifications.feed(), Vec::new());
        for webhook in self.config().spec.webhooks.clone() {
            let deliveries = self.notifications.deliveries.get(&webhook.id).await?;
            views.push(deliveries.unwrap_or_else(|| Deliveries::starting_after(feed.last_id)).view(webhook, &feed));
        }
        Ok(views)
    }

    /// It is told what happens from now on.
    pub async fn add_webhook(&self, caller: &Caller, input: WebhookInput) -> Result<Webhook> {
        caller.require(Action::ChangeSettings)?;
        if self.config().spec.webhooks.len() >= MOST_WEBHOOKS {
            return Err(too_many());
        }
        let id = format!("{}-{:06x}", slug(&input.name, ID_STEM_BYTES), rand::random::<u32>() >> 8);
        let saved = self.save_webhook(caller, id.clone(), input, None).await;
        if saved.is_err() && self.webhook(&id).is_none() {
            drop(self.secrets.delete(&secret_name(&id)).await);
        }
        saved
    }

    pub async fn edit_webhook(&self, caller: &Caller, id: &str, input: WebhookInput) -> Result<Webhook> {
        let before = self.webhook_to_change(caller, id)?;
        let saved = self.save_webhook(caller, before.id.clone(), input, Some(before)).await?;
        self.mend_webhook(id);
        Ok(saved)
    }

    async fn save_webhook(
        &self,
        caller: &Caller,
        id: String,
        input: WebhookInput,
        before: Option<Webhook>,
    ) -> Result<Webhook> {
        // Or it would be a way to read what one may not.
        let kinds = if input.kinds.is_empty() { NotificationKind::VARIANTS } else { &input.kinds };
        kinds.iter().try_for_each(|kind| caller.require(kind.needs()))?;
        let name = secret_name(&id);
        let stored: WebhookSecret = self.secrets.read(&name).await?.unwrap_or_default();
        let (webhook, secret) = input.check(id, stored.clone())?;
        self.secrets.write(&name, &secret).await?;
        let write = self.exporter.config.update(CONFIG_NAME, |config| {
            let all = &mut config.spec.webhooks;
            match all.iter().position(|own| own.id == webhook.id) {
                Some(position) => all[position] = webhook.clone(),
                None if all.len() >= MOST_WEBHOOKS => return Err(too_many()),
                None => all.push(webhook.clone()),
            }
            Ok(())
        });
        write.await?;
        let mut after = json!(webhook);
        after["secretChanged"] = (secret != stored).into();
        self.audit(caller, Action::ChangeSettings, format!("webhook {}", webhook.id), &before, &after).await;
        Ok(webhook)
    }

    /// With its Secret, and what is in its queue.
    pub async fn remove_webhook(&self, caller: &Caller, id: &str) -> Result<()> {
        let before = self.webhook_to_change(caller, id)?;
        self.secrets.delete(&secret_name(id)).await?;
        let write = self.exporter.config.update(CONFIG_NAME, |config| {
            config.spec.webhooks.retain(|webhook| webhook.id != id);
            Ok(())
        });
        write.await?;
        self.audit(caller, Action::ChangeSettings, format!("webhook {id}"), &before, &()).await;
        Ok(())
    }

    /// One attempt, past the queue.
    pub async fn test_webhook(&self, caller: &Caller, id: &str) -> Result<()> {
        let webhook = self.webhook_to_change(caller, id)?;
        let outcome = post(self, &webhook, &Message::test(&caller.username, now())).await;
        outcome.map_err(|failure| Error::Refused(format!("the test was not delivered: {failure}")))?;
        self.mend_webhook(id);
        Ok(())
    }

    fn mend_webhook(&self, id: &str) {
        self.notifications.mended.lock().insert(id.to_owned());
        self.notifications.for_sender.notify_one();
    }
}
