//! Who leads. Every write to the Lease names the version that it replaces, and each replica trusts only its own clock.

use std::time::Duration;

use holdfast_model::names::FIELD_MANAGER;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams, PostParams},
};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::{Peer, Replica, spool};
use crate::{
    Holdfast, Result, StartError,
    heartbeat::{self, LEASE},
    now, plans,
};

const PEER_ANNOTATION: &str = "erpi.telark/leader";
const RENEWAL: Duration = Duration::from_secs(2);
/// How long the leader may write after it sent a renewal.
const MANDATE: Duration = Duration::from_secs(10);
/// How long a follower must see the Lease unchanged before it takes it.
const LAPSE: Duration = Duration::from_secs(14);
/// When the API server comes back, the leader has this long to renew first.
const HEAD_START: Duration = Duration::from_secs(6);
const LOOK: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(4);
const RETRY: Duration = Duration::from_secs(2);

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

/// Nothing when the Lease is free, or held by a Holdfast on a local folder.
fn peer(lease: &Lease) -> Option<Peer> {
    let peer: Peer = serde_json::from_str(lease.annotations().get(PEER_ANNOTATION)?).ok()?;
    (holder(lease) == Some(&peer.id)).then_some(peer)
}

impl Replica {
    /// Blank when there is none yet.
    async fn read_lease(&self) -> Result<Lease> {
        Ok(timeout(PATIENCE, self.leases.get_opt(LEASE)).await??.unwrap_or_default())
    }

    fn holds(&self, lease: &Lease) -> bool {
        holder(lease) == Some(&self.me.id)
    }

    async fn write_lease(&self, seen: &Lease, holder: Option<&str>) -> Result<()> {
        let lease = json!({
            "metadata": {
                "name": LEASE,
                "resourceVersion": seen.resource_version(),
                "annotations": { PEER_ANNOTATION: serde_json::to_string(&self.me)? },
            },
            "spec": {
                "holderIdentity": holder,
                "renewTime": MicroTime(now()),
                "leaseDurationSeconds": LAPSE.as_secs(),
            },
        });
        let field_manager = Some(FIELD_MANAGER.to_owned());
        if seen.resource_version().is_some() {
            let params = PatchParams { field_manager, ..PatchParams::default() };
            timeout(PATIENCE, self.leases.patch(LEASE, &params, &Patch::Merge(lease))).await??;
        } else {
            let params = PostParams { field_manager, dry_run: false };
            timeout(PATIENCE, self.leases.create(&params, &serde_json::from_value(lease)?)).await??;
        }
        Ok(())
    }

    async fn take(&self, seen: &Lease) -> Result<()> {
        let sent = Instant::now();
        self.write_lease(seen, Some(&self.me.id)).await?;
        self.fence.open_until(sent + MANDATE);
        Ok(())
    }

    /// False when the Lease is no longer this replica's. Its successor may have come and gone by now.
    async fn renew(&self) -> Result<bool> {
        let lease = self.read_lease().await?;
        if self.holds(&lease) { self.take(&lease).await.map(|()| true) } else { Ok(false) }
    }
}

/// A follower's knowledge of the Lease.
struct Vigil {
    version: Option<String>,
    lapses_at: Instant,
}

impl Vigil {
    /// Returns whether this replica is now elected.
    async fn look(&mut self, holdfast: &Holdfast, replica: &Replica) -> bool {
        let read = replica.read_lease().await;
        let Some(lease) = heartbeat::note_contact(holdfast, read) else {
            self.lapses_at = self.lapses_at.max(Instant::now() + HEAD_START);
            return false;
        };
        if lease.resource_version() != self.version {
            (self.version, self.lapses_at) = (lease.resource_version(), Instant::now() + LAPSE);
        }
        // It holds the Lease unknowingly when the answer to its last try was lost.
        let is_free = holder(&lease).is_none() || replica.holds(&lease) || Instant::now() >= self.lapses_at;
        let leader = peer(&lease).filter(|peer| !is_free && peer.data == replica.me.data).map(Into::into);
        replica.leader.send_if_modified(|known| std::mem::replace(known, leader.clone()) != leader);
        if !is_free {
            return false;
        }
        let taken = replica.take(&lease).await;
        if taken.as_ref().is_err_and(|error| error.api_code() == Some(409)) {
            return false;
        }
        let is_elected = holdfast.notices.track("Taking the Lease", taken).is_some();
        if is_elected {
            holdfast.heartbeat.succeed(lease.spec.and_then(|spec| spec.renew_time));
            holdfast.spawn(keep_lease(holdfast.clone()));
        }
        is_elected
    }
}

/// Leads at once if the Lease is free, and otherwise follows until it is.
pub async fn join(holdfast: &Holdfast, replica: &Replica) -> Result<(), StartError> {
    let lease = replica.read_lease().await.map_err(StartError::during("read the Lease"))?;
    if holder(&lease).is_some() && peer(&lease).is_none_or(|peer| peer.data != replica.me.data) {
        heartbeat::until_alone(holdfast).await?;
    }
    holdfast.spawn(spool::keep_stored(holdfast.clone()));
    let mut vigil = Vigil { version: None, lapses_at: Instant::now() };
    if vigil.look(holdfast, replica).await {
        return take_over(holdfast, replica).await;
    }
    tracing::info!("following");
    holdfast.spawn(follow(holdfast.clone(), vigil));
    Ok(())
}

async fn follow(holdfast: Holdfast, mut vigil: Vigil) {
    let Some(replica) = &holdfast.replica else { return };
    let elected = async {
        while !vigil.look(&holdfast, replica).await {
            sleep(LOOK).await;
        }
    };
    tokio::select! {
        () = elected => {}
        () = plans::follow_armed(&holdfast) => {}
    }
    while holdfast.notices.track("Taking over as the leader", take_over(&holdfast, replica).await).is_none() {
        sleep(RETRY).await;
    }
}

async fn take_over(holdfast: &Holdfast, replica: &Replica) -> Result<(), StartError> {
    replica.view.finish(holdfast).await.map_err(StartError::during("read the shared storage"))?;
    holdfast.lead().await?;
    tracing::info!("leading");
    Ok(())
}

async fn keep_lease(holdfast: Holdfast) {
    let Some(replica) = &holdfast.replica else { return };
    loop {
        sleep(RENEWAL).await;
        if heartbeat::note_contact(&holdfast, replica.renew().await) == Some(false) {
            tracing::warn!("another replica has taken the Lease");
            replica.fence.close();
            let _ = replica.deposed.set(());
            return;
        }
    }
}

/// Frees the Lease if this replica holds it, so that another leads at once.
pub async fn resign(replica: &Replica) {
    replica.fence.close();
    let released = async || {
        let lease = replica.read_lease().await?;
        if replica.holds(&lease) { replica.write_lease(&lease, None).await } else { Ok(()) }
    };
    // A renewal that was cut short may still land between the read and the write.
    if released().await.is_err_and(|error| error.api_code() == Some(409)) {
        drop(released().await);
    }
}
