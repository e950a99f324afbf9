use http::{Method, StatusCode};

use super::MAX_BODY_BYTES;
use crate::live::MAX_STREAMS;

/// What is wrong with a request as HTTP, whatever the operation.
#[derive(Debug, thiserror::Error)]
pub enum Misuse {
    #[error("this address does not take {0}")]
    Method(Method),
    #[error("send the body as JSON, with `Content-Type: application/json`")]
    NotJson,
    #[error("the body is cut short, or longer than {MAX_BODY_BYTES} bytes")]
    TooLarge,
    #[error("it has changed since you read the ETag in If-Match; read it again")]
    Stale,
    #[error("{MAX_STREAMS} live streams are open, which is the limit; try again later")]
    TooManyStreams,
}

impl Misuse {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Method(_) => StatusCode::METHOD_NOT_ALLOWED,
            Self::NotJson => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Stale => StatusCode::PRECONDITION_FAILED,
            Self::TooManyStreams => StatusCode::TOO_MANY_REQUESTS,
        }
    }
}
