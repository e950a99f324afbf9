//! The inbox and the webhooks.

use axum::extract::State;
use holdfast_model::{
    access::Action,
    notifications::{InboxEntry, InboxQuery, ReadMarks, WebhookInput, WebhookView},
    paging::Page,
    resources::Webhook,
};

use crate::{
    Holdfast, Result,
    http::{By, Created, Items, Json, NoContent, Paging, Path, Permission::SignedIn, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Notifications")
        .get("/notifications", SignedIn, "List your notifications, newest first", inbox)
        .post("/notifications/read", SignedIn, "Mark notifications as read", mark_read)
        .get("/webhooks", Action::ViewSettings, "List the webhooks and their queues", webhooks)
        .post("/webhooks", Action::ChangeSettings, "Add a webhook", add)
        .put("/webhooks/{id}", Action::ChangeSettings, "Edit a webhook", edit)
        .delete("/webhooks/{id}", Action::ChangeSettings, "Remove a webhook, its Secret and its queue", remove)
        .post("/webhooks/{id}/test", Action::ChangeSettings, "Send a webhook one test message", test)
}

async fn inbox(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<InboxQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<InboxEntry>>> {
    holdfast.inbox(&caller, &query, &paging).map(Json)
}

async fn mark_read(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(marks): Json<ReadMarks>,
) -> Result<NoContent> {
    holdfast.mark_read(&caller, &marks).await.map(|()| NoContent)
}

async fn webhooks(State(holdfast): State<Holdfast>, By(caller): By) -> Result<Json<Items<WebhookView>>> {
    holdfast.webhooks(&caller).await.map(Json::from)
}

async fn add(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(input): Json<WebhookInput>,
) -> Result<Created<Webhook>> {
    holdfast.add_webhook(&caller, input).await.map(Created)
}

async fn edit(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Json(input): Json<WebhookInput>,
) -> Result<Json<Webhook>> {
    holdfast.edit_webhook(&caller, &id, input).await.map(Json)
}

async fn remove(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Result<NoContent> {
    holdfast.remove_webhook(&caller, &id).await.map(|()| NoContent)
}

async fn test(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Result<NoContent> {
    holdfast.test_webhook(&caller, &id).await.map(|()| NoContent)
}
