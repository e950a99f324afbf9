//! The witness's HTTPS listener.

use std::time::Duration;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequest, Path, Request, State},
    response::{IntoResponse, Response},
    routing::post,
};
use holdfast_model::{FieldError, enforcement::Hook, names::sha256_hex};
use http::StatusCode;
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
    service::TowerToHyperService,
};
use serde_json::json;
use tokio::{net::TcpListener, sync::watch};
use url::Url;

use super::{attempts, identity::Serving, members, relay::relay, review::Review};
use crate::{Holdfast, Options, StartError, now, replicas::FORWARDED};

/// A review holds an object twice, and the API server takes objects of up to 3 MiB.
const MAX_BODY_BYTES: usize = 8 << 20;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Listener {
    socket: TcpListener,
    /// Nothing when no address is known at which the API server could reach it.
    pub url: Option<Url>,
    pub port: u16,
}

impl Listener {
    pub async fn bind(options: &Options, api_server_is_local: bool) -> Result<Self, StartError> {
        if options.witness_url.as_ref().is_some_and(|url| url.scheme() != "https" || url.path() != "/") {
            return Err(FieldError::new(
                "--witness-url",
                "must be https, with no path, such as https://holdfast.example.com:8443",
            )
            .into());
        }
        let address = options.witness_listen;
        let unusable = |cause| StartError::Listen { flag: "--witness-listen", address, cause };
        let socket = TcpListener::bind(address).await.map_err(unusable)?;
        let mut local = socket.local_addr().map_err(unusable)?;
        if local.ip().is_unspecified() {
            local.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
        }
        let on_this_machine = Url::parse(&format!("https://{local}")).ok().filter(|_| api_server_is_local);
        Ok(Self { socket, url: options.witness_url.clone().or(on_this_machine), port: local.port() })
    }

    pub async fn serve(mut self, holdfast: Holdfast, identity: watch::Receiver<Option<Serving>>) {
        loop {
            let (stream, _) = axum::serve::Listener::accept(&mut self.socket).await;
            let Some(Serving { tls, .. }) = identity.borrow().clone() else { continue };
            let router = Router::new()
                .route("/{secret}/{*hook}", post(receive))
                .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
                .with_state((holdfast.clone(), identity.clone()));
            holdfast.spawn(async move {
                let _ = stream.set_nodelay(true);
                if let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await {
                    let _ = auto::Builder::new(TokioExecutor::new())
                        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
                        .await;
                }
            });
        }
    }
}

async fn receive(
    State((holdfast, identity)): State<(Holdfast, watch::Receiver<Option<Serving>>)>,
    Path((secret, hook)): Path<(String, String)>,
    request: Request,
) -> Response {
    let Some(Serving { path_secret: expected, relay: client, .. }) = identity.borrow().clone() else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // Hashed, so that the time a comparison takes tells nothing.
    let Some(hook) = Hook::parse(&hook).filter(|_| sha256_hex(secret) == sha256_hex(&*expected)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // The follower that relayed it then keeps it.
    if request.headers().contains_key(FORWARDED) && !holdfast.is_leader() {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let leader = holdfast.replica.as_ref().and_then(|replica| replica.leader());
    let onward = client.zip(leader);
    let path = request.uri().path().to_owned();
    let body = match Bytes::from_request(request, &()).await {
        Ok(body) => body,
        Err(rejection) => return rejection.into_response(),
    };
    let Ok(Review { request }) = serde_json::from_slice(&body) else { return StatusCode::BAD_REQUEST.into_response() };
    let is_relayed = match onward {
        Some((client, leader)) => relay(&client, &leader, &path, body.clone()).await,
        None => false,
    };
    // A follower notes authors in any case, since it may lead before the change is stored.
    match hook {
        Hook::Probe { .. } | Hook::Attempt { .. } if is_relayed => {}
        Hook::Probe { plan_id } => drop(holdfast.witness.probes.lock().insert(plan_id, now())),
        Hook::Attempt { plan_id, template } => attempts::note(&holdfast, &request, &plan_id, template),
        Hook::Write if request.dry_run => {}
        Hook::Write => {
            attempts::went_on(&holdfast, &request);
            holdfast.witness.note_author(&request);
            members::announce(&holdfast, &request);
        }
    }
    let mut response = json!({ "uid": request.uid, "allowed": true });
    if request.dry_run && crate::upkeep::is_doctors_call(&request.resource.resource, &request.write().0.target.name) {
        response["warnings"] = crate::upkeep::reply_to_doctor();
    }
    Json(json!({ "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response }))
        .into_response()
}
