use holdfast_model::{
    FieldError,
    access::Action,
    notifications::{ReadMarks, WebhookInput},
    resources::{NotificationKind, WebhookFormat},
};
use leptos::prelude::*;
use strum::VariantArray;

use crate::{
    protocol::{Done, Refusal},
    web::actions::signed_in,
};

#[server(prefix = "/actions", endpoint = "notifications/read")]
pub async fn mark_read(id: Option<u64>, #[server(default)] up_to: u64) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.mark_read(&caller, &ReadMarks { up_to, ids: id.into_iter().collect() }).await?;
    Ok(Done::default())
}

/// Without an ID, it adds one.
#[server(prefix = "/actions", endpoint = "webhooks/save")]
pub async fn save_webhook(
    id: Option<String>,
    name: String,
    format: WebhookFormat,
    #[server(default)] kinds: Vec<NotificationKind>,
    url: String,
    #[server(default)] signing_key: String,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    caller.require(Action::ChangeSettings)?;
    // To the service no kinds means all of them, later ones included.
    let kinds = match kinds {
        kinds if kinds.is_empty() => return Err(FieldError::new("kinds", "choose at least one").into()),
        kinds if kinds == NotificationKind::VARIANTS => Vec::new(),
        kinds => kinds,
    };
    let input = WebhookInput { name, format, kinds, url, signing_key };
    match id {
        Some(id) => holdfast.edit_webhook(&caller, &id, input).await?,
        None => holdfast.add_webhook(&caller, input).await?,
    };
    Ok(Done::saying("Webhook saved"))
}

#[server(prefix = "/actions", endpoint = "webhooks/test")]
pub async fn test_webhook(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.test_webhook(&caller, &id).await?;
    Ok(Done::saying("Test delivered"))
}

#[server(prefix = "/actions", endpoint = "webhooks/remove")]
pub async fn remove_webhook(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.remove_webhook(&caller, &id).await?;
    Ok(Done::saying("Webhook removed"))
}
