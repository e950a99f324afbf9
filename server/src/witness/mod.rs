//! The admission webhook that tells Holdfast who did, or tried, what. It always allows and never patches.

mod attempts;
mod authors;
mod identity;
mod members;
mod relay;
mod review;
mod server;

use std::{collections::HashMap, time::Duration};

pub use attempts::{conclude_all, concluded};
use holdfast_model::enforcement::{WitnessEndpoint, authors_webhook};
use jiff::Timestamp;
use parking_lot::Mutex;
pub use server::Listener;
use tokio::sync::{SetOnce, watch};

use self::{
    attempts::Attempts,
    authors::Authors,
    identity::{Identity, Serving},
};
use crate::{Holdfast, Result, inbox::Fanout};

const RETRY: Duration = Duration::from_secs(5);
const FIRST_LOOK: Duration = Duration::from_millis(500);
const ROTATION_CHECK: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Witness {
    endpoint: Mutex<Option<WitnessEndpoint>>,
    pub endpoint_changes: Fanout<()>,
    settled: SetOnce<()>,
    attempts: Mutex<Attempts>,
    authors: Mutex<Authors>,
    /// By plan, when its probe was last heard.
    probes: Mutex<HashMap<String, Timestamp>>,
}

impl Witness {
    /// Nothing when the API server has no way to reach the witness.
    pub fn endpoint(&self) -> Option<WitnessEndpoint> {
        self.endpoint.lock().clone()
    }

    /// Waits until it is known whether there is an endpoint.
    pub async fn settled(&self) {
        self.settled.wait().await;
    }

    pub fn heard_probe(&self, plan_id: &str, sent: Timestamp) -> bool {
        self.probes.lock().remove(plan_id).is_some_and(|heard| heard >= sent)
    }
}

pub async fn run(holdfast: Holdfast, listener: Listener) {
    let witness = &holdfast.witness;
    let Some(url) = listener.url.clone() else {
        tracing::warn!(
            "the API server is not on this machine and --witness-url is not set, so attempts are not recorded"
        );
        let _ = witness.settled.set(());
        return;
    };
    let (identities, current) = watch::channel(None);
    holdfast.spawn(listener.serve(holdfast.clone(), current));
    holdfast.spawn(attempts::conclude_in_time(holdfast.clone()));
    tokio::select! {
        biased;
        _ = holdfast.leading.wait() => {}
        () = follow_identity(&holdfast, &identities) => {}
    }
    holdfast.spawn(keep_registered(holdfast.clone()));
    loop {
        let renewed =
            Identity::current(&holdfast.secrets, url.host_str().unwrap_or_default().trim_matches(['[', ']'])).await;
        let serving = renewed.and_then(|identity| Ok((identity.endpoint(&url), identity.serving()?)));
        let pause = match holdfast.notices.track("The witness", serving) {
            Some((endpoint, serving)) => {
                identities.send_replace(Some(serving));
                if witness.endpoint.lock().replace(endpoint.clone()) != Some(endpoint) {
                    witness.endpoint_changes.send(());
                }
                ROTATION_CHECK
            }
            None => RETRY,
        };
        let _ = witness.settled.set(());
        tokio::time::sleep(pause).await;
    }
}

async fn follow_identity(holdfast: &Holdfast, identities: &watch::Sender<Option<Serving>>) {
    let mut known = None;
    loop {
        let read = Identity::for_follower(&holdfast.secrets, known.as_ref()).await;
        if let Some((identity, serving)) = holdfast.notices.track("The witness", read).flatten() {
            known = Some(identity);
            identities.send_replace(Some(serving));
        }
        tokio::time::sleep(if known.is_some() { RETRY } else { FIRST_LOOK }).await;
    }
}

/// Keeps the authors' webhook in step with the settings and with the kinds that running plans cover.
async fn keep_registered(holdfast: Holdfast) {
    let plans = &holdfast.plans;
    let (armed, tampered) = (plans.armed.changes.subscribe(), plans.deployer.changes.subscribe());
    let (settings, endpoints) = (holdfast.exporter.config.changes(), holdfast.witness.endpoint_changes.subscribe());
    loop {
        let registered = holdfast.notices.track("Registering the witness", register(&holdfast).await);
        tokio::select! {
            _ = armed.take() => {}
            _ = tampered.take() => {}
            _ = settings.take() => {}
            _ = endpoints.take() => {}
            () = tokio::time::sleep(RETRY), if registered.is_none() => {}
        }
    }
}

async fn register(holdfast: &Holdfast) -> Result<()> {
    let Some(endpoint) = holdfast.witness.endpoint() else { return Ok(()) };
    let more_kinds = holdfast.plans.armed.list().iter().flat_map(|plan| plan.more_kinds.clone()).collect();
    let webhook = authors_webhook(&holdfast.options.namespace, &endpoint, &holdfast.excluded_namespaces(), more_kinds);
    holdfast.plans.deployer.ensure(&webhook).await.map(drop)
}
