//! What every request passes on its way in and out.

use axum::{
    extract::{FromRequestParts, Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use holdfast_model::{
    access::Actor,
    audit::{AuditKind, AuditRecord},
};
use http::{StatusCode, header::ORIGIN, request::Parts};

use super::{Credential, limits::client_address};
use crate::{Error, Holdfast, Result, now};

const MAX_AUDITED_CHARACTERS: usize = 300;

/// On a response that refuses: why, for the audit log.
#[derive(Clone)]
pub struct RefusalReason(pub String);

/// It needs the session layer around it.
pub async fn door(State(holdfast): State<Holdfast>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let credential = Credential::from_request_parts(&mut parts, &holdfast).await.ok();
    let (method, uri, address) = (parts.method.clone(), parts.uri.clone(), client_address(&parts));
    let response = if method.is_safe() {
        next.run(Request::from_parts(parts, body)).await
    } else if let Err(foreign) = check_same_origin(&holdfast, &parts, credential.as_ref()) {
        foreign.into_response()
    } else {
        // A change runs to its end, and into the audit log, even when the caller hangs up.
        tokio::spawn(next.run(Request::from_parts(parts, body))).await.map_err(Error::from).into_response()
    };
    let is_bad_token =
        response.status() == StatusCode::UNAUTHORIZED && matches!(credential, Some(Credential::Token { .. }));
    // What a user may not see is "not found", and a rule such as that of the last Admin is a conflict.
    let is_refused_change =
        !method.is_safe() && matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::CONFLICT);
    if is_bad_token || is_refused_change || response.status() == StatusCode::FORBIDDEN {
        let username = credential.and_then(|credential| holdfast.identify(&credential)).map(|caller| caller.username);
        let reason = match response.extensions().get() {
            _ if is_bad_token => "the API token is unknown, expired or revoked",
            Some(RefusalReason(reason)) => reason,
            None => "refused",
        };
        holdfast
            .record_refusal(username, &format!("{method} {}", uri.path()), &format!("{reason} (from {address})"))
            .await;
    }
    response
}

/// Browsers name the origin of every request that can change something, and another site cannot hide its own.
fn check_same_origin(holdfast: &Holdfast, parts: &Parts, credential: Option<&Credential>) -> Result<()> {
    match (parts.headers.get(ORIGIN), credential) {
        (Some(origin), _) => holdfast.check_origin(&String::from_utf8_lossy(origin.as_bytes())),
        (None, Some(Credential::Session { .. })) => Err(Error::NoOrigin),
        (None, _) => Ok(()),
    }
}

impl Holdfast {
    pub fn origin(&self) -> String {
        self.public_url().origin().ascii_serialization()
    }

    fn check_origin(&self, origin: &str) -> Result<()> {
        let public_url = self.origin();
        if origin == public_url { Ok(()) } else { Err(Error::WrongOrigin { origin: origin.to_owned(), public_url }) }
    }

    pub(super) async fn record_refusal(&self, username: Option<String>, target: &str, detail: &str) {
        let Some(unlisted) = self.limits.admit_refusal(username.as_deref()) else { return };
        let short = |text: &str| String::from_iter(text.chars().take(MAX_AUDITED_CHARACTERS));
        let actor = username.map_or(Actor::Unknown, Actor::User);
        let mut record = AuditRecord::new(now(), actor, AuditKind::Refusal, short(target));
        record.detail = short(detail);
        if unlisted > 0 {
            record.detail += &format!("; {unlisted} earlier refusals came too fast to be listed");
        }
        self.record(record).await;
    }
}
