//! The HTTP API and the probes, and the layers that every route gets.

mod api;
mod history;
mod metrics;

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request, State},
    middleware::{self, Next},
    response::Response,
    routing::get,
};
use http::{HeaderValue, StatusCode, header};
use tower_http::{
    CompressionLevel, compression::CompressionLayer, limit::RequestBodyLimitLayer, set_header::SetResponseHeaderLayer,
};

use crate::{Holdfast, Result, auth::session_layer};

const MAX_BODY_BYTES: usize = 1 << 20;

pub fn router(holdfast: &Holdfast, dashboard: Router) -> Router {
    let own = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics::render))
        .nest("/api/v1", api::router())
        .with_state(holdfast.clone());
    own.merge(dashboard)
        .layer(session_layer(holdfast))
        .layer(middleware::from_fn_with_state(holdfast.clone(), same_origin))
        .layer(DefaultBodyLimit::disable())
        .layer(RequestBodyLimitLayer::new(MAX_BODY_BYTES))
        .layer(CompressionLayer::new().quality(CompressionLevel::Precise(2)))
        .layer(SetResponseHeaderLayer::overriding(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")))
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
