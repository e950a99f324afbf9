//! `/api/v1` for history and rollbacks.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, State},
    routing::{get, post, put},
};
use holdfast_model::{
    FieldError,
    access::Caller,
    history::{ChangeQuery, Cycle, HistoryView, Timeline},
    resources::RollbackEntry,
    rollback::{RollbackPreview, RollbackRequest},
};
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::api::Listing;
use crate::{Holdfast, Result};

type Id = Path<String>;
type Generation = Path<(String, i64)>;

pub fn router() -> Router<Holdfast> {
    Router::new()
        .route("/changes", get(changes))
        .route("/applications/{id}/history", get(history))
        .route("/applications/{id}/changes/{generation}", get(change))
        .route("/applications/{id}/snapshots/{generation}", get(snapshot))
        .route("/applications/{id}/snapshots/{generation}/pin", put(pin).delete(pin))
        .route("/applications/{id}/rollbacks", post(roll_back))
        .route("/applications/{id}/rollbacks/preview", post(preview))
        .route("/applications/{id}/rollbacks/abort", post(abort))
        .route("/applications/{id}/sync", post(sync))
}

fn rollback_request(body: &Bytes) -> Result<RollbackRequest, FieldError> {
    serde_json::from_slice(body).map_err(|error| FieldError::new("body", error.to_string()))
}

async fn changes(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Listing(query, paging): Listing<ChangeQuery>,
) -> Result<Json<Timeline>> {
    holdfast.timeline(&caller, &query, &paging).await.map(Json)
}

async fn history(State(holdfast): State<Holdfast>, caller: Caller, Path(id): Id) -> Result<Json<HistoryView>> {
    holdfast.history(&caller, &id).await.map(Json)
}

async fn change(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Path((id, generation)): Generation,
) -> Result<Json<Arc<Cycle>>> {
    holdfast.change(&caller, &id, generation).await.map(Json)
}

async fn snapshot(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Path((id, generation)): Generation,
) -> Result<Json<Value>> {
    Ok(Json(json!({ "items": holdfast.snapshot(&caller, &id, generation).await? })))
}

async fn pin(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    method: Method,
    Path((id, generation)): Generation,
) -> Result<StatusCode> {
    holdfast.pin_snapshot(&caller, &id, generation, method == Method::PUT).await.map(|()| StatusCode::NO_CONTENT)
}

async fn preview(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Path(id): Id,
    body: Bytes,
) -> Result<Json<RollbackPreview>> {
    holdfast.preview_rollback(&caller, &id, &rollback_request(&body)?).await.map(Json)
}

async fn roll_back(
    State(holdfast): State<Holdfast>,
    caller: Caller,
    Path(id): Id,
    body: Bytes,
) -> Result<(StatusCode, Json<RollbackEntry>)> {
    Ok((StatusCode::ACCEPTED, Json(holdfast.request_rollback(&caller, &id, rollback_request(&body)?).await?)))
}

async fn abort(State(holdfast): State<Holdfast>, caller: Caller, Path(id): Id) -> Result<StatusCode> {
    holdfast.abort_rollback(&caller, &id).await.map(|()| StatusCode::NO_CONTENT)
}

async fn sync(State(holdfast): State<Holdfast>, caller: Caller, Path(id): Id) -> Result<StatusCode> {
    holdfast.force_sync(&caller, &id).await.map(|()| StatusCode::ACCEPTED)
}
