use holdfast_model::{FieldError, rollback::RollbackRequest};
use leptos::prelude::*;

use super::parts::history_path;
use crate::{
    protocol::{Done, Refusal},
    web::actions::signed_in,
};

#[server(prefix = "/actions", endpoint = "history/roll-back")]
pub async fn roll_back(
    id: String,
    generation: i64,
    #[server(default)] include: Vec<String>,
    reason: Option<String>,
    override_reason: Option<String>,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let include: Option<_> = include.iter().map(|value| value.parse().ok()).collect();
    let include = include.ok_or_else(|| FieldError::new("include", "names no object; reload the page"))?;
    let request = RollbackRequest { target_generation: generation, include, reason, override_reason };
    holdfast.request_rollback(&caller, &id, request).await?;
    Ok(Done::saying("Rollback started").then_visit(history_path(&id)))
}

#[server(prefix = "/actions", endpoint = "history/abort")]
pub async fn abort_rollback(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.abort_rollback(&caller, &id).await?;
    Ok(Done::saying("Rollback aborted"))
}

#[server(prefix = "/actions", endpoint = "history/pin")]
pub async fn pin_snapshot(id: String, generation: i64, pinned: bool) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.pin_snapshot(&caller, &id, generation, pinned).await?;
    Ok(Done::saying(if pinned { "Snapshot pinned" } else { "Snapshot unpinned" }))
}

#[server(prefix = "/actions", endpoint = "history/sync")]
pub async fn force_sync(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.force_sync(&caller, &id).await?;
    Ok(Done::saying("Sync queued"))
}
