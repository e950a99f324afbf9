mod actions;
mod instance;
mod list;
pub mod parts;
mod settings;
mod wizard;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new()
        .route("/trilio", get(list::page))
        .route("/trilio/settings", get(settings::page))
        .route("/trilio/new/export", get(wizard::export))
        .route("/trilio/new/{step}", get(wizard::page).post(wizard::redraw))
        .route("/trilio/instances/{namespace}/{name}", get(instance::page))
        .route("/trilio/instances/{namespace}/{name}/export", get(instance::export))
        .route("/trilio/instances/{namespace}/{name}/edit/export", get(wizard::export))
        .route("/trilio/instances/{namespace}/{name}/edit/{step}", get(wizard::page).post(wizard::redraw))
}
