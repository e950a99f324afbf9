use axum::extract::State;
use holdfast_model::{
    access::{Action, CategoryTerms, CategoryView},
    paging::Page,
};

use super::record::{At, New, Record, created, delete, edit, read};
use crate::{
    Error, Holdfast, Result,
    http::{By, Json, Paging, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Groups, roles and categories")
        .get("/categories", Action::ViewRoles, "List categories", list)
        .post("/categories", Action::ManageCategories, "Create a category", create)
        .get("/categories/{id}", Action::ViewRoles, "Read a category", read::<CategoryView>)
        .patch("/categories/{id}", Action::ManageCategories, "Change a category", edit::<CategoryView>)
        .delete("/categories/{id}", Action::ManageCategories, "Delete a category", delete::<CategoryView>)
}

impl Record for CategoryView {
    type Terms = CategoryTerms;

    fn read(at: At) -> Result<Self> {
        let found = at.holdfast.categories(at.caller)?.into_iter().find(|category| category.id == at.id);
        found.ok_or_else(|| Error::not_found("category", at.id))
    }

    async fn write(at: At<'_>, revision: &str, terms: CategoryTerms) -> Result<()> {
        at.holdfast.edit_category(at.caller, at.id, Some(revision), &terms).await
    }

    async fn delete(at: At<'_>) -> Result<()> {
        at.holdfast.delete_category(at.caller, at.id).await
    }

    fn terms(&self) -> &CategoryTerms {
        &self.terms
    }
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(paging): Paging,
) -> Result<Json<Page<CategoryView>>> {
    Ok(Json(
        paging.by_key(holdfast.categories(&caller)?, |category| {
            (category.terms.name.to_lowercase(), category.id.clone())
        })?,
    ))
}

async fn create(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(terms): Json<CategoryTerms>,
) -> New<CategoryView> {
    created(&holdfast, &caller, &holdfast.create_category(&caller, &terms).await?)
}
