mod actions;
mod preview;
mod settings;
pub mod summary;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

const SETTINGS_PATH: &str = "/settings/ai";

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/settings/ai", get(settings::page))
}
