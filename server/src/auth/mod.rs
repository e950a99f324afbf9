//! Who the caller is.

mod admin;
mod ceremonies;
mod door;
mod limits;
mod oidc;
mod passkeys;
mod provider;
mod sessions;
mod visitor;

use axum::extract::FromRequestParts;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use holdfast_model::{
    access::{Caller, Proof},
    names::sha256_hex,
    resources::{HashedToken, UserSpec},
};
use http::{header::AUTHORIZATION, request::Parts};
use tower_sessions::Session;

pub use self::{
    admin::Admin,
    ceremonies::{CeremonyKey, SIGN_IN_SECRET},
    door::{RefusalReason, door},
    limits::{Limits, client_address},
    oidc::{Errand, OIDC_CALLBACK_PATH, OIDC_SECRET, OidcAnswer, OidcSecret},
    passkeys::{Ceremony, relying_party},
    sessions::{prune_sessions, session_layer},
    visitor::Visitor,
};
use crate::{Error, Holdfast, Result, now};

/// What a request offers as proof. It holds no secret, only what the secret is looked up by.
#[derive(Clone, Debug)]
pub enum Credential {
    Session { name: String },
    Token { sha256: String },
}

pub fn random_token() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

fn is_live(token: &HashedToken, sha256: &str) -> bool {
    token.sha256 == sha256 && token.expires_at > now()
}

fn spend_link(user: &mut UserSpec, sha256: &str) -> Result<()> {
    user.enrollment.take().filter(|link| is_live(link, sha256) && !user.suspended).map(drop).ok_or(Error::LinkUnusable)
}

impl FromRequestParts<Holdfast> for Credential {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Holdfast) -> Result<Self> {
        let authorization =
            parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.trim().split_once(' '));
        if let Some((_, token)) = authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            return Ok(Self::Token { sha256: sha256_hex(token.trim()) });
        }
        let id = parts.extensions.get::<Session>().and_then(Session::id).ok_or(Error::Unauthenticated)?;
        Ok(Self::Session { name: sessions::resource_name(&id) })
    }
}

impl FromRequestParts<Holdfast> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, holdfast: &Holdfast) -> Result<Self> {
        let credential = Credential::from_request_parts(parts, holdfast).await?;
        let caller = holdfast.identify(&credential).ok_or(Error::Unauthenticated)?;
        if let Credential::Session { name } = &credential {
            sessions::touch(holdfast, name);
        }
        Ok(caller)
    }
}

impl Holdfast {
    /// Nobody, once the session or token has expired or been taken away.
    pub fn identify(&self, credential: &Credential) -> Option<Caller> {
        let directory = self.directory();
        let (user_id, proof) = match credential {
            Credential::Session { name } => {
                let session = self.exporter.sessions.get(name).filter(|session| session.spec.expires_at > now())?;
                (session.spec.user_id.clone(), Proof::Session { id: name.clone() })
            }
            Credential::Token { sha256 } => directory.users.iter().find_map(|(id, user)| {
                let token = user.api_tokens.iter().find(|token| is_live(token, sha256))?;
                Some((id.clone(), Proof::Token { expires_at: token.expires_at }))
            })?,
        };
        Some(Caller { proof: Some(proof), ..directory.caller(&user_id, now())? })
    }
}
