use axum::extract::State;
use holdfast_model::{
    access::Action,
    paging::Page,
    plans::{Clearance, GateQuery},
    resources::Terms,
    views::{CalendarEntry, Participant, PlanDetail, PlanPreview, PlanQuery, PlanView},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Period,
    record::{At, New, Record, created, delete, edit, read},
};
use crate::{
    Holdfast, Result,
    http::{By, Items, Json, Paging, Path, Permission, Query, Routes},
};

/// Only an Owner changes a plan that runs.
pub const BY_PHASE: Permission = Permission::Either(Action::WritePlans, Action::ChangeRunningPlans);

pub fn routes() -> Routes {
    Routes::about("Plans")
        .get("/plans", Action::ViewPlans, "List plans", list)
        .post("/plans", Action::WritePlans, "Create a plan", create)
        .get("/plans/{id}", Action::ViewPlans, "Read a plan, with its journal and what it covers", read::<PlanDetail>)
        .patch("/plans/{id}", BY_PHASE, "Change a plan's terms", edit::<PlanDetail>)
        .delete("/plans/{id}", BY_PHASE, "Delete a plan; its report stays", delete::<PlanDetail>)
        .post("/plans/{id}/duplicate", Action::WritePlans, "Copy a plan as a draft", duplicate)
        .post("/plan-previews", Action::WritePlans, "Show what terms would cover and deploy, without saving", preview)
        .get("/check", Action::ViewPlans, "Ask whether a plan would refuse a deployment now", check)
        .get("/plans/calendar", Action::ViewPlans, "List the windows within a period", calendar)
        .get("/participants", Action::ViewPlans, "List the users and groups that a plan can name", participants)
}

impl Record for PlanDetail {
    type Terms = Terms;

    fn read(at: At) -> Result<Self> {
        at.holdfast.plan(at.caller, at.id)
    }

    async fn write(at: At<'_>, revision: &str, terms: Terms) -> Result<()> {
        at.holdfast.edit_plan(at.caller, at.id, revision, terms).await
    }

    async fn delete(at: At<'_>) -> Result<()> {
        at.holdfast.delete_plan(at.caller, at.id).await
    }

    fn terms(&self) -> &Terms {
        &self.plan.terms
    }

    /// The caller may be shown only part of the terms.
    fn revision(&self) -> String {
        self.plan.revision.clone()
    }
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
) -> New<PlanDetail> {
    let id = holdfast.create_plan(&caller, terms, draft).await?;
    created(&holdfast, &caller, &id)
}

async fn duplicate(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> New<PlanDetail> {
    let copy = holdfast.duplicate_plan(&caller, &id).await?;
    created(&holdfast, &caller, &copy)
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
