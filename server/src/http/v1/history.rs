use std::sync::Arc;

use axum::extract::State;
use holdfast_model::{
    access::Action,
    history::{ChangeQuery, Cycle, HistoryView, ObjectComparison, Timeline},
    resources::ForceSync,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Holdfast, Result,
    http::{Accepted, By, Items, Json, NoContent, Paging, Path, Query, Routes},
};

type Generation = Path<(String, i64)>;

pub fn routes() -> Routes {
    const PIN: &str = "/applications/{id}/snapshots/{generation}/pin";
    Routes::about("History")
        .get("/changes", Action::ViewApplications, "List change cycles, newest first", changes)
        .get(
            "/applications/{id}/history",
            Action::ViewApplications,
            "Read the snapshots, rollbacks and incident",
            history,
        )
        .get("/applications/{id}/changes/{generation}", Action::ViewApplications, "Read a change cycle", change)
        .get(
            "/applications/{id}/snapshots/{generation}",
            Action::ViewApplications,
            "Read a snapshot's manifests",
            snapshot,
        )
        .get("/applications/{id}/diff", Action::ViewApplications, "Compare two snapshots", diff)
        .put(PIN, Action::PinSnapshots, "Keep a snapshot whatever the retention says", pin::<true>)
        .delete(PIN, Action::PinSnapshots, "Unpin a snapshot", pin::<false>)
        .post("/applications/{id}/sync", Action::SyncApplications, "Read an application afresh from the cluster", sync)
}

async fn changes(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<ChangeQuery>,
    Query(paging): Paging,
) -> Result<Json<Timeline>> {
    holdfast.timeline(&caller, &query, &paging).await.map(Json)
}

async fn history(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
) -> Result<Json<HistoryView>> {
    holdfast.history(&caller, &id).await.map(Json)
}

async fn change(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path((id, generation)): Generation,
) -> Result<Json<Arc<Cycle>>> {
    holdfast.change(&caller, &id, generation).await.map(Json)
}

async fn snapshot(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path((id, generation)): Generation,
) -> Result<Json<Items<Value>>> {
    holdfast.snapshot(&caller, &id, generation).await.map(Json::from)
}

#[derive(Deserialize, JsonSchema)]
struct Generations {
    /// A generation that has a snapshot.
    from: i64,
    to: i64,
}

async fn diff(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Query(Generations { from, to }): Query<Generations>,
) -> Result<Json<Items<ObjectComparison>>> {
    holdfast.compare(&caller, &id, from, to).await.map(Json::from)
}

async fn pin<const PINNED: bool>(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path((id, generation)): Generation,
) -> Result<NoContent> {
    holdfast.pin_snapshot(&caller, &id, generation, PINNED).await.map(|()| NoContent)
}

async fn sync(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
) -> Result<Accepted<Option<ForceSync>>> {
    holdfast.force_sync(&caller, &id).await?;
    Ok(Accepted(holdfast.history(&caller, &id).await.ok().and_then(|history| history.last_force_sync)))
}
