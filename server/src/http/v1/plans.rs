use axum::extract::State;
use holdfast_model::{
    access::{Action, Caller},
    paging::Page,
    plans::{Clearance, GateQuery},
    resources::Terms,
    views::{CalendarEntry, Participant, PlanDetail, PlanPreview, PlanQuery, PlanView},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Period;
use crate::{
    Holdfast, Result,
    http::{By, Created, IfMatch, Items, Json, NoContent, Paging, Patch, Path, Permission, Query, Routes, Tagged},
};

/// Only an Owner changes a plan that runs.
pub const BY_PHASE: Permission = Permission::Either(Action::WritePlans, Action::ChangeRunningPlans);

pub type PlanReply = Tagged<Json<PlanDetail>>;

pub fn routes() -> Routes {
    Routes::about("Plans")
        .get("/plans", Action::ViewPlans, "List plans", list)
        .post("/plans", Action::WritePlans, "Create a plan", create)
        .get("/plans/{id}", Action::ViewPlans, "Read a plan, with its journal and what it covers", read)
        .patch("/plans/{id}", BY_PHASE, "Change a plan's terms", edit)
        .delete("/plans/{id}", BY_PHASE, "Delete a plan; its report stays", delete)
        .post("/plans/{id}/duplicate", Action::WritePlans, "Copy a plan as a draft", duplicate)
        .post("/plan-previews", Action::WritePlans, "Show what terms would cover and deploy, without saving", preview)
        .get("/check", Action::ViewPlans, "Ask whether a plan would refuse a deployment now", check)
        .get("/plans/calendar", Action::ViewPlans, "List the windows within a period", calendar)
        .get("/participants", Action::ViewPlans, "List the users and groups that a plan can name", participants)
}

/// The plan as it stands now.
pub fn reply(holdfast: &Holdfast, caller: &Caller, id: &str) -> Result<PlanReply> {
    let detail = holdfast.plan(caller, id)?;
    Ok(Tagged { revision: detail.plan.revision.clone(), reply: Json(detail) })
}

fn created(Tagged { revision, reply: Json(detail) }: PlanReply) -> Tagged<Created<PlanDetail>> {
    Tagged { revision, reply: Created(detail) }
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<PlanQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<PlanView>>> {
    holdfast.plans(&caller, &query, &paging).map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Manner {
    /// Keep it out of force until it is activated.
    #[serde(default)]
    draft: bool,
}

async fn create(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(Manner { draft }): Query<Manner>,
    Json(terms): Json<Terms>,
) -> Result<Tagged<Created<PlanDetail>>> {
    let id = holdfast.create_plan(&caller, terms, draft).await?;
    reply(&holdfast, &caller, &id).map(created)
}

async fn read(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Result<PlanReply> {
    reply(&holdfast, &caller, &id)
}

async fn edit(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    seen: IfMatch,
    patch: Patch<Terms>,
) -> Result<PlanReply> {
    let PlanView { terms, revision, .. } = holdfast.plan(&caller, &id)?.plan;
    seen.check(&revision)?;
    holdfast.edit_plan(&caller, &id, &revision, patch.apply(&terms)?).await.map_err(|error| seen.explain(error))?;
    reply(&holdfast, &caller, &id)
}

async fn delete(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    seen: IfMatch,
) -> Result<NoContent> {
    seen.check(&holdfast.plan(&caller, &id)?.plan.revision)?;
    holdfast.delete_plan(&caller, &id).await.map(|()| NoContent)
}

async fn duplicate(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
) -> Result<Tagged<Created<PlanDetail>>> {
    let copy = holdfast.duplicate_plan(&caller, &id).await?;
    reply(&holdfast, &caller, &copy).map(created)
}

#[derive(Deserialize, JsonSchema)]
struct Editing {
    /// The ID of the plan whose terms these would replace.
    plan: Option<String>,
}

async fn preview(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(Editing { plan }): Query<Editing>,
    Json(terms): Json<Terms>,
) -> Result<Json<PlanPreview>> {
    holdfast.preview_plan(&caller, plan.as_deref(), terms).await.map(Json)
}

async fn check(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<GateQuery>,
) -> Result<Json<Clearance>> {
    holdfast.check(&caller, &query).await.map(Json)
}

async fn calendar(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(period): Query<Period>,
) -> Result<Json<Items<CalendarEntry>>> {
    let (from, to) = period.checked()?;
    holdfast.calendar(&caller, from, to).map(Json::from)
}

async fn participants(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(paging): Paging,
) -> Result<Json<Page<Participant>>> {
    Ok(Json(paging.by_key(holdfast.participants(&caller)?, |one| (one.label.clone(), one.id.clone()))?))
}
