//! Feeds the index from watches.

mod aggregated;
mod export;
mod releases;
mod sinks;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use holdfast_model::{
    discovery::{Claim, Index, Kind, ObjectRef, Overrides, Signal, api_resource},
    history::Trail,
    resources::ApplicationJoin,
    views::NoticeKind,
};
use parking_lot::{Mutex, RwLock};
use strum::VariantArray;
use tokio::{
    sync::{Notify, SetOnce, watch},
    task::JoinSet,
};

use self::sinks::{ObjectSink, PodSink};
use crate::{
    Holdfast, Topic,
    clock::sleep_until,
    cluster::{Source, WatchState},
    inbox::Fanout,
    live::Subject,
    now,
};

/// A page of these can be as many megabytes as it has objects.
pub const BULKY_PAGE_SIZE: u32 = 250;
pub const NOT_A_HELM_RELEASE: &str = "type!=helm.sh/release.v1";
const LAG_PATIENCE: Duration = Duration::from_secs(5);
const LAG_CHECK: Duration = Duration::from_millis(10);

/// An object, and the resourceVersion that it has reached. Nothing for one that is gone.
pub type Expectation = (ObjectRef, Option<u64>);

#[derive(Default)]
pub struct Discovery {
    pub index: RwLock<Index>,
    /// The IDs of applications that have changed or gone.
    pub changes: Fanout<Arc<str>>,
    /// Who wrote what lately. Where both are held, the index is locked first.
    pub trail: Mutex<Trail>,
    view: Mutex<View>,
    relist_wanted: Notify,
    listed: Notify,
    unsettled: Notify,
    ready: SetOnce<()>,
}

/// How much of the cluster the watches see.
#[derive(Default)]
struct View {
    excluded: BTreeSet<String>,
    kinds: HashMap<Kind, watch::Receiver<WatchState>>,
}

impl Discovery {
    pub fn is_ready(&self) -> bool {
        self.ready.initialized()
    }

    pub async fn ready(&self) {
        self.ready.wait().await;
    }

    fn sees(&self, kind: Kind) -> bool {
        self.view.lock().kinds.get(&kind).is_some_and(|state| *state.borrow() == WatchState::Current)
    }

    /// False for a kind that the cluster is known not to have.
    pub fn may_exist(&self, kind: Kind) -> bool {
        let is_absent = |state: &WatchState| matches!(state, WatchState::Failing { kind: NoticeKind::Absent, .. });
        !self.view.lock().kinds.get(&kind).is_some_and(|state| is_absent(&state.borrow()))
    }

    /// Whether the object is known not to exist, as opposed to being out of sight.
    pub fn is_gone(&self, index: &Index, object: &ObjectRef) -> bool {
        index.object(object).is_none()
            && self.sees(object.kind)
            && !self.view.lock().excluded.contains(&*object.namespace)
    }

    /// Waits a little for the index to meet the expectations, and returns an object for which it does not.
    pub async fn laggard(&self, expected: &[Expectation]) -> Option<ObjectRef> {
        let started = Instant::now();
        let mut rest = expected.iter().peekable();
        let is_met = |(object, version): &&Expectation| match (self.index.read().object(object), version) {
            (Some(known), Some(version)) => known.origin.version >= *version,
            (Some(known), None) => known.origin.is_deleting,
            (None, version) => version.is_none(),
        };
        loop {
            while rest.next_if(is_met).is_some() {}
            let (object, _) = rest.peek()?;
            if started.elapsed() > LAG_PATIENCE {
                return Some(object.clone());
            }
            tokio::time::sleep(LAG_CHECK).await;
        }
    }

    /// Starts every watch again, and returns once they have listed.
    pub async fn relist(&self) {
        let listed = self.listed.notified();
        self.relist_wanted.notify_one();
        listed.await;
    }

    /// Changes the index, and has the applications brought up to date soon.
    fn edit(&self, change: impl FnOnce(&mut Index)) {
        change(&mut self.index.write());
        self.unsettled.notify_one();
    }
}

pub async fn run(holdfast: Holdfast) {
    holdfast.spawn_once_ready(aggregated::watch(&holdfast));
    holdfast.spawn(releases::verify(holdfast.clone()));
    holdfast.spawn(export::run(holdfast.clone()));
    let (discovery, settings) = (&holdfast.discovery, holdfast.exporter.config.changes());
    let (mut watches, mut relist) = (JoinSet::new(), false);
    loop {
        let joins = joins(&holdfast.config().spec.joined_applications);
        discovery.edit(|index| index.set_overrides(Overrides { joins, ..index.overrides().clone() }));
        let excluded = holdfast.excluded_namespaces();
        if std::mem::take(&mut relist) || excluded != discovery.view.lock().excluded {
            watches.shutdown().await;
            let _lists_first = holdfast.watcher.lists_first().await;
            // Nothing is settled until every kind is listed, so that no application is ever seen in part.
            for mut state in start_watches(&holdfast, excluded, &mut watches) {
                WatchState::outcome(&mut state).await;
            }
            discovery.listed.notify_waiters();
        }
        loop {
            let recheck = settle(&holdfast);
            tokio::select! {
                () = discovery.unsettled.notified() => {}
                () = sleep_until(recheck) => {}
                _ = settings.take() => break,
                () = discovery.relist_wanted.notified() => {
                    relist = true;
                    break;
                }
            }
        }
    }
}

/// Returns when to settle again if nothing else happens.
fn settle(holdfast: &Holdfast) -> Option<jiff::Timestamp> {
    let discovery = &holdfast.discovery;
    let mut index = discovery.index.write();
    let touched = index.settle(now());
    if discovery.ready.set(()).is_ok() {
        holdfast.topics.send(Topic::System);
    }
    if !touched.is_empty() {
        discovery.changes.send_all(&touched);
        holdfast.topics.send_about(Topic::Applications, touched.into_iter().map(Subject::Application));
    }
    index.next_recheck()
}

fn start_watches(
    holdfast: &Holdfast,
    excluded: BTreeSet<String>,
    watches: &mut JoinSet<()>,
) -> Vec<watch::Receiver<WatchState>> {
    let outside: Vec<String> = excluded.iter().map(|namespace| format!("metadata.namespace!={namespace}")).collect();
    let source = |resource, more_fields: Option<&str>| {
        let mut source = Source::from(resource);
        source.config.field_selector =
            Some(outside.iter().map(String::as_str).chain(more_fields).collect::<Vec<_>>().join(","));
        source
    };
    let mut kinds = HashMap::new();
    for &kind in Kind::VARIANTS {
        let mut source = source(kind.api_resource(), (kind == Kind::Secret).then_some(NOT_A_HELM_RELEASE));
        if matches!(kind, Kind::ConfigMap | Kind::Secret) {
            source.config.page_size = Some(BULKY_PAGE_SIZE);
        }
        let (watch, state) =
            holdfast.watcher.watch(source, Arc::new(ObjectSink { discovery: holdfast.discovery.clone(), kind }));
        watches.spawn(watch);
        kinds.insert(kind, state);
    }
    let pods = source(api_resource("", "v1", "Pod", "pods"), None);
    let (watch, pods) = holdfast.watcher.watch(pods, Arc::new(PodSink(holdfast.discovery.clone())));
    watches.spawn(watch);
    let states = kinds.values().cloned().chain([pods]).collect();
    *holdfast.discovery.view.lock() = View { excluded, kinds };
    states
}

fn joins(joins: &[ApplicationJoin]) -> HashMap<Arc<str>, Claim> {
    let pairs = joins.iter().flat_map(|join| {
        let into =
            Claim { signal: Signal::Joined, name: join.name.as_str().into(), home: join.namespace.as_str().into() };
        join.application_ids.iter().map(move |id| (id.as_str().into(), into.clone()))
    });
    pairs.collect()
}
