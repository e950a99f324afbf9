//! A follower hands each request to the leader. So everyone reads their own writes, and each lock is in one process.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use holdfast_model::names::sha256_hex;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use tokio::time::{Instant, sleep};

use super::{Peer, Replica, view};
use crate::{Error, Holdfast, OIDC_CALLBACK_PATH, Result, auth::client_address};

/// On a request that has been handed over once, and so is not again.
pub const FORWARDED: HeaderName = HeaderName::from_static("holdfast-forwarded");
/// Holds the hash of the leader's ID, to which the leader alone can answer with the ID.
const CHALLENGE: HeaderName = HeaderName::from_static("holdfast-leader");
/// Each replica answers these about itself.
const OWN_PATHS: [&str; 3] = ["/healthz", "/readyz", "/metrics"];
const ANSWER_PATIENCE: Duration = Duration::from_secs(2);
/// Long enough for a failover.
const LEADER_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const HOP_BY_HOP: [HeaderName; 5] =
    [header::CONNECTION, header::TRANSFER_ENCODING, header::TE, header::UPGRADE, header::EXPECT];

pub async fn hand_over(State(holdfast): State<Holdfast>, request: Request, next: Next) -> Response {
    let Some(replica) = &holdfast.replica else { return next.run(request).await };
    if let Some(challenge) = request.headers().get(CHALLENGE) {
        let is_me = holdfast.plans.is_started() && *challenge == sha256_hex(&replica.me.id);
        return if is_me { replica.me.id.clone() } else { String::new() }.into_response();
    }
    if OWN_PATHS.contains(&request.uri().path()) {
        return next.run(request).await;
    }
    let (needs_leader, deadline) = (needs_leader(&request), Instant::now() + LEADER_PATIENCE);
    // A new leader would turn commands away until its plans have started.
    while !holdfast.plans.is_started() {
        if !request.headers().contains_key(FORWARDED)
            && let Some(leader) = replica.answering_leader().await
        {
            return forward(&holdfast, replica, leader, request).await.into_response();
        }
        if !needs_leader {
            view::refresh(&holdfast).await;
            break;
        }
        if Instant::now() >= deadline {
            return Error::NoLeader.into_response();
        }
        tokio::select! {
            () = sleep(LOOK_AGAIN) => {}
            () = holdfast.until_closing() => return Error::NoLeader.into_response(),
        }
    }
    next.run(request).await
}

fn needs_leader(request: &Request) -> bool {
    !request.method().is_safe()
        || [OIDC_CALLBACK_PATH, "/api/v1/events"].contains(&request.uri().path())
        || request.headers().get(header::ACCEPT).is_some_and(|wanted| wanted == "text/event-stream")
}

impl Replica {
    /// Asked before each request, which can be sent only once. A dead pod's address may be a stranger's by now.
    async fn answering_leader(&self) -> Option<Arc<Peer>> {
        let leader = self.leader()?;
        let question = self.http.get(leader.url.join(OWN_PATHS[0]).ok()?).header(CHALLENGE, sha256_hex(&leader.id));
        let answer = question.timeout(ANSWER_PATIENCE).send().await.ok()?.text().await.ok()?;
        (answer == leader.id).then_some(leader)
    }

    fn until_replaced(&self, leader: Arc<Peer>) -> impl Future<Output = ()> + Send + use<> {
        let mut known = self.leader.subscribe();
        async move { drop(known.wait_for(|known| known.as_ref() != Some(&leader)).await) }
    }
}

async fn forward(holdfast: &Holdfast, replica: &Replica, leader: Arc<Peer>, request: Request) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let mut url = leader.url.clone();
    url.set_path(parts.uri.path());
    url.set_query(parts.uri.query());
    let mut headers = end_to_end(parts.headers.clone());
    headers.insert(FORWARDED, HeaderValue::from_static("1"));
    headers.remove("x-forwarded-for");
    let mut request = replica.http.request(parts.method.clone(), url).headers(headers);
    request = request.header("x-forwarded-for", client_address(&parts).to_string());
    if !axum::body::HttpBody::is_end_stream(&body) {
        request = request.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    let mut replaced = Box::pin(replica.until_replaced(leader));
    let answer = tokio::select! {
        answer = request.send() => answer.map_err(|_| Error::LeaderLost)?,
        () = &mut replaced => return Err(Error::LeaderLost),
    };
    let (status, headers) = (answer.status(), end_to_end(answer.headers().clone()));
    // A live stream ends so that its reader connects again. Anything else that is cut short must look it.
    let body = if headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") {
        let events = answer.bytes_stream().take_while(|chunk| std::future::ready(chunk.is_ok()));
        Body::from_stream(events.take_until(replaced).take_until(holdfast.until_closing()))
    } else {
        Body::from_stream(answer.bytes_stream())
    };
    Ok((status, headers, body).into_response())
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    HOP_BY_HOP.iter().for_each(|name| drop(headers.remove(name)));
    headers
}
