//! One request to one webhook.

use holdfast_model::{
    notifications::{Message, WebhookSecret},
    outbound::Failure,
    resources::{Webhook, WebhookFormat},
};
use http::header::CONTENT_TYPE;

use crate::{Holdfast, failures, now, outbound};

pub fn secret_name(webhook_id: &str) -> String {
    format!("holdfast-webhook-{webhook_id}")
}

/// Any 2xx counts as delivered. The reply's body is never read.
pub async fn post(holdfast: &Holdfast, webhook: &Webhook, message: &Message) -> Result<(), Failure> {
    let name = secret_name(&webhook.id);
    let unusable = |cause: &dyn std::fmt::Display| Failure::NotReady(format!("the Secret {name} is unusable: {cause}"));
    let secret: Option<WebhookSecret> = holdfast.secrets.read(&name).await.map_err(|error| unusable(&error))?;
    let secret = secret.ok_or_else(|| unusable(&"it does not exist"))?;

    let body = message.body(webhook.format, holdfast.public_url()).to_string();
    let client = outbound::client().build().map_err(|error| failures::of_request(&error))?;
    let url = secret.url().map_err(|error| unusable(&error))?;
    let mut request = client.post(url).header(CONTENT_TYPE, "application/json");
    if webhook.format == WebhookFormat::Signed {
        let second = now().as_second();
        let signature = secret.sign(&message.id, second, &body).map_err(|error| unusable(&error))?;
        request = request
            .header("webhook-id", &message.id)
            .header("webhook-timestamp", second)
            .header("webhook-signature", signature);
    }
    let reply = request.body(body).send().await.map_err(|error| failures::of_request(&error))?;
    if reply.status().is_success() { Ok(()) } else { Err(failures::of_status(reply.status(), reply.headers())) }
}
