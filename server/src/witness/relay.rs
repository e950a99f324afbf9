//! A follower's witness passes each review on to the leader's, since one request's reviews must meet in one process.

use std::time::Duration;

use axum::body::Bytes;
use reqwest::{Certificate, Client};

use crate::{
    outbound,
    replicas::{FORWARDED, Peer},
};

/// The API server waits one second for the follower.
const PATIENCE: Duration = Duration::from_millis(500);

/// Reviews hold Secrets, so it trusts the witness's own certificate alone. That names the Service, not the pod.
pub fn client(certificate: &str) -> reqwest::Result<Client> {
    let pinned = Certificate::from_pem(certificate.as_bytes())?;
    outbound::peer_client().tls_certs_only([pinned]).tls_danger_accept_invalid_hostnames(true).timeout(PATIENCE).build()
}

/// Returns whether the leader has heard it.
pub async fn relay(client: &Client, leader: &Peer, path: &str, review: Bytes) -> bool {
    let url = format!("https://{}:{}{path}", leader.url.host_str().unwrap_or_default(), leader.witness_port);
    let answer = client.post(url).header(FORWARDED, "1").body(review).send().await;
    let Ok(answer) = answer.and_then(reqwest::Response::error_for_status) else { return false };
    // Reading it frees the connection for the next.
    drop(answer.bytes().await);
    true
}
