mod actions;
mod calendar;
mod covered;
mod detail;
mod form;
mod list;
mod notation;
pub mod parts;
mod report;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new()
        .route("/plans", get(list::page))
        .route("/plans/calendar", get(calendar::page))
        .route("/plans/new", get(form::new).post(form::redraw))
        .route("/plans/{id}", get(detail::page))
        .route("/plans/{id}/edit", get(form::edit).post(form::redraw))
        .route("/plans/{id}/report", get(report::download))
}
