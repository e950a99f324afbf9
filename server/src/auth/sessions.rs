//! tower-sessions over UserSession resources.

use std::{fmt, sync::Arc};

use async_trait::async_trait;
use holdfast_model::resources::{DeviceMetadata, SessionSpec, UserSession};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use time::OffsetDateTime;
use tower_sessions::{
    Expiry, Session, SessionManagerLayer, SessionStore,
    cookie::SameSite,
    session::{Id, Record},
    session_store,
};

use crate::{Holdfast, Result, Store, clock::sleep_until, now};

/// `lastSeenAt` is written no more often than this.
const TOUCH_INTERVAL: SignedDuration = SignedDuration::from_mins(15);
const PRUNE_RETRY: SignedDuration = SignedDuration::from_mins(1);
const SIGNED_IN: &str = "signedIn";

#[derive(Serialize, Deserialize)]
struct SignedIn {
    user_id: String,
    device: DeviceMetadata,
}

/// One way, so that reading the resource does not give the cookie.
pub fn resource_name(id: &Id) -> String {
    let digest: [u8; 32] = Sha256::digest(id.0.to_le_bytes()).into();
    uuid::Builder::from_custom_bytes(std::array::from_fn(|position| digest[position])).into_uuid().to_string()
}

pub fn session_layer(holdfast: &Holdfast) -> SessionManagerLayer<Sessions> {
    let is_secure = holdfast.public_url().scheme() == "https";
    SessionManagerLayer::new(Sessions(holdfast.exporter.sessions.clone()))
        // The prefix keeps a neighbouring subdomain from planting a session of its own.
        .with_name(if is_secure { "__Host-holdfast" } else { "holdfast" })
        // Not Strict: a link from a refusal or a chat must open signed in.
        .with_same_site(SameSite::Lax)
        .with_secure(is_secure)
}

fn offset_date_time(time: Timestamp) -> OffsetDateTime {
    std::time::SystemTime::from(time).into()
}

/// Starts a session under a new ID.
pub async fn sign_in(session: &Session, user_id: &str, device: DeviceMetadata, lifetime: SignedDuration) -> Result<()> {
    session.flush().await?;
    session.cycle_id().await?;
    session.set_expiry(Some(Expiry::AtDateTime(offset_date_time(now() + lifetime))));
    session.insert(SIGNED_IN, SignedIn { user_id: user_id.to_owned(), device }).await?;
    Ok(session.save().await?)
}

pub fn touch(holdfast: &Holdfast, name: &str) {
    let is_due = |session: &UserSession| session.spec.last_seen_at + TOUCH_INTERVAL < now();
    let (store, name) = (holdfast.exporter.sessions.clone(), name.to_owned());
    if store.get(&name).is_some_and(|session| is_due(&session)) {
        holdfast.spawn(async move {
            let touched = store.update(&name, |session| {
                if is_due(session) {
                    session.spec.last_seen_at = now();
                }
                Ok(())
            });
            if let Err(error) = touched.await {
                tracing::debug!(%error, "could not update a session's lastSeenAt");
            }
        });
    }
}

pub async fn prune_sessions(holdfast: Holdfast) {
    let store = &holdfast.exporter.sessions;
    let changes = store.changes();
    loop {
        let mut next = Vec::new();
        for session in store.list() {
            if session.spec.expires_at > now() {
                next.push(session.spec.expires_at);
            } else if store.delete(&session.name_any()).await.is_err() {
                next.push(now() + PRUNE_RETRY);
            }
        }
        tokio::select! {
            _ = changes.take() => {}
            () = sleep_until(next.into_iter().min()) => {}
        }
    }
}

#[derive(Clone)]
pub struct Sessions(Arc<Store<UserSession>>);

impl fmt::Debug for Sessions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sessions")
    }
}

fn backend(error: impl ToString) -> session_store::Error {
    session_store::Error::Backend(error.to_string())
}

#[async_trait]
impl SessionStore for Sessions {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        let signed_in = record.data.get(SIGNED_IN).cloned().unwrap_or_default();
        let SignedIn { user_id, device } = serde_json::from_value(signed_in).map_err(backend)?;
        let (name, now) = (resource_name(&record.id), now());
        let expires_at = Timestamp::from_second(record.expiry_date.unix_timestamp()).map_err(backend)?;
        let spec = SessionSpec {
            id: name.clone(),
            user_id,
            device_metadata: device,
            expires_at,
            created_at: now,
            last_seen_at: now,
        };
        self.0.create(UserSession::new(&name, spec)).await.map(drop).map_err(backend)
    }

    /// A session holds only who signed in, which never changes. Saving must not bring a revoked one back.
    async fn save(&self, _record: &Record) -> session_store::Result<()> {
        Ok(())
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let Some(session) = self.0.get(&resource_name(id)).filter(|session| session.spec.expires_at > now()) else {
            return Ok(None);
        };
        let signed_in =
            SignedIn { user_id: session.spec.user_id.clone(), device: session.spec.device_metadata.clone() };
        let data = [(SIGNED_IN.to_owned(), serde_json::to_value(signed_in).map_err(backend)?)].into();
        Ok(Some(Record { id: *id, data, expiry_date: offset_date_time(session.spec.expires_at) }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        match self.0.get(&resource_name(id)) {
            Some(session) => self.0.delete(&session.name_any()).await.map_err(backend),
            None => Ok(()),
        }
    }
}
