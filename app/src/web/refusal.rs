//! Every error of a page or an action becomes a [`Refusal`].

use axum::http::StatusCode;
use holdfast_model::{FieldError, access::Denied};
use holdfast_server::RefusalReason;
use leptos::server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};

use crate::{protocol::Refusal, text::capitalized};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

impl Refusal {
    pub(crate) fn of(status: StatusCode, message: impl std::fmt::Display) -> Self {
        Self::new(status.as_u16(), capitalized(message))
    }

    pub(crate) fn reason(&self) -> RefusalReason {
        RefusalReason(self.message.clone())
    }

    pub(crate) fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<holdfast_server::Error> for Refusal {
    fn from(error: holdfast_server::Error) -> Self {
        error.field_error().cloned().map_or_else(|| Self::of(error.status(), &error), Self::from)
    }
}

impl From<FieldError> for Refusal {
    fn from(FieldError { field, message }: FieldError) -> Self {
        Self { field: Some(field), ..Self::of(StatusCode::UNPROCESSABLE_ENTITY, message) }
    }
}

impl From<Denied> for Refusal {
    fn from(denied: Denied) -> Self {
        Self::of(StatusCode::FORBIDDEN, denied)
    }
}

impl FromServerFnError for Refusal {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        match error {
            ServerFnErrorErr::Args(_) | ServerFnErrorErr::Deserialization(_) => {
                Self::of(StatusCode::BAD_REQUEST, error)
            }
            _ => Self::of(StatusCode::INTERNAL_SERVER_ERROR, error),
        }
    }
}
