use axum::extract::State;
use holdfast_model::{
    access::Action,
    operators::{OperatorDetail, OperatorMode, OperatorSummary},
    paging::Page,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Holdfast, Result,
    http::{By, Json, NoContent, Paging, Path, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Operators")
        .get("/operators", Action::ViewOperators, "List Operators, with their health", list)
        .get("/operators/{name}", Action::ViewOperators, "Read an Operator, with its components", read)
        .get("/operator-setup", Action::ViewOperators, "Tell whether Holdfast or OLM keeps the Operators", setup)
        .post("/operator-setup/crd", Action::ManageOperators, "Install the Operator CRD, unless there is one", install)
}

#[derive(Deserialize, JsonSchema)]
struct OperatorSearch {
    /// Part of the name.
    #[serde(default)]
    q: String,
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(OperatorSearch { q }): Query<OperatorSearch>,
    Query(paging): Paging,
) -> Result<Json<Page<OperatorSummary>>> {
    holdfast.operators(&caller, &q, &paging).map(Json)
}

async fn read(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(name): Path<String>,
) -> Result<Json<OperatorDetail>> {
    holdfast.operator(&caller, &name).map(Json)
}

#[derive(Serialize, JsonSchema)]
struct OperatorSetup {
    mode: OperatorMode,
}

async fn setup(State(holdfast): State<Holdfast>, By(caller): By) -> Result<Json<OperatorSetup>> {
    Ok(Json(OperatorSetup { mode: holdfast.operator_mode(&caller)? }))
}

async fn install(State(holdfast): State<Holdfast>, By(caller): By) -> Result<NoContent> {
    holdfast.install_operator_crd(&caller).await.map(|()| NoContent)
}
