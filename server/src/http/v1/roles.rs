use axum::extract::State;
use holdfast_model::{
    access::{Action, NameQuery, RoleTerms, RoleView},
    paging::Page,
};

use super::record::{At, New, Record, created, delete, edit, read};
use crate::{
    Holdfast, Result,
    http::{By, Json, Paging, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Groups, roles and categories")
        .get("/roles", Action::ViewRoles, "List roles", list)
        .post("/roles", Action::ManageRoles, "Create a role", create)
        .get("/roles/{id}", Action::ViewRoles, "Read a role", read::<RoleView>)
        .patch("/roles/{id}", Action::ManageRoles, "Change a role", edit::<RoleView>)
        .delete(
            "/roles/{id}",
            Action::ManageRoles,
            "Mark a role as deleted; it stays, to explain past access",
            delete::<RoleView>,
        )
}

impl Record for RoleView {
    type Terms = RoleTerms;

    fn read(at: At) -> Result<Self> {
        at.holdfast.role(at.caller, at.id)
    }

    async fn write(at: At<'_>, revision: &str, terms: RoleTerms) -> Result<()> {
        at.holdfast.edit_role(at.caller, at.id, Some(revision), &terms).await
    }

    async fn delete(at: At<'_>) -> Result<()> {
        at.holdfast.delete_role(at.caller, at.id).await
    }

    fn terms(&self) -> &RoleTerms {
        &self.terms
    }
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<NameQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<RoleView>>> {
    holdfast.roles(&caller, &query, &paging).map(Json)
}

async fn create(State(holdfast): State<Holdfast>, By(caller): By, Json(terms): Json<RoleTerms>) -> New<RoleView> {
    created(&holdfast, &caller, &holdfast.create_role(&caller, &terms).await?)
}
