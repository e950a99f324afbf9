use axum::http::{
    HeaderName,
    header::{ORIGIN, USER_AGENT},
    request::Parts,
};
use holdfast_server::Holdfast;
use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    protocol::{Challenge, Done, Refusal},
    web::actions::{header_text, provided},
};

#[server(prefix = "/actions", endpoint = "passkey/begin-enrollment")]
pub async fn begin_enrollment(token: String) -> Result<Challenge, Refusal> {
    Ok(challenge(provided::<Holdfast>()?.begin_enrollment(&header(ORIGIN)?, &token)?))
}

#[server(prefix = "/actions", endpoint = "passkey/finish-enrollment")]
pub async fn finish_enrollment(ceremony: String, credential: String) -> Result<Done, Refusal> {
    provided::<Holdfast>()?.finish_enrollment(&session().await?, &ceremony, &credential, &header(USER_AGENT)?).await?;
    Ok(Done::default())
}

#[server(prefix = "/actions", endpoint = "passkey/begin-sign-in")]
pub async fn begin_sign_in() -> Result<Challenge, Refusal> {
    Ok(challenge(provided::<Holdfast>()?.begin_sign_in(&header(ORIGIN)?)?))
}

#[server(prefix = "/actions", endpoint = "passkey/finish-sign-in")]
pub async fn finish_sign_in(ceremony: String, credential: String) -> Result<Done, Refusal> {
    provided::<Holdfast>()?.finish_sign_in(&session().await?, &ceremony, &credential, &header(USER_AGENT)?).await?;
    Ok(Done::default())
}

#[server(prefix = "/actions", endpoint = "sign-out")]
pub async fn sign_out() -> Result<Done, Refusal> {
    provided::<Holdfast>()?.sign_out(&session().await?).await?;
    Ok(Done::saying("Signed out").then_visit("/login"))
}

fn challenge(ceremony: holdfast_server::Ceremony) -> Challenge {
    Challenge { id: ceremony.id, options: ceremony.options.to_string() }
}

fn header(name: HeaderName) -> Result<String, Refusal> {
    Ok(header_text(&provided::<Parts>()?.headers, name).to_owned())
}

async fn session() -> Result<Session, Refusal> {
    leptos_axum::extract().await.map_err(Refusal::from_server_fn_error)
}
