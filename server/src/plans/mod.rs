//! Protection plans: one reconciler for each, and the operations on them.

mod armed;
mod commands;
mod deployer;
mod design;
mod enforce;
mod gate;
mod hearsay;
mod participants;
mod preview;
mod proof;
mod queries;
mod reconciler;
mod resolver;
mod visibility;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

pub use armed::{Armed, ArmedPlans, follow_armed};
pub use deployer::Deployer;
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce};

use self::{reconciler::Reconciler, resolver::Resolver};
use crate::{Holdfast, Topic, clock::sleep_until, live::Subject};

/// The least time between two passes that watches bring about, as a rollout wakes a plan many times a second.
const PAUSE: Duration = Duration::from_millis(50);

pub struct Plans {
    pub armed: ArmedPlans,
    pub deployer: Arc<Deployer>,
    resolver: Resolver,
    handles: Mutex<HashMap<String, Arc<Handle>>>,
    /// Until then the view of the cluster is partial, and acting on it could lift a freeze.
    started: SetOnce<()>,
}

/// Whoever holds the reconciler has the plan to themselves, so commands and passes never interleave.
struct Handle {
    reconciler: tokio::sync::Mutex<Reconciler>,
    wake: Notify,
}

impl Plans {
    pub fn new(client: Client, instance: &str) -> Self {
        Self {
            armed: ArmedPlans::default(),
            deployer: Arc::new(Deployer::new(client.clone(), instance)),
            resolver: Resolver::new(client),
            handles: Mutex::default(),
            started: SetOnce::new(),
        }
    }

    /// Never on a follower.
    pub fn is_started(&self) -> bool {
        self.started.initialized()
    }
}

/// The plan's reconciler, which is started if need be.
fn handle(holdfast: &Holdfast, id: &str) -> Arc<Handle> {
    let mut handles = holdfast.plans.handles.lock();
    let start = || {
        let handle = Arc::new(Handle { reconciler: Reconciler::new(holdfast.clone(), id).into(), wake: Notify::new() });
        holdfast.spawn(keep_reconciled(holdfast.clone(), id.to_owned(), handle.clone()));
        handle
    };
    handles.entry(id.to_owned()).or_insert_with(start).clone()
}

async fn keep_reconciled(holdfast: Holdfast, id: String, handle: Arc<Handle>) {
    loop {
        let next = handle.reconciler.lock().await.pass().await;
        if next.is_none() {
            // The map and this task hold the only references, and no wake-up came in during the pass.
            let mut handles = holdfast.plans.handles.lock();
            if Arc::strong_count(&handle) == 2
                && holdfast.exporter.plans.get(&id).is_none()
                && holdfast.plans.deployer.deployed(&id).is_empty()
            {
                handles.remove(&id);
                return;
            }
        }
        tokio::select! {
            () = sleep_until(next) => {}
            () = async { tokio::join!(handle.wake.notified(), tokio::time::sleep(PAUSE)); } => {}
        }
    }
}

/// Wakes each plan when something that it depends on changes.
pub async fn run(holdfast: Holdfast) {
    let (store, deployer) = (&holdfast.exporter.plans, &holdfast.plans.deployer);
    let (edited, settings, tampered) =
        (store.changes(), holdfast.exporter.config.changes(), deployer.changes.subscribe());
    let endpoint_changes = holdfast.witness.endpoint_changes.subscribe();
    deployer.watch(&holdfast).await;
    holdfast.witness.settled().await;
    let applications = holdfast.discovery.changes.subscribe();
    holdfast.spawn(hearsay::run(holdfast.clone()));
    let _ = holdfast.plans.started.set(());

    let every_plan = || store.list().iter().map(|plan| plan.name_any()).collect::<HashSet<_>>();
    let mut due = every_plan();
    // Plans that were deleted while Holdfast was away have left records to close and policies to sweep.
    due.extend(holdfast.ledger.open_plans().into_iter().chain(deployer.plan_ids()));
    loop {
        for id in &due {
            handle(&holdfast, id).wake.notify_one();
        }
        due = tokio::select! {
            ids = edited.take() => {
                // Applications show the plans that cover them.
                for topic in [Topic::Plans, Topic::Applications] {
                    holdfast.topics.send_about(topic, ids.iter().cloned().map(Subject::Plan));
                }
                ids
            }
            ids = tampered.take() => ids.into_iter().flatten().collect(),
            ids = applications.take() => concerned_with(&holdfast, &ids),
            _ = settings.take() => every_plan(),
            _ = endpoint_changes.take() => every_plan(),
        };
    }
}

fn concerned_with(holdfast: &Holdfast, ids: &HashSet<Arc<str>>) -> HashSet<String> {
    let index = holdfast.discovery.index.read();
    let namespaces: HashSet<&str> = ids
        .iter()
        .filter_map(|id| index.catalog().get(id))
        .flat_map(|app| &app.namespaces)
        .map(|name| &**name)
        .collect();
    let mut plans = holdfast.exporter.plans.list();
    plans.retain(|plan| {
        [&plan.spec.terms].into_iter().chain(plan.accepted()).any(|terms| {
            terms.scope.application_ids.iter().any(|id| ids.contains(id.as_str()))
                || terms.scope.namespaces.iter().any(|namespace| namespaces.contains(namespace.as_str()))
        })
    });
    plans.iter().map(|plan| plan.name_any()).collect()
}
