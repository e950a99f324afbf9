use axum::extract::State;
use holdfast_model::{
    access::Action,
    resources::RollbackEntry,
    rollback::{RollbackPreview, RollbackRequest},
};

use crate::{
    Holdfast, Result,
    http::{Accepted, By, Json, NoContent, Path, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Rollbacks")
        .post("/applications/{id}/rollbacks/preview", Action::RollBack, "Try a rollback as a dry run", preview)
        .post(
            "/applications/{id}/rollbacks",
            Action::RollBack,
            "Start a rollback; the history shows its progress",
            start,
        )
        .post("/applications/{id}/rollbacks/abort", Action::RollBack, "Abort the rollback under way", abort)
}

async fn preview(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(request): Json<RollbackRequest>,
) -> Result<Json<RollbackPreview>> {
    holdfast.preview_rollback(&caller, &id, &request).await.map(Json)
}

async fn start(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(request): Json<RollbackRequest>,
) -> Result<Accepted<RollbackEntry>> {
    holdfast.request_rollback(&caller, &id, request).await.map(Accepted)
}

async fn abort(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Result<NoContent> {
    holdfast.abort_rollback(&caller, &id).await.map(|()| NoContent)
}
