//! Runs server functions, and gives them their caller.

use axum::{
    Json,
    body::to_bytes,
    extract::{FromRequestParts, Request, State},
    http::{
        HeaderMap, HeaderName, StatusCode, Uri,
        header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, REFERER},
        request::Parts,
    },
    response::{IntoResponse, Redirect, Response},
};
use holdfast_model::access::Caller;
use holdfast_server::Holdfast;
use leptos::prelude::{provide_context, use_context};

use super::{Preferences, Result, local_address};
use crate::{
    protocol::{Done, Refusal},
    shell,
};

pub async fn dispatch(State(holdfast): State<Holdfast>, headers: HeaderMap, mut request: Request) -> Response {
    // Leptos would send a plain form back to its page with any error in the address, and lose the input.
    request.headers_mut().remove(ACCEPT);
    let is_plain_form = header_text(&headers, ACCEPT).contains("text/html");
    let state = holdfast.clone();
    let response = leptos_axum::handle_server_fns_with_context(move || provide_context(state.clone()), request).await;
    let (mut head, body) = response.into_response().into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();

    if !head.status.is_success() {
        let unknown = |_| Refusal::of(StatusCode::NOT_FOUND, "there is no such action; reload the page");
        let refusal: Refusal = serde_json::from_slice(&body).unwrap_or_else(unknown);
        return match is_plain_form {
            true => shell::refused(&Preferences::read(&headers, &holdfast), refusal),
            false => (refusal.status_code(), Json(refusal)).into_response(),
        };
    }
    if !is_plain_form {
        return (head, body).into_response();
    }
    let done: Done = serde_json::from_slice(&body).unwrap_or_default();
    let referer: Uri = header_text(&headers, REFERER).parse().unwrap_or_default();
    let back = || local_address(referer.path_and_query().map_or("/", |address| address.as_str()));
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(CONTENT_LENGTH);
    (head.headers, Redirect::to(&done.destination.unwrap_or_else(back))).into_response()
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
