//! What the server and the islands say to each other.

use serde::{Deserialize, Serialize};

/// Where server functions live.
pub const ACTIONS_PATH: &str = "/actions/";
pub const LIVE_PATH: &str = "/live";
/// Holds the browser's IANA time zone.
pub const ZONE_COOKIE: &str = "holdfast_zone";

/// An action succeeded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Done {
    /// Where to go next. Without it, the page is refreshed.
    pub destination: Option<String>,
    pub toast: Option<String>,
    pub reveal: Option<Reveal>,
}

/// A link or a token, which is shown once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reveal {
    pub title: String,
    pub advice: String,
    pub secret: String,
}

impl Done {
    pub fn saying(toast: impl Into<String>) -> Self {
        Self { toast: Some(toast.into()), ..Self::default() }
    }

    pub fn then_visit(self, destination: impl Into<String>) -> Self {
        Self { destination: Some(destination.into()), ..self }
    }
}

/// Why an action or a page was refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    /// The HTTP status, or 0 when no answer came.
    pub status: u16,
    /// The form field at fault.
    pub field: Option<String>,
    /// The server's own layers answer with an RFC 9457 problem, which calls it `detail`.
    #[serde(alias = "detail")]
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, field: None, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ceremony {
    Enroll,
    Add,
    SignIn,
}

/// The server's half of a passkey ceremony.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Challenge {
    pub id: String,
    /// The `publicKey` options, as JSON.
    pub options: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PasskeySetup {
    pub ceremony: Ceremony,
    pub begin_path: String,
    pub finish_path: String,
    /// Passkeys work at this origin alone.
    pub public_origin: String,
    pub destination: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LiveSetup {
    /// The changes that this page shows.
    pub topics: Vec<String>,
    /// How often to refresh unprompted.
    pub poll_seconds: u32,
    /// The server's clock, which relative times go by.
    pub now_second: i64,
}
