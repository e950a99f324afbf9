//! `/api/v1`.

use axum::{
    Json, Router,
    extract::{FromRequestParts, OriginalUri, Query, State},
    routing::get,
};
use holdfast_model::{
    FieldError,
    access::Caller,
    discovery::ApplicationQuery,
    ledger::{Violation, ViolationQuery},
    paging::{Page, PageRequest},
    views::{ApplicationRow, PlanQuery, PlanView},
};
use http::request::Parts;
use serde::de::DeserializeOwned;

use crate::{Error, Holdfast, Result};

pub fn router() -> Router<Holdfast> {
    Router::new()
        .route("/applications", get(applications))
        .route("/plans", get(plans))
        .route("/violations", get(violations))
        .merge(super::history::router())
        .fallback(async |_: Caller, OriginalUri(uri): OriginalUri| Error::not_found("route", uri.path()))
}

/// A list's own filters and the paging that all lists share, both from the query string.
pub struct Listing<Filters>(pub Filters, pub PageRequest);

impl<Filters: DeserializeOwned> FromRequestParts<Holdfast> for Listing<Filters> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Holdfast) -> Result<Self> {
        let parsed = Query::try_from_uri(&parts.uri)
            .and_then(|Query(filters)| Ok(Self(filters, Query::try_from_uri(&parts.uri)?.0)));
        parsed.map_err(|rejection| FieldError::new("query", rejection.body_text()).into())
    }
}

async fn applications(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Listing(query, paging): Listing<ApplicationQuery>,
) -> Result<Json<Page<ApplicationRow>>> {
    // A program would take a list that is still filling for the whole.
    if !holdfast.is_ready() {
        return Err(Error::NotReady);
    }
    holdfast.applications(&caller, &query, &paging).map(Json)
}

async fn plans(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Listing(query, paging): Listing<PlanQuery>,
) -> Result<Json<Page<PlanView>>> {
    holdfast.plans(&caller, &query, &paging).map(Json)
}

async fn violations(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Listing(query, paging): Listing<ViolationQuery>,
) -> Result<Json<Page<Violation>>> {
    holdfast.violations(&caller, &query, &paging).map(Json)
}
