//! Signing in through Google or another OpenID provider.

use std::sync::Arc;

use holdfast_model::{
    access::{Actor, Admission, Claims, clean_name},
    audit::{AuditKind, AuditRecord},
    names::sha256_hex,
    resources::{Identity, IdentityProvider, OidcSettings, User},
};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{
    Visitor,
    provider::{Flow, Provider},
    spend_link,
};
use crate::{
    Error, Holdfast, Result,
    access::{Listed, new_user, usable_issuer},
    now,
};

/// Where the provider sends the browser back to.
pub const OIDC_CALLBACK_PATH: &str = "/login/callback";
pub const OIDC_SECRET: &str = "holdfast-oidc";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct OidcSecret {
    pub client_secret: String,
}

/// Why a browser is sent to the provider.
pub enum Errand<'a> {
    SignIn,
    AcceptInvitation {
        token: &'a str,
    },
    /// The identity is to become that of the person who is signed in.
    Link,
}

#[derive(Serialize, Deserialize)]
enum Warrant {
    Link { sha256: String },
    Session { user_id: String },
}

#[derive(Serialize, Deserialize)]
struct Trip {
    flow: Flow,
    issuer: String,
    /// What shows whose account the identity is for.
    warrant: Option<Warrant>,
    destination: String,
}

/// The query with which the provider sends the browser back.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OidcAnswer {
    state: String,
    code: String,
    error: Option<String>,
}

impl Holdfast {
    /// What to call the provider on a button, while people can sign in with it.
    pub fn provider_name(&self) -> Option<String> {
        let settings = &self.config().spec.oidc;
        let issuer = Url::parse(&usable_issuer(settings)?).ok()?;
        Some(if settings.provider() == IdentityProvider::OidcGoogle { "Google" } else { issuer.host_str()? }.to_owned())
    }

    async fn provider(&self, settings: &OidcSettings) -> Result<Provider> {
        usable_issuer(settings).ok_or_else(|| Error::Refused("signing in with a provider is switched off".into()))?;
        let stored: OidcSecret = self.secrets.read(OIDC_SECRET).await?.unwrap_or_default();
        let secret = Some(stored.client_secret.trim().to_owned()).filter(|secret| !secret.is_empty());
        Provider::discover(settings, secret, self.origin() + OIDC_CALLBACK_PATH)
            .await
            .map_err(Error::ProviderUnreachable)
    }

    /// Returns where to send the browser, and what it must bring back in a cookie.
    pub async fn begin_oidc(
        &self,
        visitor: &Visitor,
        errand: Errand<'_>,
        destination: String,
    ) -> Result<(Url, String)> {
        let settings = self.config().spec.oidc.clone();
        let begun = async {
            let warrant = match errand {
                Errand::SignIn => None,
                Errand::AcceptInvitation { token } => {
                    let sha256 = sha256_hex(token.trim());
                    self.invited_by(&sha256).map(|_| Some(Warrant::Link { sha256 }))?
                }
                Errand::Link => Some(Warrant::Session {
                    user_id: visitor.caller.as_ref().ok_or(Error::NeedsSession)?.user_id.clone(),
                }),
            };
            let (url, flow) = self.provider(&settings).await?.begin();
            Ok((url, self.seal(Trip { flow, issuer: settings.issuer.clone(), warrant, destination }).await?))
        };
        self.note_refusal(visitor, &settings.issuer, begun.await).await
    }

    /// Returns where the person was going.
    pub async fn finish_oidc(&self, visitor: &Visitor, cookie: &str, answer: &OidcAnswer) -> Result<String> {
        let settings = self.config().spec.oidc.clone();
        let checked = async {
            let pending = self.unseal::<Trip>(cookie).await?;
            let trip = &pending.state;
            if sha256_hex(&answer.state) != sha256_hex(&trip.flow.state) || trip.issuer != settings.issuer {
                return Err(Error::CeremonyOver);
            }
            if let Some(error) = &answer.error {
                return Err(Error::SignInRefused(format!("the provider answered {error}").into()));
            }
            let claims = self.provider(&settings).await?.finish(&trip.flow, &answer.code).await;
            let claims = claims.map_err(Error::SignInRefused)?;
            self.spend(&pending).await?;
            Ok((self.user_with(visitor, &settings, &claims, &trip.warrant).await?, pending.state.destination))
        };
        let (user, destination) = self.note_refusal(visitor, &settings.issuer, checked.await).await?;
        self.let_in(visitor, &user, &settings.issuer).await.map(|()| destination)
    }

    async fn user_with(
        &self,
        visitor: &Visitor,
        settings: &OidcSettings,
        claims: &Claims,
        warrant: &Option<Warrant>,
    ) -> Result<Arc<User>> {
        let (_turn, users) = (self.access_turns.lock().await, &self.exporter.users);
        let proven = match warrant {
            None => None,
            Some(Warrant::Link { sha256 }) => Some(self.invited_by(sha256)?.name_any()),
            Some(Warrant::Session { user_id }) => {
                let is_still_in = visitor.caller.as_ref().is_some_and(|caller| caller.user_id == *user_id);
                Some(is_still_in.then(|| user_id.clone()).ok_or(Error::NeedsSession)?)
            }
        };
        let identity = Identity {
            provider: settings.provider(),
            issuer: Some(settings.issuer.clone()),
            subject: Some(claims.subject.clone()),
        };
        let (before, user) = match self.directory().admit(settings, claims, proven.as_deref())? {
            Admission::Known { user_id } => return users.require(&user_id),
            Admission::Link { user_id } => {
                let before = users.require(&user_id)?.audited().1;
                let linked = users.update(&user_id, |User { spec, .. }| {
                    spec.identity = identity.clone();
                    if let Some(Warrant::Link { sha256 }) = warrant { spend_link(spec, sha256) } else { Ok(()) }
                });
                (before, linked.await?)
            }
            Admission::Create { email } => {
                let mut user = new_user(&email, &email);
                user.spec.fullname = clean_name("name", &claims.name).unwrap_or_default();
                user.spec.assigned_roles = Vec::from_iter(settings.default_role.clone());
                user.spec.identity = identity;
                (Value::Null, users.create(user).await?)
            }
        };
        let ((target, after), actor) = (user.audited(), Actor::User(user.spec.username.clone()));
        self.record(AuditRecord { before, after, ..AuditRecord::new(now(), actor, AuditKind::Change, target) }).await;
        Ok(user)
    }
}
