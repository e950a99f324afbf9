mod detail;
mod list;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/operators", get(list::page)).route("/operators/{name}", get(detail::page))
}

pub fn operator_path(name: &str) -> String {
    format!("/operators/{name}")
}
