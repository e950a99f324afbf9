//! Proof that a plan holds. A policy that exists may not be in force, so a harmless request is sent to meet it.

use std::{collections::BTreeSet, time::Duration};

use futures::{StreamExt, stream};
use holdfast_model::{enforcement::probe_reply, resources::Mode};
use http::header::{CONTENT_TYPE, WARNING};
use jiff::{SignedDuration, Timestamp};
use kube::{Client, core::Status};
use serde_json::json;

use crate::{Error, Result, now};

const CONCURRENT_PROBES: usize = 16;
const WHILE_LOADING: SignedDuration = SignedDuration::from_millis(200);
const WHILE_FAILING: SignedDuration = SignedDuration::from_secs(2);
const WHILE_HOLDING: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Holds,
    /// The namespace does not exist.
    NothingToProbe,
    Fails(String),
}

/// What is known about one version of a plan's policies.
pub struct Proof {
    pub probe_name: String,
    /// Until then a failed probe only means that the engine is still loading the policies.
    pub patient_until: Timestamp,
    pub next_at: Timestamp,
    pub latest: Option<(Timestamp, Finding)>,
    pub missing_namespaces: Vec<String>,
    /// When it last held, or else was deployed.
    pub held_at: Timestamp,
    /// When the witness last heard a probe, or else the deployment.
    pub witnessed_at: Timestamp,
    pub is_witnessed: bool,
}

impl Proof {
    pub fn new(probe_name: &str, patience: SignedDuration, now: Timestamp) -> Self {
        Self {
            probe_name: probe_name.to_owned(),
            patient_until: now + patience,
            next_at: now,
            latest: None,
            missing_namespaces: Vec::new(),
            held_at: now,
            witnessed_at: now,
            is_witnessed: false,
        }
    }

    pub fn holds(&self) -> bool {
        matches!(self.latest, Some((_, Finding::Holds)))
    }

    /// Nothing while it is too early to say.
    pub fn verdict(&self) -> Option<&Finding> {
        self.latest
            .as_ref()
            .filter(|(at, finding)| !matches!(finding, Finding::Fails(_)) || *at >= self.patient_until)
            .map(|(_, finding)| finding)
    }

    pub fn witness_is_lost(&self) -> bool {
        !self.is_witnessed
            && self
                .latest
                .as_ref()
                .is_some_and(|(at, finding)| *at >= self.patient_until && *finding != Finding::NothingToProbe)
    }

    /// Takes a finding for each namespace. The worst counts.
    pub fn note(&mut self, findings: Vec<(String, Finding)>, is_witnessed: bool) {
        let (missing, probed): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|(_, finding)| *finding == Finding::NothingToProbe);
        self.missing_namespaces = missing.into_iter().map(|(namespace, _)| namespace).collect();
        let finding = match probed.into_iter().min_by_key(|(_, finding)| *finding == Finding::Holds) {
            Some((namespace, Finding::Fails(cause))) => Finding::Fails(format!("in {namespace}, {cause}")),
            worst => worst.map_or(Finding::NothingToProbe, |(_, finding)| finding),
        };
        let now = now();
        if finding == Finding::Holds {
            self.held_at = now;
        }
        if is_witnessed {
            self.witnessed_at = now;
        }
        let pause = match &finding {
            Finding::Holds if is_witnessed => WHILE_HOLDING,
            _ if now < self.patient_until => WHILE_LOADING,
            Finding::Holds => WHILE_HOLDING,
            Finding::NothingToProbe | Finding::Fails(_) => WHILE_FAILING,
        };
        (self.next_at, self.latest, self.is_witnessed) = (now + pause, Some((now, finding)), is_witnessed);
    }
}

pub async fn probe(
    client: &Client,
    namespaces: &BTreeSet<String>,
    name: &str,
    mode: Mode,
    timeout: Duration,
) -> Vec<(String, Finding)> {
    let one = |namespace: String| async move {
        let finding = tokio::time::timeout(timeout, probe_namespace(client, &namespace, name, mode)).await;
        (namespace, finding.map_err(Error::from).flatten().unwrap_or_else(|error| Finding::Fails(error.to_string())))
    };
    stream::iter(namespaces.clone()).map(one).buffered(CONCURRENT_PROBES).collect().await
}

async fn probe_namespace(client: &Client, namespace: &str, name: &str, mode: Mode) -> Result<Finding> {
    let body = serde_json::to_vec(&json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": name } }))?;
    let request = http::Request::post(format!("/api/v1/namespaces/{namespace}/configmaps?dryRun=All"))
        .header(CONTENT_TYPE, "application/json");
    let (head, body) = client.send(request.body(body.into()).map_err(kube::Error::HttpError)?).await?.into_parts();
    let reply = probe_reply(name);
    let warned = head
        .headers
        .get_all(WARNING)
        .iter()
        .any(|warning| String::from_utf8_lossy(warning.as_bytes()).contains(&reply));
    let body = body.collect_bytes().await?;
    let refusal = if head.status.is_success() { None } else { Some(serde_json::from_slice::<Status>(&body)?) };
    Ok(match (mode, refusal) {
        (Mode::Audit, _) if warned => Finding::Holds,
        (Mode::Enforce, Some(status)) if status.message.contains(&reply) => Finding::Holds,
        (_, Some(status)) if status.code == 404 || status.message.contains("because it is being terminated") => {
            Finding::NothingToProbe
        }
        (_, Some(status)) => Finding::Fails(format!("the probe did not reach the policy: {}", status.message)),
        (Mode::Enforce, None) => Finding::Fails("the probe was not refused".to_owned()),
        (Mode::Audit, None) => Finding::Fails("the probe drew no warning".to_owned()),
    })
}
