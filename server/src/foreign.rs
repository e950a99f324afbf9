//! What the features built on other projects' kinds share: each runs only while its CRD is there, and gives way to
//! that project's own controller.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use holdfast_model::{discovery::Kind, views::NoticeKind};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Api, Client, runtime::watcher};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{
    Error, Holdfast, Own, Result, Store, Topic,
    cluster::{Name, Raw, Sink, Source, WatchState, Watcher, if_new, post_params},
    inbox::Fanout,
};

const ESTABLISHING: Duration = Duration::from_secs(30);
const NO_RIGHT: &str =
    "Holdfast's own account may not install this CRD; set the chart's rbac.trilio, or apply it from crds/foreign/";

/// Whether the cluster serves a kind.
pub struct ForeignKind(watch::Sender<WatchState>);

impl Default for ForeignKind {
    fn default() -> Self {
        Self(watch::Sender::new(WatchState::Listing))
    }
}

pub async fn until(state: &mut watch::Receiver<WatchState>, holds: impl FnMut(&WatchState) -> bool) {
    drop(state.wait_for(holds).await);
}

impl ForeignKind {
    pub fn changes(&self) -> watch::Receiver<WatchState> {
        self.0.subscribe()
    }

    /// An error while that is not known, so that nobody takes an unread list for an empty one.
    pub fn is_installed(&self) -> Result<bool> {
        match &*self.0.borrow() {
            WatchState::Current => Ok(true),
            WatchState::Failing { kind: NoticeKind::Absent, .. } => Ok(false),
            WatchState::Failing { kind: NoticeKind::Forbidden, detail } => Err(Error::Refused(detail.clone())),
            WatchState::Listing | WatchState::Failing { .. } => Err(Error::NotReady),
        }
    }

    /// Creates the CRD unless there is one, and returns once it is watched. Says whether it had to.
    pub async fn install(&self, client: &Client, crd: fn() -> CustomResourceDefinition) -> Result<bool> {
        if self.is_installed()? {
            return Ok(false);
        }
        match if_new(Api::all(client.clone()).create(&post_params(), &crd())).await {
            Err(error) if error.api_code() == Some(403) => return Err(Error::Refused(NO_RIGHT.to_owned())),
            created => created?,
        };
        tokio::time::timeout(ESTABLISHING, until(&mut self.changes(), WatchState::is_served)).await?;
        Ok(true)
    }

    /// Feeds the store, announces its changes as `topic`, and runs `work` whenever the kind is served.
    pub async fn run<K: Own, Work>(&self, holdfast: &Holdfast, store: &Store<K>, topic: Topic, work: impl Fn() -> Work)
    where
        Work: Future<Output = ()>,
    {
        let ((watch, mut state), changes) = (store.watch(&holdfast.watcher), store.changes());
        let announcing = async {
            loop {
                tokio::select! {
                    _ = changes.take() => holdfast.topics.send(topic),
                    Ok(()) = state.changed() => {
                        let state = state.borrow_and_update().clone();
                        // Through an outage, what was known stands.
                        let is_outage = matches!(state, WatchState::Failing { kind: NoticeKind::Unavailable, .. });
                        if !is_outage && *self.0.borrow() != state {
                            self.0.send_replace(state);
                            holdfast.topics.send(topic);
                        }
                    }
                }
            }
        };
        let working = async {
            let mut state = self.changes();
            loop {
                until(&mut state, WatchState::is_served).await;
                tokio::select! {
                    () = Box::pin(work()) => {}
                    () = until(&mut state, |state| !state.is_served()) => {}
                }
            }
        };
        tokio::join!(watch, announcing, working);
    }
}

/// The Deployments, ready or not, that show another project's controller to be installed.
#[derive(Default)]
pub struct Controllers {
    found: Mutex<BTreeSet<Name>>,
    pub changes: Fanout<()>,
}

impl Controllers {
    /// As `namespace/name`.
    pub fn first(&self) -> Option<String> {
        self.found.lock().first().map(|(namespace, name)| format!("{namespace}/{name}"))
    }

    /// Looks out for Deployments with `label`, and starts `work` once it is known whether there are any.
    pub async fn during(self: &Arc<Self>, watcher: &Watcher, label: &str, work: impl Future<Output = ()>) {
        let config = watcher::Config::default().labels(label);
        let source = Source { config, metadata_only: true, ..Kind::Deployment.api_resource().into() };
        let (watch, mut state) = watcher.watch(source, self.clone());
        tokio::join!(watch, async {
            until(&mut state, |state| *state == WatchState::Current).await;
            work.await;
        });
    }

    fn edit(&self, edit: impl FnOnce(&mut BTreeSet<Name>)) {
        let before = self.first();
        edit(&mut self.found.lock());
        if self.first() != before {
            self.changes.send(());
        }
    }
}

impl Sink for Controllers {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        self.edit(|found| _ = found.insert(object.name()));
        Ok(object.name())
    }

    fn delete(&self, object: Raw) {
        self.edit(|found| _ = found.remove(&object.name()));
    }

    fn listed(&self, present: &HashSet<Name>, _: Instant) {
        self.edit(|found| found.retain(|name| present.contains(name)));
    }
}
