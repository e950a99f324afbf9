//! Tells open pages what has changed. It carries topics alone; the page fetches the rest with its own rights.

use std::{convert::Infallible, time::Duration};

use axum::{
    extract::State,
    response::{
        IntoResponse, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{StreamExt, stream};
use holdfast_model::access::Caller;
use holdfast_server::{Credential, Holdfast, Result};

const RECONNECT_AFTER: Duration = Duration::from_secs(2);

pub async fn stream(State(holdfast): State<Holdfast>, _: Caller, credential: Credential) -> Result<impl IntoResponse> {
    let changes = holdfast.changes(credential)?.map(|topic| Event::default().data(topic.to_string()));
    let events = stream::iter([Event::default().retry(RECONNECT_AFTER)]).chain(changes);
    // The header keeps nginx from holding events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default())))
}
