use axum::extract::State;
use holdfast_model::{
    access::{Action, GroupTerms, GroupView, NameQuery},
    paging::Page,
};

use super::record::{At, New, Record, created, delete, edit, read};
use crate::{
    Holdfast, Result,
    http::{By, Json, Paging, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Groups, roles and categories")
        .get("/groups", Action::ViewGroups, "List groups", list)
        .post("/groups", Action::ManageGroups, "Create a group", create)
        .get("/groups/{id}", Action::ViewGroups, "Read a group", read::<GroupView>)
        .patch("/groups/{id}", Action::ManageGroups, "Change a group", edit::<GroupView>)
        .delete("/groups/{id}", Action::ManageGroups, "Delete a group", delete::<GroupView>)
}

impl Record for GroupView {
    type Terms = GroupTerms;

    fn read(at: At) -> Result<Self> {
        at.holdfast.group(at.caller, at.id)
    }

    async fn write(at: At<'_>, revision: &str, terms: GroupTerms) -> Result<()> {
        at.holdfast.edit_group(at.caller, at.id, Some(revision), &terms).await
    }

    async fn delete(at: At<'_>) -> Result<()> {
        at.holdfast.delete_group(at.caller, at.id).await
    }

    fn terms(&self) -> &GroupTerms {
        &self.terms
    }
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<NameQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<GroupView>>> {
    holdfast.groups(&caller, &query, &paging).map(Json)
}

async fn create(State(holdfast): State<Holdfast>, By(caller): By, Json(terms): Json<GroupTerms>) -> New<GroupView> {
    created(&holdfast, &caller, &holdfast.create_group(&caller, &terms).await?)
}
