mod actions;
mod controllers;
mod general;
mod joins;
pub mod parts;
mod sign_in;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/settings", get(general::page)).route("/settings/sign-in", get(sign_in::page))
}
