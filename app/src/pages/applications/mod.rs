mod detail;
mod graph;
mod layout;
mod list;
mod members;
pub mod parts;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/applications", get(list::page)).route("/applications/{id}", get(detail::page))
}
