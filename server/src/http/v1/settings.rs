use axum::extract::State;
use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    names::fingerprint,
    resources::ConfigSpec,
    views::SettingsView,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::record::Current;
use crate::{
    Holdfast, Result,
    http::{By, IfMatch, Json, NoContent, Patch, Routes, Tagged},
    settings::without_secrets,
};

pub fn routes() -> Routes {
    Routes::about("Settings")
        .get("/settings", Action::ViewSettings, "Read the GlobalConfig", read)
        .patch("/settings", Action::ChangeSettings, "Change the GlobalConfig", edit)
        .put("/settings/oidc-secret", Action::ChangeSettings, "Replace the OpenID client secret", set_client_secret)
}

fn revision(config: &ConfigSpec) -> String {
    fingerprint(&without_secrets(config))
}

fn current(holdfast: &Holdfast, caller: &Caller) -> Current<SettingsView> {
    holdfast.settings(caller).map(|settings| Tagged { revision: revision(&settings.config), reply: Json(settings) })
}

async fn read(State(holdfast): State<Holdfast>, By(caller): By) -> Current<SettingsView> {
    current(&holdfast, &caller)
}

async fn edit(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    seen: IfMatch,
    patch: Patch<ConfigSpec>,
) -> Current<SettingsView> {
    let change = |config: &mut ConfigSpec| {
        let patched = patch.apply(config)?;
        seen.check(&revision(config)).map(|()| *config = patched)
    };
    holdfast.change_settings(&caller, None, change).await?;
    current(&holdfast, &caller)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClientSecret {
    /// Set it after `oidc.issuer`: a new issuer discards it.
    client_secret: String,
}

async fn set_client_secret(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(ClientSecret { client_secret }): Json<ClientSecret>,
) -> Result<NoContent> {
    if client_secret.trim().is_empty() {
        return Err(FieldError::new("clientSecret", "is empty").into());
    }
    holdfast.change_settings(&caller, Some(&client_secret), |_| Ok(())).await.map(|()| NoContent)
}
