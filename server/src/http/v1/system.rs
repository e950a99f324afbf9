use std::convert::Infallible;

use aide::{OperationOutput, generate::GenContext, openapi::Operation};
use axum::{
    extract::State,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{StreamExt, stream, stream::BoxStream};
use holdfast_model::views::SystemStatus;
use http::StatusCode;
use jiff::Timestamp;
use schemars::{JsonSchema, json_schema};
use serde::Serialize;
use serde_json::json;

use crate::{
    Credential, Holdfast, Topic,
    http::{By, Described, Json, Permission::SignedIn, Routes, described},
    now,
};

pub fn routes() -> Routes {
    Routes::about("System").get("/status", SignedIn, "Read how Holdfast itself is doing", status).get(
        "/events",
        SignedIn,
        "Follow what changes, as server-sent events",
        events,
    )
}

#[derive(Serialize, JsonSchema)]
struct Status {
    version: &'static str,
    /// The clock that plans go by.
    now: Timestamp,
    #[serde(flatten)]
    system: SystemStatus,
}

async fn status(State(holdfast): State<Holdfast>, By(caller): By) -> Json<Status> {
    Json(Status { version: env!("CARGO_PKG_VERSION"), now: now(), system: holdfast.status(&caller) })
}

async fn events(State(holdfast): State<Holdfast>, credential: Credential) -> crate::Result<Events> {
    Ok(Events(holdfast.changes(credential)?.boxed()))
}

struct Events(BoxStream<'static, Topic>);

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        let event = |topic: Topic| Event::default().data(json!({ "topic": topic.to_string() }).to_string());
        // The first one says that nothing will be missed from here on.
        let events = stream::iter([Topic::System]).chain(self.0).map(event).map(Ok::<_, Infallible>);
        // The header keeps nginx from holding events back.
        ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
    }
}

impl OperationOutput for Events {
    type Inner = Self;

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Described {
        let topic = "What to read again, such as `applications`, `history`, `plans`, `violations` or `system`.";
        let content = json!({ "properties": { "topic": { "type": "string", "description": topic } } });
        let data = json!({ "type": "string", "contentMediaType": "application/json", "contentSchema": content });
        described(StatusCode::OK, [("text/event-stream", json_schema!({ "properties": { "data": data } }))])
    }
}
