use axum::{extract::FromRequestParts, http::request::Parts};
use holdfast_server::{Errand, Holdfast, Visitor};
use leptos::prelude::*;
use tower_sessions::Session;

use super::provider;
use crate::{
    protocol::{Challenge, Done, Refusal},
    web::{
        actions::{provided, signed_in},
        local_address,
    },
};

#[server(prefix = "/actions", endpoint = "passkey/begin-enrollment")]
pub async fn begin_enrollment(token: String) -> Result<Challenge, Refusal> {
    let (holdfast, visitor) = visitor().await?;
    Ok(challenge(holdfast.begin_enrollment(&visitor, &token).await?))
}

#[server(prefix = "/actions", endpoint = "passkey/begin-another")]
pub async fn begin_another_passkey() -> Result<Challenge, Refusal> {
    let (holdfast, visitor) = visitor().await?;
    Ok(challenge(holdfast.begin_another_passkey(&visitor).await?))
}

#[server(prefix = "/actions", endpoint = "passkey/finish-enrollment")]
pub async fn finish_enrollment(ceremony: String, credential: String) -> Result<Done, Refusal> {
    let (holdfast, visitor) = visitor().await?;
    holdfast.finish_passkey(&visitor, &ceremony, &credential).await?;
    Ok(Done::default())
}

#[server(prefix = "/actions", endpoint = "passkey/begin-sign-in")]
pub async fn begin_sign_in() -> Result<Challenge, Refusal> {
    let (holdfast, visitor) = visitor().await?;
    Ok(challenge(holdfast.begin_sign_in(&visitor).await?))
}

#[server(prefix = "/actions", endpoint = "passkey/finish-sign-in")]
pub async fn finish_sign_in(ceremony: String, credential: String) -> Result<Done, Refusal> {
    let (holdfast, visitor) = visitor().await?;
    holdfast.finish_sign_in(&visitor, &ceremony, &credential).await?;
    Ok(Done::default())
}

#[server(prefix = "/actions", endpoint = "provider/begin-sign-in")]
pub async fn begin_provider_sign_in(next: String) -> Result<Done, Refusal> {
    leave_for_provider(Errand::SignIn, &next).await
}

#[server(prefix = "/actions", endpoint = "provider/begin-enrollment")]
pub async fn begin_provider_enrollment(link: String) -> Result<Done, Refusal> {
    leave_for_provider(Errand::AcceptInvitation { token: &link }, "/").await
}

#[server(prefix = "/actions", endpoint = "provider/begin-link")]
pub async fn begin_link() -> Result<Done, Refusal> {
    leave_for_provider(Errand::Link, "/profile").await
}

#[server(prefix = "/actions", endpoint = "sign-out")]
pub async fn sign_out() -> Result<Done, Refusal> {
    let session: Session = leptos_axum::extract().await.map_err(Refusal::from_server_fn_error)?;
    provided::<Holdfast>()?.sign_out(&session, signed_in().await.ok().map(|(_, caller)| caller)).await?;
    Ok(Done::saying("Signed out").then_visit("/login"))
}

async fn leave_for_provider(errand: Errand<'_>, next: &str) -> Result<Done, Refusal> {
    let (holdfast, visitor) = visitor().await?;
    let (url, trip) = holdfast.begin_oidc(&visitor, errand, local_address(next)).await?;
    provider::remember(&holdfast, trip)?;
    Ok(Done::default().then_visit(url))
}

fn challenge(ceremony: holdfast_server::Ceremony) -> Challenge {
    Challenge { id: ceremony.id, options: ceremony.options.to_string() }
}

async fn visitor() -> Result<(Holdfast, Visitor), Refusal> {
    let holdfast: Holdfast = provided()?;
    let visitor = Visitor::from_request_parts(&mut provided::<Parts>()?, &holdfast).await?;
    Ok((holdfast, visitor))
}
