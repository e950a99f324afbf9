mod actions;
mod inbox;
mod kinds;
mod webhooks;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/notifications", get(inbox::page)).route("/settings/notifications", get(webhooks::page))
}
