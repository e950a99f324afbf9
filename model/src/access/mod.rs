//! Who is acting, and what they may do.

mod action;
mod caller;
mod directory;
mod explanation;
mod guard;
mod newcomer;
mod reach;
mod rights;
mod terms;
mod views;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    action::Action,
    caller::{Caller, Denied, Proof},
    directory::Directory,
    explanation::{Effect, Reason, Verdict},
    guard::{Guard, Overreach},
    newcomer::{Admission, Claims, TurnedAway},
    reach::Reach,
    rights::{Rights, built_in_role},
    terms::*,
    views::*,
};

/// Who did something, and how sure Holdfast is of that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "name", rename_all = "camelCase")]
pub enum Actor {
    /// Signed in to Holdfast.
    User(String),
    /// Authenticated by the API server, as the witness saw.
    Kubernetes(String),
    /// Only the program is known, by the name that it gave itself.
    FieldManager(String),
    /// The clock or a reconciler.
    Holdfast,
    Unknown,
}

impl Actor {
    /// Whether it is an authenticated identity.
    pub fn is_known(&self) -> bool {
        matches!(self, Self::User(_) | Self::Kubernetes(_))
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(name) | Self::Kubernetes(name) => f.write_str(name),
            Self::FieldManager(name) => write!(f, "{name} (field manager)"),
            Self::Holdfast => f.write_str("Holdfast"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}
