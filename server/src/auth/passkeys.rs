//! The two WebAuthn ceremonies: creating a passkey, and signing in with one and no username.

use base64::{Engine, prelude::BASE64_STANDARD};
use holdfast_model::{
    FieldError,
    access::Actor,
    audit::{AuditKind, AuditRecord},
    names::sha256_hex,
    resources::{PasskeySpec, User, UserPasskey},
};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;
use uuid::Uuid;
use webauthn_rs::prelude::{
    Credential, CredentialID, DiscoverableAuthentication, Passkey, PasskeyRegistration, PublicKeyCredential, Webauthn,
    WebauthnBuilder,
};
use webauthn_rs_proto::ResidentKeyRequirement;

use super::{Visitor, spend_link};
use crate::{Error, Holdfast, Result, now};

const MEANS: &str = "a passkey";
const MAX_PASSKEYS: usize = 20;

/// What the browser needs to call its authenticator, and the ID to answer under.
pub struct Ceremony {
    pub id: String,
    pub options: serde_json::Value,
}

#[derive(Serialize, Deserialize)]
struct NewPasskey {
    user_id: String,
    /// Nothing when the user is signed in instead.
    link_sha256: Option<String>,
    registration: PasskeyRegistration,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    authentication: DiscoverableAuthentication,
}

fn refused(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::SignInRefused(cause.into())
}

fn resource_name(credential_id: &[u8]) -> String {
    sha256_hex(credential_id)[..40].to_owned()
}

pub fn relying_party(public_url: &Url) -> Result<Webauthn, FieldError> {
    let refuse = |message: &str| FieldError::new("--public-url", format!("{public_url} {message}"));
    let domain = public_url.domain().ok_or_else(|| refuse("needs a host name, as passkeys refuse an IP address"))?;
    if public_url.scheme() != "https"
        && !(public_url.scheme() == "http" && domain.rsplit('.').next() == Some("localhost"))
    {
        return Err(refuse("must be https, as browsers offer passkeys over http on localhost alone"));
    }
    if public_url.path() != "/" {
        return Err(refuse("must have no path"));
    }
    let built = WebauthnBuilder::new(domain, public_url).and_then(|builder| builder.rp_name("Holdfast").build());
    built.map_err(|error| refuse(&error.to_string()))
}

impl Holdfast {
    /// For the person whom the link is for.
    pub async fn begin_enrollment(&self, visitor: &Visitor, token: &str) -> Result<Ceremony> {
        let link_sha256 = sha256_hex(token.trim());
        let user = self.note_refusal(visitor, "a link", self.invited_by(&link_sha256)).await?;
        self.begin_passkey(&user, Some(link_sha256), None).await
    }

    /// For the person who is signed in.
    pub async fn begin_another_passkey(&self, visitor: &Visitor) -> Result<Ceremony> {
        let user = self.exporter.users.require(&visitor.caller.as_ref().ok_or(Error::NeedsSession)?.user_id)?;
        let held = self.passkeys_of(&user.name_any());
        if held.len() >= MAX_PASSKEYS {
            return Err(Error::Refused(format!("a user can have {MAX_PASSKEYS} passkeys; remove one first")));
        }
        let held = held.iter().filter_map(|passkey| BASE64_STANDARD.decode(&passkey.spec.credential_id).ok());
        self.begin_passkey(&user, None, Some(held.collect())).await
    }

    async fn begin_passkey(
        &self,
        user: &User,
        link_sha256: Option<String>,
        held: Option<Vec<CredentialID>>,
    ) -> Result<Ceremony> {
        // Each passkey gets a handle of its own, so that a new one never overwrites an old one in the authenticator.
        let name = &user.spec.username;
        let started = self.relying_party.start_passkey_registration(Uuid::new_v4(), name, name, held);
        let (mut challenge, registration) = started.map_err(refused)?;
        // Signing in without a username needs a key that the authenticator can find by itself.
        if let Some(selection) = &mut challenge.public_key.authenticator_selection {
            (selection.resident_key, selection.require_resident_key) = (Some(ResidentKeyRequirement::Required), true);
        }
        let id = self.seal(NewPasskey { user_id: user.name_any(), link_sha256, registration }).await?;
        Ok(Ceremony { id, options: serde_json::to_value(challenge.public_key)? })
    }

    /// A link signs the person in as well.
    pub async fn finish_passkey(&self, visitor: &Visitor, ceremony: &str, credential: &str) -> Result<()> {
        self.note_refusal(visitor, "a new passkey", self.store_passkey(visitor, ceremony, credential).await).await
    }

    async fn store_passkey(&self, visitor: &Visitor, ceremony: &str, credential: &str) -> Result<()> {
        let pending = self.unseal(ceremony).await?;
        let NewPasskey { user_id, link_sha256, registration } = &pending.state;
        let answer = serde_json::from_str(credential).map_err(refused)?;
        let passkey = self.relying_party.finish_passkey_registration(&answer, registration).map_err(refused)?;
        let (name, credential) = (resource_name(passkey.cred_id()), Credential::from(passkey));
        if self.exporter.passkeys.get(&name).is_some() {
            return Err(refused("a passkey with that ID is registered already"));
        }
        self.spend(&pending).await?;
        let user = match link_sha256 {
            Some(link) => self.exporter.users.update(user_id, |user| spend_link(&mut user.spec, link)).await?,
            None if visitor.caller.as_ref().is_some_and(|caller| caller.user_id == *user_id) => {
                self.exporter.users.require(user_id)?
            }
            None => return Err(Error::NeedsSession),
        };
        let spec = PasskeySpec {
            id: name.clone(),
            credential_id: BASE64_STANDARD.encode(&credential.cred_id),
            user_id: user_id.clone(),
            public_key: serde_json::to_string(&credential)?,
            sign_count: credential.counter.into(),
            device_metadata: visitor.device.clone(),
            created_at: now(),
            last_used_at: None,
        };
        self.exporter.passkeys.create(UserPasskey::new(&name, spec)).await?;
        let username = &user.spec.username;
        let added =
            AuditRecord::new(now(), Actor::User(username.clone()), AuditKind::Change, format!("passkey of {username}"));
        self.record(AuditRecord { after: json!({ "label": visitor.device.name() }), ..added }).await;
        if link_sha256.is_some() { self.let_in(visitor, &user, "a link").await } else { Ok(()) }
    }

    pub async fn begin_sign_in(&self, _: &Visitor) -> Result<Ceremony> {
        let (challenge, authentication) = self.relying_party.start_discoverable_authentication().map_err(refused)?;
        Ok(Ceremony {
            id: self.seal(Signature { authentication }).await?,
            options: serde_json::to_value(challenge.public_key)?,
        })
    }

    pub async fn finish_sign_in(&self, visitor: &Visitor, ceremony: &str, credential: &str) -> Result<()> {
        let user = self.note_refusal(visitor, MEANS, self.check_signature(ceremony, credential).await).await?;
        self.let_in(visitor, &user, MEANS).await
    }

    async fn check_signature(&self, ceremony: &str, credential: &str) -> Result<std::sync::Arc<User>> {
        let pending = self.unseal::<Signature>(ceremony).await?;
        let answer: PublicKeyCredential = serde_json::from_str(credential).map_err(refused)?;
        let name = resource_name(answer.get_credential_id());
        let stored = self.exporter.passkeys.get(&name).ok_or_else(|| refused("the passkey is unknown"))?;
        let user = self.exporter.users.get(&stored.spec.user_id).ok_or_else(|| refused("its user is gone"))?;
        let refused_to_user = |cause: &dyn std::fmt::Display| refused(format!("{}: {cause}", user.spec.username));
        let counter = stored.spec.sign_count.try_into().map_err(refused)?;
        let passkey =
            Passkey::from(Credential { counter, ..serde_json::from_str(&stored.spec.public_key).map_err(refused)? });
        let authentication = pending.state.authentication.clone();
        let checked = self.relying_party.finish_discoverable_authentication_v2(&answer, authentication, &passkey);
        let counter = i64::from(checked.map_err(|error| refused_to_user(&error))?.counter());
        if user.spec.suspended {
            return Err(refused_to_user(&"the user is suspended"));
        }
        self.spend(&pending).await?;
        let used = self.exporter.passkeys.update(&name, |UserPasskey { spec, .. }| {
            // The check above saw the counter as it was a moment ago. One that is always zero counts nothing.
            if counter <= spec.sign_count && spec.sign_count > 0 {
                return Err(refused_to_user(&"the passkey's counter went backwards, so it may be a copy"));
            }
            (spec.sign_count, spec.last_used_at) = (counter, Some(now()));
            Ok(())
        });
        used.await.map(|_| user.clone())
    }
}
