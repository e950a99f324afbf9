use axum::{
    Extension, Json,
    response::{IntoResponse, Response},
};
use holdfast_model::{
    FieldError, Problem,
    access::{Denied, Overreach, TurnedAway},
    plans::Unavailable,
};
use http::{StatusCode, header};

use crate::RefusalReason;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was not carried out. The text is fit to show to the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("sign in, or send an API token as `Authorization: Bearer`")]
    Unauthenticated,
    /// The cause goes to the audit log alone.
    #[error("that sign-in was not accepted; try again")]
    SignInRefused(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("this sign-in is used, has expired or began in another browser; start again")]
    CeremonyOver,
    #[error("too many attempts to sign in; wait a moment")]
    TooManyAttempts,
    #[error("the sign-in provider could not be used; an Admin finds the cause in the audit log")]
    ProviderUnreachable(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    TurnedAway(#[from] TurnedAway),
    #[error("this has to be done in a browser in which you are signed in")]
    NeedsSession,
    #[error("a request that carries a session's cookie must name its Origin")]
    NoOrigin,
    #[error(transparent)]
    Overreach(#[from] Overreach),
    #[error("that is the last way into this account; add another first")]
    LastWayIn,
    #[error("this link is used or has expired; ask for a new one")]
    LinkUnusable,
    #[error(
        "this page was opened at {origin}, but Holdfast's public URL is {public_url}; use that, or change --public-url"
    )]
    WrongOrigin { origin: String, public_url: String },
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error("there is no {what} {id:?}")]
    NotFound { what: String, id: String },
    #[error(transparent)]
    Invalid(#[from] FieldError),
    #[error(transparent)]
    NotNow(#[from] Unavailable),
    #[error("it was changed after you opened it; reload to see how")]
    Outdated,
    /// Why it cannot be done as things stand.
    #[error("{0}")]
    Refused(String),
    #[error("generation {generation} has no snapshot; retained: {retained}")]
    NoSnapshot { generation: i64, retained: String },
    #[error("the stored blob {path} is damaged: {cause}")]
    Damaged { path: String, cause: String },
    #[error("{object} was encrypted with a key that the Secret {secret} no longer holds; put it back and restart")]
    KeyLost { object: String, secret: &'static str },
    #[error("Holdfast is still reading the cluster; try again in a moment")]
    NotReady,
    #[error("no replica leads just now, so nothing was changed; try again in a moment")]
    NoLeader,
    #[error("the leading replica went away before it answered; look whether it was done before you try again")]
    LeaderLost,
    #[error("cannot tell: a plan is unreadable, or is still going into or out of force")]
    Undecided,
    #[error(transparent)]
    Misuse(#[from] crate::http::Misuse),
    #[error("{}", crate::cluster::describe(.0))]
    Cluster(#[from] kube::Error),
    #[error(transparent)]
    Helm(#[from] crate::trilio::HelmError),
    #[error("the API server did not answer in time")]
    Timeout(#[from] tokio::time::error::Elapsed),
    #[error("storage failed: {0}")]
    Storage(#[from] object_store::Error),
    #[error("stored data is unreadable: {0}")]
    Encoding(#[from] serde_json::Error),
    #[error("the session could not be stored: {0}")]
    Session(#[from] tower_sessions::session::Error),
    #[error("the witness's certificate could not be made: {0}")]
    Certificate(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("the operation was interrupted")]
    Interrupted(#[from] tokio::task::JoinError),
}

impl Error {
    pub(crate) fn not_found(what: impl Into<String>, id: &str) -> Self {
        Self::NotFound { what: what.into(), id: id.to_owned() }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::Misuse(misuse) => misuse.status(),
            // Holdfast's own account lacks a right, or a policy objects, so trying again will not help.
            Self::Cluster(_) if self.api_code() == Some(403) => StatusCode::CONFLICT,
            Self::Unauthenticated
            | Self::SignInRefused(_)
            | Self::CeremonyOver
            | Self::LinkUnusable
            | Self::TurnedAway(_)
            | Self::NeedsSession => StatusCode::UNAUTHORIZED,
            Self::Denied(_)
            | Self::Overreach(Overreach::Grants(_) | Overreach::Outlasts(_) | Overreach::Removes(_))
            | Self::NotNow(Unavailable::Denied(_) | Unavailable::OwnRequest)
            | Self::NoOrigin
            | Self::WrongOrigin { .. } => StatusCode::FORBIDDEN,
            Self::NotFound { .. } | Self::NoSnapshot { .. } => StatusCode::NOT_FOUND,
            Self::Overreach(Overreach::LastAdmin)
            | Self::LastWayIn
            | Self::NotNow(_)
            | Self::Outdated
            | Self::Refused(_)
            | Self::KeyLost { .. }
            | Self::Helm(_) => StatusCode::CONFLICT,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::TooManyAttempts => StatusCode::TOO_MANY_REQUESTS,
            Self::Damaged { .. } | Self::Encoding(_) | Self::Certificate(_) | Self::Interrupted(_) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            Self::NotReady
            | Self::Undecided
            | Self::NoLeader
            | Self::LeaderLost
            | Self::ProviderUnreachable(_)
            | Self::Cluster(_)
            | Self::Timeout(_)
            | Self::Storage(_)
            | Self::Session(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn field_error(&self) -> Option<&FieldError> {
        match self {
            Self::Invalid(error) => Some(error),
            _ => None,
        }
    }
}

/// An RFC 9457 problem.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status();
        let problem = Problem {
            status: status.as_u16(),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            detail: self.to_string(),
            field: self.field_error().map(|error| error.field.clone()),
        };
        let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let reason = Extension(RefusalReason(problem.detail.clone()));
        (status, challenge, reason, [(header::CONTENT_TYPE, Problem::MEDIA_TYPE)], Json(problem)).into_response()
    }
}
