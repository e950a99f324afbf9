//! From HTTP to pages and server functions.

pub mod actions;
pub mod assets;
mod live;
mod location;
mod preferences;
mod refusal;
mod visit;

use axum::{
    Router,
    routing::{get, post},
};
use holdfast_server::Holdfast;
pub use location::*;
pub use preferences::*;
pub use refusal::*;
pub use visit::*;

use crate::{
    pages,
    protocol::{ACTIONS_PATH, LIVE_PATH},
};

/// The whole dashboard. It needs a session layer around it.
pub fn router() -> Router<Holdfast> {
    pages::routes()
        .route(&format!("{ACTIONS_PATH}{{*name}}"), post(actions::dispatch))
        .route(LIVE_PATH, get(live::stream))
        .route("/assets/{version}/{*path}", get(assets::serve))
}
