use holdfast_model::resources::{AiProvider, AiSettings};
use leptos::prelude::*;

use crate::{
    protocol::{Done, Refusal},
    web::actions::signed_in,
};

#[server(prefix = "/actions", endpoint = "ai/settings")]
pub async fn set_ai_settings(
    #[server(default)] enabled: bool,
    provider: Option<AiProvider>,
    api_key: String,
    model: String,
    address: String,
    requests_per_hour: String,
    timeout_seconds: String,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    // What is no number is out of range, and refused by its field.
    let [requests_per_hour, timeout_seconds] =
        [requests_per_hour, timeout_seconds].map(|it| it.trim().parse().unwrap_or(0));
    let settings = AiSettings { enabled, provider, api_key, model, address, requests_per_hour, timeout_seconds };
    holdfast.set_ai_settings(&caller, settings).await?;
    Ok(Done::saying("AI settings saved"))
}

#[server(prefix = "/actions", endpoint = "ai/remove-key")]
pub async fn remove_ai_key() -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.remove_ai_key(&caller).await?;
    Ok(Done::saying("Key removed"))
}
