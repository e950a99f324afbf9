mod categories;
pub mod choices;
mod groups;
mod parts;
mod roles;
pub mod users;

use axum::{Router, routing::get};
use holdfast_server::Holdfast;

pub fn routes() -> Router<Holdfast> {
    Router::new()
        .route("/access", get(users::list::page))
        .route("/access/users/{id}", get(users::detail::page))
        .route("/access/users/{id}/why", get(users::why::page))
        .route("/access/groups", get(groups::list::page))
        .route("/access/groups/new", get(groups::form::new))
        .route("/access/groups/{id}", get(groups::form::existing))
        .route("/access/roles", get(roles::list::page))
        .route("/access/roles/new", get(roles::form::new))
        .route("/access/roles/{id}", get(roles::detail::page))
        .route("/access/roles/{id}/edit", get(roles::form::edit))
        .route("/access/categories", get(categories::page))
}
