use std::sync::Arc;

use axum::extract::State;
use holdfast_model::{
    access::Action,
    discovery::ApplicationQuery,
    history::DeletedApplication,
    paging::Page,
    views::{ApplicationCounts, ApplicationDetail, ApplicationRow},
};

use crate::{
    Error, Holdfast, Result,
    http::{By, Json, Paging, Path, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Applications")
        .get("/applications", Action::ViewApplications, "List applications", list)
        .get("/applications/{id}", Action::ViewApplications, "Read an application, with its graph and plans", read)
        .get("/application-counts", Action::ViewApplications, "Count applications by health", counts)
        .get(
            "/deleted-applications",
            Action::ViewApplications,
            "List deleted applications that can be restored",
            deleted,
        )
        .get("/namespaces", Action::ViewApplications, "List the namespaces that hold an application", namespaces)
}

/// A program would take a list that is still filling for the whole.
fn complete(holdfast: &Holdfast) -> Result<&Holdfast> {
    if holdfast.is_ready() { Ok(holdfast) } else { Err(Error::NotReady) }
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<ApplicationQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<ApplicationRow>>> {
    complete(&holdfast)?.applications(&caller, &query, &paging).map(Json)
}

async fn read(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
) -> Result<Json<ApplicationDetail>> {
    complete(&holdfast)?.application(&caller, &id).map(Json)
}

async fn counts(State(holdfast): State<Holdfast>, By(caller): By) -> Result<Json<ApplicationCounts>> {
    complete(&holdfast)?.application_counts(&caller).map(Json)
}

async fn deleted(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(paging): Paging,
) -> Result<Json<Page<DeletedApplication>>> {
    let all = complete(&holdfast)?.deleted_applications(&caller)?;
    Ok(Json(paging.by_key(all, |application| application.id.clone())?))
}

async fn namespaces(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(paging): Paging,
) -> Result<Json<Page<Arc<str>>>> {
    Ok(Json(paging.by_key(complete(&holdfast)?.namespaces(&caller, usize::MAX)?, Arc::clone)?))
}
