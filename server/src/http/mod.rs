//! The HTTP API and the probes, and the layers that every route gets.
//!
//! To add an operation, write a handler from the extractors and replies that are exported here, and register it with
//! its permission in a module of `v1`. It is then routed, guarded and described.

mod body;
mod description;
mod input;
mod metrics;
mod misuse;
mod output;
mod routes;
mod schemas;
mod strict;
mod v1;

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    middleware,
    routing::get,
};
use http::{HeaderName, HeaderValue, StatusCode, header};
use tower_http::{
    CompressionLevel, compression::CompressionLayer, limit::RequestBodyLimitLayer, set_header::SetResponseHeaderLayer,
};

pub use self::{
    body::Patch,
    description::description,
    input::*,
    misuse::Misuse,
    output::*,
    routes::{Permission, Routes},
};
use crate::{
    Holdfast,
    auth::{door, session_layer},
    replicas::hand_over,
};

pub const DESCRIPTION_PATH: &str = "/api/openapi.json";
const PREFIX: &str = "/api/v1";
const MAX_BODY_BYTES: usize = 1 << 20;
/// A browser that is signed in can open a report, which needs its own stylesheet and nothing else.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox";

pub fn router(holdfast: &Holdfast, dashboard: Router<Holdfast>) -> Router {
    let api = v1::routes()
        .into_router(holdfast)
        .layer(always(header::CACHE_CONTROL, "no-store"))
        .layer(always(header::CONTENT_SECURITY_POLICY, POLICY));
    // The API's extractors keep to the limit themselves, and refuse with a problem.
    open_routes()
        .nest(PREFIX, api)
        .merge(dashboard.layer(RequestBodyLimitLayer::new(MAX_BODY_BYTES)))
        .with_state(holdfast.clone())
        .layer(middleware::from_fn_with_state(holdfast.clone(), door))
        .layer(session_layer(holdfast))
        .layer(DefaultBodyLimit::disable())
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(2)))
        .layer(middleware::from_fn_with_state(holdfast.clone(), hand_over))
        .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
}

/// Besides the API's operations and the dashboard.
pub fn open_routes() -> Router<Holdfast> {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics::render))
        .route(DESCRIPTION_PATH, get(async || ([(header::CONTENT_TYPE, schemas::JSON)], description())))
}

fn always(name: HeaderName, value: &'static str) -> SetResponseHeaderLayer<HeaderValue> {
    SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value))
}

async fn readiness(State(holdfast): State<Holdfast>) -> (StatusCode, &'static str) {
    if holdfast.is_ready() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "reading the cluster\n")
    }
}
