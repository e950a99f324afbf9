//! One module per noun, one file per page. A noun's `parts` are what other pages show of it.

mod access;
mod ai;
mod api;
mod applications;
mod audit;
mod history;
mod notifications;
mod operators;
mod overview;
mod plans;
mod profile;
mod settings;
mod sign_in;
mod trilio;
mod violations;

pub use api::API_REFERENCE;
use axum::{Router, http::StatusCode, response::Response, routing::get};
use holdfast_server::Holdfast;
pub use profile::SetAppearance;
pub use sign_in::SignOut;

use crate::{protocol::Refusal, web::Visit};

pub fn routes() -> Router<Holdfast> {
    Router::new()
        .route("/", get(overview::page))
        .merge(applications::routes())
        .merge(history::routes())
        .merge(plans::routes())
        .merge(violations::routes())
        .merge(notifications::routes())
        .merge(ai::routes())
        .merge(trilio::routes())
        .merge(operators::routes())
        .merge(access::routes())
        .merge(audit::routes())
        .merge(profile::routes())
        .merge(settings::routes())
        .merge(sign_in::routes())
        .merge(api::routes())
        .fallback(not_found)
}

pub(crate) async fn not_found(visit: Visit) -> Response {
    visit.show(None, &[], || Err(Refusal::of(StatusCode::NOT_FOUND, "there is no page at this address")))
}
