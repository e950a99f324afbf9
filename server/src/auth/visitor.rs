//! A browser that is signing in or out.

use std::net::IpAddr;

use axum::extract::FromRequestParts;
use holdfast_model::{
    access::{Actor, Caller, Proof},
    audit::{AuditKind, AuditRecord},
    resources::{DeviceMetadata, User},
};
use http::{header::USER_AGENT, request::Parts};
use jiff::SignedDuration;
use kube::ResourceExt;
use tower_sessions::Session;

use super::{is_live, limits::client_address, sessions};
use crate::{Error, Holdfast, Result, now};

const MAX_USER_AGENT_LENGTH: usize = 256;
/// Beyond this, a sign-in ends the user's oldest session.
const MAX_SESSIONS: usize = 50;

/// As an extractor, it counts against the rate limit on sign-ins.
pub struct Visitor {
    session: Session,
    address: IpAddr,
    pub(super) device: DeviceMetadata,
    /// Whoever is signed in in this browser already. An API token does not count: it must not add a way in.
    pub(super) caller: Option<Caller>,
}

impl FromRequestParts<Holdfast> for Visitor {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, holdfast: &Holdfast) -> Result<Self> {
        let address = client_address(parts);
        holdfast.limits.admit_sign_in(address)?;
        let user_agent = parts.headers.get(USER_AGENT).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let user_agent = user_agent.chars().take(MAX_USER_AGENT_LENGTH).collect();
        let caller = Caller::from_request_parts(parts, holdfast).await.ok();
        Ok(Self {
            session: parts.extensions.get::<Session>().ok_or(Error::Unauthenticated)?.clone(),
            address,
            device: DeviceMetadata { user_agent, label: String::new() },
            caller: caller.filter(|caller| matches!(caller.proof, Some(Proof::Session { .. }))),
        })
    }
}

impl Holdfast {
    pub(super) fn invited_by(&self, link_sha256: &str) -> Result<std::sync::Arc<User>> {
        let has_link = |user: &User| user.spec.enrollment.as_ref().is_some_and(|link| is_live(link, link_sha256));
        let mut users = self.exporter.users.list().into_iter();
        users.find(|user| has_link(user) && !user.spec.suspended).ok_or(Error::LinkUnusable)
    }

    /// Starts a session under a new ID. `means` says what proved who they are.
    pub(super) async fn let_in(&self, visitor: &Visitor, user: &User, means: &str) -> Result<()> {
        let lifetime = SignedDuration::from_hours(self.config().spec.sessions.lifetime_hours.into());
        sessions::sign_in(&visitor.session, &user.name_any(), visitor.device.clone(), lifetime).await?;
        let mut record = AuditRecord::new(now(), Actor::User(user.spec.username.clone()), AuditKind::SignIn, means);
        record.detail = format!("{}, from {}", visitor.device.name(), visitor.address);
        self.record(record).await;
        for oldest in self.sessions_of(&user.name_any()).iter().skip(MAX_SESSIONS) {
            self.exporter.sessions.delete(&oldest.name_any()).await?;
        }
        Ok(())
    }

    /// The audit log gets the cause, also where the visitor does not.
    pub(super) async fn note_refusal<T>(&self, visitor: &Visitor, means: &str, outcome: Result<T>) -> Result<T> {
        if let Err(error) = &outcome {
            let cause = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
            self.record_refusal(None, &format!("sign-in with {means}"), &format!("{cause} (from {})", visitor.address))
                .await;
        }
        outcome
    }

    pub async fn sign_out(&self, session: &Session, caller: Option<Caller>) -> Result<()> {
        session.flush().await?;
        if let Some(caller @ Caller { proof: Some(Proof::Session { .. }), .. }) = caller {
            self.record(AuditRecord::new(now(), caller.actor(), AuditKind::SignOut, "session")).await;
        }
        Ok(())
    }
}
