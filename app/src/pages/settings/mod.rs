mod actions;
mod controllers;
mod page;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/settings", get(page::page))
}
