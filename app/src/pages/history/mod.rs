mod actions;
mod application;
mod change;
mod cluster;
mod compare;
pub mod incident;
pub mod parts;
mod preview;
pub mod rollbacks;
mod snapshots;
mod timeline;

use axum::{Router, routing::get};
pub use compare::row as diff_row;
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new()
        .route("/changes", get(cluster::page))
        .route("/applications/{id}/history", get(application::page))
        .route("/applications/{id}/changes/{generation}", get(change::page))
        .route("/applications/{id}/compare", get(compare::page))
        .route("/applications/{id}/rollback", get(preview::page))
        .route("/applications/{id}/snapshots/{generation}", get(snapshots::download))
}
