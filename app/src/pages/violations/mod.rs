mod chart;
mod list;
pub mod parts;
mod period;

use axum::{Router, routing::get};
pub use chart::chart;
use holdfast_server::Holdfast;
pub use period::Period;

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/violations", get(list::page))
}
