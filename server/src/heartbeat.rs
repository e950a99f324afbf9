//! A Lease that Holdfast renews while it runs. It is how the next start knows since when nothing was recorded,
//! and how pages know that the API server is away.

use std::time::Duration;

use holdfast_model::{ledger::Entry, names::FIELD_MANAGER, plans::Window};
use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api,
    api::{ObjectMeta, Patch, PatchParams},
};
use parking_lot::Mutex;
use tokio::sync::SetOnce;

use crate::{Holdfast, Topic, cluster::answer, now};

const LEASE: &str = "holdfast";
const INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Heartbeat {
    contact: Mutex<Contact>,
    last_run_ended: SetOnce<Option<Timestamp>>,
}

#[derive(Clone, Copy, Default)]
struct Contact {
    last: Option<Timestamp>,
    lost: bool,
}

impl Heartbeat {
    pub fn stale_since(&self) -> Option<Timestamp> {
        let contact = self.contact.lock();
        contact.last.filter(|_| contact.lost)
    }

    /// The last beat of the run before this one.
    pub async fn last_run_ended(&self) -> Option<Timestamp> {
        *self.last_run_ended.wait().await
    }
}

fn leases(holdfast: &Holdfast) -> Api<Lease> {
    Api::namespaced(holdfast.client.clone(), &holdfast.options.namespace)
}

pub async fn run(holdfast: Holdfast) {
    let previous = answer(leases(&holdfast).get_opt(LEASE)).await.ok().flatten();
    let ended = previous.and_then(|lease| lease.spec?.renew_time).map(|time| time.0);
    let _ = holdfast.heartbeat.last_run_ended.set(ended);
    holdfast.discovery.ready().await;
    if let Some(start) = ended {
        holdfast.ledger.append([Entry::Downtime(Window { start, end: now() })]).await;
    }
    loop {
        beat(&holdfast).await;
        tokio::time::sleep(INTERVAL).await;
    }
}

pub async fn beat(holdfast: &Holdfast) {
    let lease = Lease {
        metadata: ObjectMeta { name: Some(LEASE.to_owned()), ..ObjectMeta::default() },
        spec: Some(LeaseSpec { renew_time: Some(MicroTime(now())), ..LeaseSpec::default() }),
    };
    let renewal =
        answer(leases(holdfast).patch(LEASE, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(lease))).await;
    let lost = renewal.as_ref().is_err_and(|error| error.api_code().is_none_or(|code| code >= 500));
    if !lost {
        holdfast.notices.track("Lease", renewal);
    }
    let before = *holdfast.heartbeat.contact.lock();
    *holdfast.heartbeat.contact.lock() = Contact { last: if lost { before.last } else { Some(now()) }, lost };
    if lost != before.lost {
        holdfast.topics.send(Topic::System);
    }
    if let Some(start) = before.last.filter(|_| before.lost && !lost) {
        holdfast.ledger.append([Entry::Downtime(Window { start, end: now() })]).await;
    }
}
