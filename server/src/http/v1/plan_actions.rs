use axum::extract::State;
use holdfast_model::{
    FieldError,
    access::Action,
    resources::{Exemption, SubjectKind},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::plans::{BY_PHASE, PlanReply, reply};
use crate::{
    Error, Holdfast, Result,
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

async fn activate(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Result<PlanReply> {
    holdfast.activate_plan(&caller, &id).await?;
    reply(&holdfast, &caller, &id)
}

async fn cancel(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Result<PlanReply> {
    holdfast.cancel_plan(&caller, &id).await?;
    reply(&holdfast, &caller, &id)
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
) -> Result<PlanReply> {
    holdfast.approve_plan(&caller, &id, &revision).await?;
    reply(&holdfast, &caller, &id)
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
) -> Result<PlanReply> {
    holdfast.reject_plan(&caller, &id, &revision, &reason).await?;
    reply(&holdfast, &caller, &id)
}

async fn exempt(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(exemption): Json<Exemption>,
) -> Result<PlanReply> {
    if exemption.break_glass {
        return Err(FieldError::new("breakGlass", "is set only by the operation break-glass").into());
    }
    holdfast.grant_exemption(&caller, &id, exemption).await?;
    reply(&holdfast, &caller, &id)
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
) -> Result<PlanReply> {
    // A misspelt name must not look like a revocation.
    if !holdfast
        .plan(&caller, &id)?
        .plan
        .exemptions
        .iter()
        .any(|granted| (granted.kind, &granted.name) == (kind, &name))
    {
        return Err(Error::not_found(format!("exemption of the {kind}"), &name));
    }
    holdfast.revoke_exemption(&caller, &id, kind, &name).await?;
    reply(&holdfast, &caller, &id)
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
) -> Result<PlanReply> {
    holdfast.break_glass(&caller, &id, &reason).await?;
    reply(&holdfast, &caller, &id)
}
