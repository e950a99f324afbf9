//! Everything of Holdfast that talks to a cluster or a disk.
//!
//! An operation is a method on [`Holdfast`] that takes the caller and checks permission itself. Pages, HTTP routes
//! and the CLI are thin adapters over those methods.
#![forbid(unsafe_code)]

mod access;
mod ai;
mod applications;
mod audit;
mod auth;
mod blobs;
mod clock;
mod cluster;
mod discovery;
mod error;
mod events;
mod exporter;
mod failures;
mod foreign;
mod heartbeat;
mod history;
mod holdfast;
pub mod http;
mod inbox;
mod ledger;
mod live;
mod notices;
mod notifications;
mod operators;
pub mod outbound;
mod plans;
mod queue;
mod replicas;
mod rollback;
mod settings;
mod shelf;
mod start_error;
mod trilio;
mod upkeep;
mod witness;

pub use auth::{Admin, Ceremony, Credential, Errand, OIDC_CALLBACK_PATH, OidcAnswer, RefusalReason, Visitor};
pub use clock::now;
pub use error::{Error, Result};
pub use exporter::{Own, Store};
pub use holdfast::{Holdfast, Options};
pub use live::Topic;
pub use start_error::StartError;
pub use upkeep::{Check, Contents, Installation, UpkeepError};
