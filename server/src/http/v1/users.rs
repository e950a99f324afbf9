use axum::extract::State;
use holdfast_model::{
    access::{Action, Issued, UserQuery, UserTerms, UserView},
    paging::Page,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::record::{At, New, Record, created, delete, edit, read};
use crate::{
    Holdfast, Result,
    http::{By, Created, Json, Paging, Path, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Users")
        .get("/users", Action::ViewUsers, "List people and service accounts", list)
        .post("/users", Action::ManageUsers, "Invite a person; the reply holds their one-time link", invite)
        .post("/service-accounts", Action::ManageUsers, "Create a user that gets in with tokens alone", create_account)
        .get("/users/{id}", Action::ViewUsers, "Read a user", read::<UserView>)
        .patch("/users/{id}", Action::ManageUsers, "Change a user's roles, or suspend them", edit::<UserView>)
        .delete("/users/{id}", Action::ManageUsers, "Delete a user", delete::<UserView>)
        .post("/users/{id}/link", Action::ManageUsers, "Replace a person's one-time link", renew_link)
}

impl Record for UserView {
    type Terms = UserTerms;

    fn read(at: At) -> Result<Self> {
        at.holdfast.user(at.caller, at.id)
    }

    async fn write(at: At<'_>, revision: &str, terms: UserTerms) -> Result<()> {
        at.holdfast.edit_user(at.caller, at.id, Some(revision), &terms).await
    }

    async fn delete(at: At<'_>) -> Result<()> {
        at.holdfast.delete_user(at.caller, at.id).await
    }

    fn terms(&self) -> &UserTerms {
        &self.terms
    }
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<UserQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<UserView>>> {
    holdfast.users(&caller, &query, &paging).map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Invitation {
    email: String,
    #[serde(flatten)]
    terms: UserTerms,
}

async fn invite(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(Invitation { email, terms }): Json<Invitation>,
) -> Result<Created<Issued>> {
    holdfast.invite(&caller, &email, &terms).await.map(Created)
}

#[derive(Deserialize, JsonSchema)]
struct ServiceAccount {
    /// Letters, digits and hyphens.
    username: String,
    #[serde(flatten)]
    terms: UserTerms,
}

async fn create_account(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(ServiceAccount { username, terms }): Json<ServiceAccount>,
) -> New<UserView> {
    created(&holdfast, &caller, &holdfast.create_service_account(&caller, &username, &terms).await?)
}

async fn renew_link(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
) -> Result<Created<Issued>> {
    holdfast.renew_link(&caller, &id).await.map(Created)
}
