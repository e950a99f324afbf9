//! Who the caller is.

mod admin;
mod passkeys;
mod sessions;

pub use admin::Admin;
use axum::extract::FromRequestParts;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use holdfast_model::{
    access::{Caller, Rights, built_in_role},
    names::sha256_hex,
    resources::{HashedToken, Level, Role, User},
};
use http::{header::AUTHORIZATION, request::Parts};
use kube::ResourceExt;
pub use passkeys::{Ceremony, Passkeys};
pub use sessions::{prune_sessions, session_layer};
use strum::VariantArray;
use tower_sessions::Session;

use crate::{Error, Holdfast, Result, exporter::Exporter, now};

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
        self.caller(&self.user_of(credential)?.name_any())
    }

    fn user_of(&self, credential: &Credential) -> Option<std::sync::Arc<User>> {
        let Exporter { users, sessions, .. } = &self.exporter;
        match credential {
            Credential::Session { name } => {
                users.get(&sessions.get(name).filter(|session| session.spec.expires_at > now())?.spec.user_id)
            }
            Credential::Token { sha256 } => {
                users.list().into_iter().find(|user| user.spec.api_tokens.iter().any(|token| is_live(token, sha256)))
            }
        }
    }

    /// With the rights that the user has at this moment.
    pub(crate) fn caller(&self, user_id: &str) -> Option<Caller> {
        let user = self.exporter.users.get(user_id)?;
        let (user_id, spec, groups) = (user.name_any(), &user.spec, self.exporter.groups.list());
        let through_groups = groups
            .iter()
            .filter(|group| group.spec.member_ids.contains(&user_id))
            .flat_map(|group| &group.spec.assigned_roles);
        let roles: Vec<_> =
            spec.assigned_roles.iter().chain(through_groups).filter_map(|id| self.exporter.roles.get(id)).collect();
        let by_default = if spec.email.is_empty() { &spec.username } else { &spec.email };
        Some(Caller {
            username: spec.username.clone(),
            kubernetes_username: spec.kubernetes_username.as_ref().unwrap_or(by_default).clone(),
            rights: Rights::of(roles.iter().map(|role| &role.spec), now()),
            token_expires_at: None,
            user_id,
        })
    }
}

pub async fn ensure_built_in_roles(exporter: &Exporter) -> Result<()> {
    for &level in Level::VARIANTS {
        let spec = built_in_role(level);
        let restore = |role: &mut Role| {
            role.spec =
                holdfast_model::resources::RoleSpec { assigned_to: role.spec.assigned_to.clone(), ..spec.clone() };
            Ok(())
        };
        exporter.roles.upsert(Role::new(&spec.id, spec.clone()), restore).await?;
    }
    Ok(())
}
