//! What calls to other servers have in common: an address that someone typed, and the ways a call fails.

use std::net::IpAddr;

use jiff::SignedDuration;
use url::Url;

use crate::FieldError;

const MAX_ADDRESS_BYTES: usize = 2000;
const LONGEST_BACK_OFF: SignedDuration = SignedDuration::from_mins(10);
const LONGEST_RETRY_AFTER: SignedDuration = SignedDuration::from_hours(1);

/// Without the spaces and the byte order mark that come with pasted text.
pub fn pasted(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// The error does not repeat the text, which may be a secret.
pub fn parse_address(field: &str, text: &str) -> Result<Url, FieldError> {
    let text = pasted(text);
    if text.len() > MAX_ADDRESS_BYTES {
        return Err(FieldError::new(field, format!("must be at most {MAX_ADDRESS_BYTES} characters")));
    }
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.filter(|_| !text.contains(char::is_whitespace))
        .ok_or_else(|| FieldError::new(field, "must be one whole address that starts with https:// or http://"))
}

/// Whether the address is on this machine.
pub fn is_loopback(url: &Url) -> bool {
    // As text, since under a scheme such as `oci` the host is not parsed.
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// It quotes neither the address nor the reply, since either may hold a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("no answer came in time")]
    Timeout,
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("the answer was HTTP {code}{}", meaning(*code))]
    Status { code: u16, retry_after: Option<SignedDuration> },
    #[error("the answer did not follow the provider's protocol, or held no text")]
    Malformed,
    /// Nothing was sent.
    #[error("{0}")]
    NotReady(String),
}

fn meaning(code: u16) -> &'static str {
    match code {
        300..=399 => ", a redirect, which Holdfast does not follow",
        401 | 403 => ": the credentials were refused",
        404 | 410 => ": not found",
        429 => ": too many requests",
        _ => "",
    }
}

impl Failure {
    /// How long to wait after this many failures in a row. Nothing when asking again would change nothing.
    pub fn back_off(&self, failures: u32) -> Option<SignedDuration> {
        let doubling = SignedDuration::from_secs(1 << failures.saturating_sub(1).min(20)).min(LONGEST_BACK_OFF);
        match *self {
            Self::Status { code: 408 | 429 | 500.., retry_after } => {
                Some(doubling.max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)))
            }
            Self::Status { .. } => None,
            Self::Timeout | Self::Connection(_) | Self::Malformed | Self::NotReady(_) => Some(doubling),
        }
    }
}
