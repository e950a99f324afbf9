//! The HTTP API and the probes, and the layers that every route gets.
//!
//! To add an operation, write a handler from the extractors and replies that are exported here, and register it with
//! its permission in a module of `v1`. It is then routed, guarded and described.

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
    extract::{DefaultBodyLimit, Request, State},
    middleware::{self, Next},
    response::Response,
    routing::get,
};
use http::{HeaderName, HeaderValue, StatusCode, header};
use tower_http::{
    CompressionLevel, compression::CompressionLayer, limit::RequestBodyLimitLayer, set_header::SetResponseHeaderLayer,
};

pub use self::{
    description::description,
    input::*,
    misuse::Misuse,
    output::*,
    routes::{Permission, Routes},
};
use crate::{Holdfast, Result, auth::session_layer};

pub const DESCRIPTION_PATH: &str = "/api/openapi.json";
const PREFIX: &str = "/api/v1";
const MAX_BODY_BYTES: usize = 1 << 20;
/// A browser that is signed in can open a report, which needs its own stylesheet and nothing else.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox";

pub fn router(holdfast: &Holdfast, dashboard: Router) -> Router {
    let api = v1::routes()
        .into_router(holdfast)
        .layer(always(header::CACHE_CONTROL, "no-store"))
        .layer(always(header::CONTENT_SECURITY_POLICY, POLICY));
    let own = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics::render))
        .route(DESCRIPTION_PATH, get(async || ([(header::CONTENT_TYPE, schemas::JSON)], description())))
        .nest(PREFIX, api)
        .with_state(holdfast.clone());
    // The API's extractors keep to the limit themselves, and refuse with a problem.
    own.merge(dashboard.layer(RequestBodyLimitLayer::new(MAX_BODY_BYTES)))
        .layer(session_layer(holdfast))
        .layer(middleware::from_fn_with_state(holdfast.clone(), same_origin))
        .layer(DefaultBodyLimit::disable())
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(2)))
        .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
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

/// Browsers name the origin of every request that can change something, and another site cannot hide its own.
async fn same_origin(State(holdfast): State<Holdfast>, request: Request, next: Next) -> Result<Response> {
    if let Some(origin) = request.headers().get(header::ORIGIN).filter(|_| !request.method().is_safe()) {
        holdfast.check_origin(&String::from_utf8_lossy(origin.as_bytes()))?;
    }
    Ok(next.run(request).await)
}
