use axum::extract::State;
use holdfast_model::{
    FieldError,
    access::Action,
    resources::{Exemption, SubjectKind},
    views::PlanDetail,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    plans::BY_PHASE,
    record::{Current, current},
};
use crate::{
    Holdfast,
    http::{By, Json, Path, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Plans")
        .post("/plans/{id}/activate", Action::WritePlans, "Let a draft or a canceled plan run", activate)
        .post("/plans/{id}/cancel", BY_PHASE, "Take a plan out of force", cancel)
        .post("/plans/{id}/approve", Action::ApprovePlans, "Approve someone else's terms", approve)
        .post("/plans/{id}/reject", Action::ApprovePlans, "Reject someone else's terms", reject)
        .post("/plans/{id}/exemptions", Action::GrantExemptions, "Let an identity through for a time", exempt)
        .delete("/plans/{id}/exemptions", Action::GrantExemptions, "Revoke an identity's exemptions", revoke)
        .post("/plans/{id}/break-glass", Action::BreakGlass, "Let yourself through for half an hour", break_glass)
}

async fn activate(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Current<PlanDetail> {
    holdfast.activate_plan(&caller, &id).await?;
    current(&holdfast, &caller, &id)
}

async fn cancel(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Current<PlanDetail> {
    holdfast.cancel_plan(&caller, &id).await?;
    current(&holdfast, &caller, &id)
}

#[derive(Deserialize, JsonSchema)]
struct Approval {
    /// The plan's `revision` as you read it.
    revision: String,
}

async fn approve(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(Approval { revision }): Json<Approval>,
) -> Current<PlanDetail> {
    holdfast.approve_plan(&caller, &id, &revision).await?;
    current(&holdfast, &caller, &id)
}

#[derive(Deserialize, JsonSchema)]
struct Rejection {
    /// The plan's `revision` as you read it.
    revision: String,
    reason: String,
}

async fn reject(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(Rejection { revision, reason }): Json<Rejection>,
) -> Current<PlanDetail> {
    holdfast.reject_plan(&caller, &id, &revision, &reason).await?;
    current(&holdfast, &caller, &id)
}

async fn exempt(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(exemption): Json<Exemption>,
) -> Current<PlanDetail> {
    if exemption.break_glass {
        return Err(FieldError::new("breakGlass", "is set only by the operation break-glass").into());
    }
    holdfast.grant_exemption(&caller, &id, exemption).await?;
    current(&holdfast, &caller, &id)
}

#[derive(Deserialize, JsonSchema)]
struct Subject {
    kind: SubjectKind,
    /// As the exemption has it.
    name: String,
}

async fn revoke(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Query(Subject { kind, name }): Query<Subject>,
) -> Current<PlanDetail> {
    holdfast.revoke_exemption(&caller, &id, kind, &name).await?;
    current(&holdfast, &caller, &id)
}

#[derive(Deserialize, JsonSchema)]
struct Emergency {
    /// It goes into the report.
    #[serde(default)]
    reason: String,
}

async fn break_glass(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(Emergency { reason }): Json<Emergency>,
) -> Current<PlanDetail> {
    holdfast.break_glass(&caller, &id, &reason).await?;
    current(&holdfast, &caller, &id)
}
