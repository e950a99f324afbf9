//! Runs server functions, and gives them their caller.

use axum::{
    Extension, Json,
    body::to_bytes,
    extract::{FromRequestParts, Request, State},
    http::{
        HeaderMap, HeaderName, StatusCode, Uri,
        header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, REFERER, REFRESH},
        request::Parts,
    },
    response::{Html, IntoResponse, Redirect, Response},
};
use holdfast_model::access::Caller;
use holdfast_server::Holdfast;
use leptos::prelude::{provide_context, use_context};

use super::{Preferences, Result, local_address};
use crate::{
    protocol::{Done, Refusal},
    shell,
};

const OPEN_TO_STRANGERS: [&str; 3] = ["/actions/passkey/", "/actions/provider/", "/actions/sign-out"];

pub async fn dispatch(State(holdfast): State<Holdfast>, headers: HeaderMap, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let is_open = OPEN_TO_STRANGERS.iter().any(|prefix| parts.uri.path().starts_with(prefix));
    if let Err(error) = Caller::from_request_parts(&mut parts, &holdfast).await
        && !is_open
    {
        return refuse(&holdfast, &headers, error.into());
    }
    // Leptos would send a plain form back to its page with any error in the address, and lose the input.
    parts.headers.remove(ACCEPT);
    let (request, state) = (Request::from_parts(parts, body), holdfast.clone());
    let response = leptos_axum::handle_server_fns_with_context(move || provide_context(state.clone()), request).await;
    let (mut head, body) = response.into_response().into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();

    if !head.status.is_success() {
        let unknown = |_| Refusal::of(StatusCode::NOT_FOUND, "there is no such action; reload the page");
        return refuse(&holdfast, &headers, serde_json::from_slice(&body).unwrap_or_else(unknown));
    }
    if !is_plain_form(&headers) {
        return (head, body).into_response();
    }
    let done: Done = serde_json::from_slice(&body).unwrap_or_default();
    let referer: Uri = header_text(&headers, REFERER).parse().unwrap_or_default();
    let back = || local_address(referer.path_and_query().map_or("/", |address| address.as_str()));
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(CONTENT_LENGTH);
    if let Some(reveal) = done.reveal {
        return shell::revealed(&Preferences::read(&headers, &holdfast), reveal, back());
    }
    match done.destination.unwrap_or_else(back) {
        local if local.starts_with('/') => (head.headers, Redirect::to(&local)).into_response(),
        // The page's policy keeps a form from being redirected to the sign-in provider.
        provider => (head.headers, [(REFRESH, format!("0; url={provider}"))], Html("")).into_response(),
    }
}

fn is_plain_form(headers: &HeaderMap) -> bool {
    header_text(headers, ACCEPT).contains("text/html")
}

fn refuse(holdfast: &Holdfast, headers: &HeaderMap, refusal: Refusal) -> Response {
    match is_plain_form(headers) {
        true => shell::refused(&Preferences::read(headers, holdfast), refusal),
        false => (refusal.status_code(), Extension(refusal.reason()), Json(refusal)).into_response(),
    }
}

pub fn header_text(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// What [`dispatch`] or Leptos provides to the running server function.
pub fn provided<T: Clone + 'static>() -> Result<T> {
    use_context().ok_or_else(|| Refusal::of(StatusCode::INTERNAL_SERVER_ERROR, "the action ran outside a request"))
}

/// The services, and who is calling them.
pub async fn signed_in() -> Result<(Holdfast, Caller)> {
    let holdfast: Holdfast = provided()?;
    let caller = Caller::from_request_parts(&mut provided::<Parts>()?, &holdfast).await?;
    Ok((holdfast, caller))
}
