//! The two WebAuthn ceremonies: enrolling from a link, and signing in without a username.

use std::{collections::VecDeque, fmt::Display};

use base64::{Engine, prelude::BASE64_STANDARD};
use holdfast_model::{
    FieldError,
    names::sha256_hex,
    resources::{DeviceMetadata, PasskeySpec, UserPasskey},
};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use parking_lot::Mutex;
use tower_sessions::Session;
use url::Url;
use uuid::Uuid;
use webauthn_rs::prelude::{
    Credential, DiscoverableAuthentication, Passkey, PasskeyRegistration, PublicKeyCredential, Webauthn,
    WebauthnBuilder,
};
use webauthn_rs_proto::ResidentKeyRequirement;

use super::{is_live, random_token, sessions};
use crate::{Error, Holdfast, Result, now};

const CEREMONY_LIFETIME: SignedDuration = SignedDuration::from_mins(5);
/// Strangers can begin ceremonies, so the oldest make room.
const MAX_OPEN_CEREMONIES: usize = 4096;
const MAX_USER_AGENT_LENGTH: usize = 256;

/// What the browser needs to call its authenticator, and the ID to answer under.
pub struct Ceremony {
    pub id: String,
    pub options: serde_json::Value,
}

enum Awaiting {
    NewPasskey { user_id: String, link_sha256: String, state: PasskeyRegistration },
    Signature(DiscoverableAuthentication),
}

pub struct Passkeys {
    webauthn: Webauthn,
    /// Oldest first.
    open: Mutex<VecDeque<(String, Timestamp, Awaiting)>>,
}

fn refused(cause: impl Display) -> Error {
    tracing::info!(%cause, "passkey refused");
    Error::SignInRefused
}

fn resource_name(credential_id: &[u8]) -> String {
    sha256_hex(credential_id)[..40].to_owned()
}

fn device(user_agent: &str) -> DeviceMetadata {
    DeviceMetadata { user_agent: user_agent.chars().take(MAX_USER_AGENT_LENGTH).collect() }
}

impl Passkeys {
    pub fn new(public_url: &Url) -> Result<Self, FieldError> {
        let refuse = |message: &str| FieldError::new("--public-url", format!("{public_url} {message}"));
        let domain =
            public_url.domain().ok_or_else(|| refuse("needs a host name, as passkeys refuse an IP address"))?;
        if public_url.scheme() != "https"
            && !(public_url.scheme() == "http" && domain.rsplit('.').next() == Some("localhost"))
        {
            return Err(refuse("must be https, as browsers offer passkeys over http on localhost alone"));
        }
        if public_url.path() != "/" {
            return Err(refuse("must have no path"));
        }
        let built = WebauthnBuilder::new(domain, public_url).and_then(|builder| builder.rp_name("Holdfast").build());
        Ok(Self { webauthn: built.map_err(|error| refuse(&error.to_string()))?, open: Mutex::default() })
    }

    fn begin(&self, awaiting: Awaiting, options: &impl serde::Serialize) -> Result<Ceremony> {
        let (id, now, mut open) = (random_token(), now(), self.open.lock());
        while open.len() >= MAX_OPEN_CEREMONIES || open.front().is_some_and(|(_, expiry, _)| *expiry <= now) {
            open.pop_front();
        }
        open.push_back((id.clone(), now + CEREMONY_LIFETIME, awaiting));
        Ok(Ceremony { id, options: serde_json::to_value(options)? })
    }

    /// Each ceremony can be answered once.
    fn take(&self, id: &str) -> Option<Awaiting> {
        let mut open = self.open.lock();
        let position = open.iter().position(|(own, ..)| own == id)?;
        open.remove(position).filter(|(_, expiry, _)| *expiry > now()).map(|(.., awaiting)| awaiting)
    }
}

impl Holdfast {
    pub(crate) fn check_origin(&self, origin: &str) -> Result<()> {
        let public_url = self.public_url().origin().ascii_serialization();
        if origin == public_url { Ok(()) } else { Err(Error::WrongOrigin { origin: origin.to_owned(), public_url }) }
    }

    pub fn begin_enrollment(&self, origin: &str, token: &str) -> Result<Ceremony> {
        self.check_origin(origin)?;
        let (link_sha256, users) = (sha256_hex(token.trim()), self.exporter.users.list());
        let invited =
            users.iter().find(|user| user.spec.enrollment.as_ref().is_some_and(|link| is_live(link, &link_sha256)));
        let user = invited.ok_or(Error::LinkUnusable)?;
        // Each passkey gets a handle of its own, so that a new one never overwrites an old one in the authenticator.
        let started = self.passkeys.webauthn.start_passkey_registration(
            Uuid::new_v4(),
            &user.spec.username,
            &user.spec.username,
            None,
        );
        let (mut challenge, state) = started.map_err(refused)?;
        // Signing in without a username needs a key that the authenticator can find by itself.
        if let Some(selection) = &mut challenge.public_key.authenticator_selection {
            (selection.resident_key, selection.require_resident_key) = (Some(ResidentKeyRequirement::Required), true);
        }
        self.passkeys
            .begin(Awaiting::NewPasskey { user_id: user.name_any(), link_sha256, state }, &challenge.public_key)
    }

    pub async fn finish_enrollment(
        &self,
        session: &Session,
        ceremony_id: &str,
        credential: &str,
        user_agent: &str,
    ) -> Result<()> {
        let Some(Awaiting::NewPasskey { user_id, link_sha256, state }) = self.passkeys.take(ceremony_id) else {
            return Err(refused("no such ceremony"));
        };
        let answer = serde_json::from_str(credential).map_err(refused)?;
        let passkey = self.passkeys.webauthn.finish_passkey_registration(&answer, &state).map_err(refused)?;
        let spent = self.exporter.users.update(&user_id, |user| {
            user.spec.enrollment.take().filter(|link| is_live(link, &link_sha256)).map(drop).ok_or(Error::LinkUnusable)
        });
        spent.await?;
        let (name, credential) = (resource_name(passkey.cred_id()), Credential::from(passkey));
        let spec = PasskeySpec {
            id: name.clone(),
            credential_id: BASE64_STANDARD.encode(&credential.cred_id),
            user_id: user_id.clone(),
            public_key: serde_json::to_string(&credential)?,
            sign_count: credential.counter.into(),
            device_metadata: device(user_agent),
            created_at: now(),
            last_used_at: None,
        };
        self.exporter.passkeys.create(UserPasskey::new(&name, spec)).await?;
        sessions::sign_in(session, &user_id, device(user_agent)).await
    }

    pub fn begin_sign_in(&self, origin: &str) -> Result<Ceremony> {
        self.check_origin(origin)?;
        let (challenge, state) = self.passkeys.webauthn.start_discoverable_authentication().map_err(refused)?;
        self.passkeys.begin(Awaiting::Signature(state), &challenge.public_key)
    }

    pub async fn finish_sign_in(
        &self,
        session: &Session,
        ceremony_id: &str,
        credential: &str,
        user_agent: &str,
    ) -> Result<()> {
        let Some(Awaiting::Signature(state)) = self.passkeys.take(ceremony_id) else {
            return Err(refused("no such ceremony"));
        };
        let answer: PublicKeyCredential = serde_json::from_str(credential).map_err(refused)?;
        let stored = self
            .exporter
            .passkeys
            .get(&resource_name(answer.get_credential_id()))
            .ok_or_else(|| refused("unknown passkey"))?;
        let user = self.exporter.users.get(&stored.spec.user_id).ok_or_else(|| refused("its user is gone"))?;
        let counter = stored.spec.sign_count.try_into().map_err(refused)?;
        let passkey =
            Passkey::from(Credential { counter, ..serde_json::from_str(&stored.spec.public_key).map_err(refused)? });
        let result =
            self.passkeys.webauthn.finish_discoverable_authentication_v2(&answer, state, &passkey).map_err(refused)?;
        let name = stored.name_any();
        let used = self.exporter.passkeys.update(&name, |passkey| {
            passkey.spec.sign_count = passkey.spec.sign_count.max(result.counter().into());
            passkey.spec.last_used_at = Some(now());
            Ok(())
        });
        used.await?;
        sessions::sign_in(session, &user.name_any(), device(user_agent)).await
    }
}
