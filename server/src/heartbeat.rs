//! A Lease that Holdfast renews while it runs. It keeps a second Holdfast out, tells the next start since when
//! nothing was recorded, and tells pages that the API server is away.

use std::{path::Path, sync::OnceLock, time::Duration};

use holdfast_model::{
    ledger::Entry,
    names::{FIELD_MANAGER, fingerprint},
    plans::Window,
};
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
use tokio::time::Instant;

use crate::{Holdfast, Result, StartError, Topic, cluster::answer, now};

pub const LEASE: &str = "holdfast";
const INTERVAL: Duration = Duration::from_secs(5);
/// A holder that has been silent for this long is dead.
const SILENCE: Duration = Duration::from_secs(12);
const CLAIM_CHECK: Duration = Duration::from_millis(500);

pub struct Heartbeat {
    /// The same for a restart on the same data, which the folder's own lock has shown to be alone.
    holder: String,
    contact: Mutex<Contact>,
    last_run_ended: OnceLock<Timestamp>,
}

#[derive(Clone, Copy, Default)]
struct Contact {
    last: Option<Timestamp>,
    lost: bool,
}

impl Heartbeat {
    pub fn new(data: &Path) -> Self {
        let holder = fingerprint(&(std::env::var("HOSTNAME").ok(), data.canonicalize().ok()));
        Self { holder, contact: Mutex::default(), last_run_ended: OnceLock::new() }
    }

    pub fn stale_since(&self) -> Option<Timestamp> {
        let contact = self.contact.lock();
        contact.last.filter(|_| contact.lost)
    }

    /// The last beat of the run before this one.
    pub fn last_run_ended(&self) -> Option<Timestamp> {
        self.last_run_ended.get().copied()
    }

    /// Notes the last beat of the Lease's previous holder.
    pub fn succeed(&self, last_beat: Option<MicroTime>) {
        if let Some(MicroTime(ended)) = last_beat {
            self.last_run_ended.get_or_init(|| ended);
        }
    }
}

fn leases(holdfast: &Holdfast) -> Api<Lease> {
    Api::namespaced(holdfast.client.clone(), &holdfast.options.namespace)
}

/// For a Holdfast on a local folder.
pub async fn claim(holdfast: &Holdfast) -> Result<(), StartError> {
    holdfast.heartbeat.succeed(until_alone(holdfast).await?);
    Ok(())
}

/// Returns the last beat once no other Holdfast is using the namespace. Two would fight over the policies.
pub async fn until_alone(holdfast: &Holdfast) -> Result<Option<MicroTime>, StartError> {
    let read = async || {
        answer(leases(holdfast).get_opt(LEASE)).await.ok().flatten().and_then(|lease| lease.spec).unwrap_or_default()
    };
    let (mut lease, deadline) = (read().await, Instant::now() + SILENCE);
    let is_held = |lease: &LeaseSpec| {
        lease.holder_identity.as_ref().is_some_and(|holder| *holder != holdfast.heartbeat.holder)
            && lease.renew_time.as_ref().is_some_and(|renewed| renewed.0 + SILENCE > now())
    };
    while is_held(&lease) && Instant::now() < deadline {
        tokio::time::sleep(CLAIM_CHECK).await;
        let before = std::mem::replace(&mut lease, read().await);
        if is_held(&lease) && lease.renew_time != before.renew_time {
            return Err(StartError::AlreadyRunning { namespace: holdfast.options.namespace.clone() });
        }
    }
    Ok(lease.renew_time)
}

pub async fn run(holdfast: Holdfast) {
    if let Some(start) = holdfast.heartbeat.last_run_ended() {
        holdfast.ledger.append([Entry::Downtime(Window { start, end: now() })]).await;
    }
    // A replica's election renews the Lease.
    while holdfast.replica.is_none() {
        beat(&holdfast, Some(holdfast.heartbeat.holder.clone())).await;
        tokio::time::sleep(INTERVAL).await;
    }
}

/// Lets the next Holdfast start at once.
pub async fn release(holdfast: &Holdfast) {
    beat(holdfast, None).await;
}

async fn beat(holdfast: &Holdfast, holder_identity: Option<String>) {
    let lease = Lease {
        metadata: ObjectMeta { name: Some(LEASE.to_owned()), ..ObjectMeta::default() },
        spec: Some(LeaseSpec { holder_identity, renew_time: Some(MicroTime(now())), ..LeaseSpec::default() }),
    };
    let renewal =
        answer(leases(holdfast).patch(LEASE, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(lease))).await;
    note_contact(holdfast, renewal);
}

/// Takes the outcome of a request for the Lease as a sign of whether the API server is there.
pub fn note_contact<T>(holdfast: &Holdfast, outcome: Result<T>) -> Option<T> {
    let lost = outcome.as_ref().is_err_and(|error| error.api_code().is_none_or(|code| code >= 500));
    let answer = if lost { None } else { holdfast.notices.track("Lease", outcome) };
    let before = *holdfast.heartbeat.contact.lock();
    *holdfast.heartbeat.contact.lock() = Contact { last: if lost { before.last } else { Some(now()) }, lost };
    if lost != before.lost {
        holdfast.topics.send(Topic::System);
    }
    if let Some(start) = before.last.filter(|_| before.lost && !lost && holdfast.leading.initialized()) {
        let downtime = Entry::Downtime(Window { start, end: now() });
        // Slow storage must not hold up the next renewal.
        let own = holdfast.clone();
        holdfast.spawn(async move { own.ledger.append([downtime]).await });
    }
    answer
}
