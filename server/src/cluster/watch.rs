//! One watch loop for every kind. A kind that fails, or an object that cannot be read, is reported and stops nothing.

use std::{
    collections::HashSet,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::StreamExt;
use holdfast_model::{discovery::api_resource, views::NoticeKind};
use kube::{
    Api, Client,
    core::ApiResource,
    runtime::watcher::{self, Event},
};
use tokio::sync::{RwLock, watch};

use super::{Name, Raw, describe, raw::Unparsed};
use crate::notices::Notices;

const FIRST_RETRY: Duration = Duration::from_millis(200);
const PAGE_TIMEOUT: Duration = Duration::from_secs(30);
/// The longest that a watch waits for lists of other kinds.
const YIELD_TO_LISTS: Duration = Duration::from_secs(1);
/// A request moves only while its task is polled.
const OBJECTS_BETWEEN_POLLS: usize = 16;

/// Receives a watch's objects.
pub trait Sink: Send + Sync + 'static {
    fn apply(&self, object: Raw) -> serde_json::Result<Name>;
    fn delete(&self, _object: Raw) {}
    /// A full list, begun at `started`, held exactly `present`. Whatever else the sink knew by then is gone.
    fn listed(&self, _present: &HashSet<Name>, _started: Instant) {}
}

/// What to watch.
#[derive(Clone)]
pub struct Source {
    pub resource: ApiResource,
    pub namespace: Option<String>,
    pub config: watcher::Config,
    pub metadata_only: bool,
    /// Most installations lack the kind, or the right to it, so neither is worth a notice.
    pub optional: bool,
}

impl From<ApiResource> for Source {
    fn from(resource: ApiResource) -> Self {
        Self { resource, namespace: None, config: watcher::Config::default(), metadata_only: false, optional: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum WatchState {
    Listing,
    Current,
    Failing { kind: NoticeKind, detail: String },
}

impl WatchState {
    /// A passing outage does not make a kind absent.
    pub fn is_served(&self) -> bool {
        matches!(self, Self::Current | Self::Failing { kind: NoticeKind::Unavailable, .. })
    }

    /// Waits for the first list to end, well or badly.
    pub async fn outcome(state: &mut watch::Receiver<Self>) -> Self {
        state.wait_for(|state| *state != Self::Listing).await.map_or(Self::Listing, |state| state.clone())
    }
}

#[derive(Clone)]
pub struct Watcher {
    client: Client,
    notices: Arc<Notices>,
    crd_changes: watch::Sender<()>,
    lists_first: Arc<RwLock<()>>,
}

impl Sink for watch::Sender<()> {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        self.send_replace(());
        Ok(object.name())
    }
}

impl Watcher {
    pub fn new(client: Client, notices: Arc<Notices>) -> Self {
        Self { client, notices, crd_changes: watch::Sender::default(), lists_first: Arc::default() }
    }

    /// While the guard lives, watches that have listed wait to begin, and leave the API server to the other lists.
    /// They miss nothing, since each resumes from its list.
    pub async fn lists_first(&self) -> impl Send + use<> {
        self.lists_first.clone().write_owned().await
    }

    /// Has the watch of an absent kind start as soon as its CRD appears.
    pub fn follow_crds(&self) -> impl Future<Output = ()> + use<> {
        let crds = api_resource("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");
        self.watch(Source { metadata_only: true, ..crds.into() }, Arc::new(self.crd_changes.clone())).0
    }

    /// The future runs until it is dropped.
    pub fn watch(
        &self,
        source: Source,
        sink: Arc<dyn Sink>,
    ) -> (impl Future<Output = ()> + use<>, watch::Receiver<WatchState>) {
        let (state, observed) = watch::channel(WatchState::Listing);
        let mut watch =
            Watch { watcher: self.clone(), source, sink, state, malformed: HashSet::new(), retry: FIRST_RETRY };
        (async move { watch.run().await }, observed)
    }
}

struct Watch {
    watcher: Watcher,
    source: Source,
    sink: Arc<dyn Sink>,
    state: watch::Sender<WatchState>,
    malformed: HashSet<Name>,
    retry: Duration,
}

/// A list that is under way.
struct Listing<const METADATA_ONLY: bool> {
    started: Instant,
    present: HashSet<Name>,
    /// Received, and not yet given to the sink.
    page: Vec<Unparsed<METADATA_ONLY>>,
}

impl Watch {
    async fn run(&mut self) {
        let mut crd_changes = self.watcher.crd_changes.subscribe();
        loop {
            let (kind, detail) =
                if self.source.metadata_only { self.follow::<true>().await } else { self.follow::<false>().await };
            if kind == NoticeKind::Absent {
                self.sink.listed(&HashSet::new(), Instant::now());
            }
            if kind == NoticeKind::Unavailable || !self.source.optional {
                self.watcher.notices.raise(kind, &self.source.resource.kind, &detail);
            }
            self.state.send_replace(WatchState::Failing { kind, detail });
            tokio::select! {
                () = self.back_off(if kind == NoticeKind::Absent { 120 } else { 10 }) => {}
                _ = crd_changes.changed(), if kind == NoticeKind::Absent => {
                    self.retry = FIRST_RETRY;
                    tokio::time::sleep(FIRST_RETRY).await;
                }
            }
        }
    }

    async fn back_off(&mut self, most_seconds: u64) {
        tokio::time::sleep(self.retry).await;
        self.retry = (self.retry * 2).min(Duration::from_secs(most_seconds));
    }

    /// Lists and watches until only a fresh list can help, and says why.
    async fn follow<const METADATA_ONLY: bool>(&mut self) -> (NoticeKind, String) {
        let (client, resource) = (self.watcher.client.clone(), &self.source.resource);
        let api: Api<Unparsed<METADATA_ONLY>> = match &self.source.namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, resource),
            None => Api::all_with(client, resource),
        };
        let mut events = pin!(watcher::watcher(api, self.source.config.clone()));
        let page_size = self.source.config.page_size.map_or(1, |size| size as usize);
        let mut listing: Option<Listing<METADATA_ONLY>> = None;
        loop {
            let patience = if listing.is_some() { PAGE_TIMEOUT } else { Duration::MAX };
            let next = tokio::time::timeout(patience, events.next());
            let next = match listing.as_mut().filter(|listing| listing.page.len() >= page_size) {
                // The API server prepares the next page while this one is parsed.
                Some(listing) => tokio::join!(biased; next, self.apply_page(listing)).0,
                None => next.await,
            };
            let Ok(Some(event)) = next else {
                return (NoticeKind::Unavailable, "the API server did not answer in time".to_owned());
            };
            match event {
                Ok(Event::Init) => {
                    listing = Some(Listing { started: Instant::now(), present: HashSet::new(), page: Vec::new() });
                }
                Ok(Event::InitApply(object)) => {
                    if let Some(listing) = &mut listing {
                        listing.page.push(object);
                    }
                }
                Ok(Event::Apply(object)) => drop(self.apply(object.raw())),
                Ok(Event::Delete(object)) => {
                    self.forgive(&object.raw().name());
                    self.sink.delete(object.raw());
                }
                Ok(Event::InitDone) => {
                    let Some(mut listing) = listing.take() else { continue };
                    self.apply_page(&mut listing).await;
                    self.sink.listed(&listing.present, listing.started);
                    self.malformed.clone().difference(&listing.present).for_each(|name| self.forgive(name));
                    self.watcher.notices.clear(&self.source.resource.kind);
                    self.state.send_replace(WatchState::Current);
                    drop(tokio::time::timeout(YIELD_TO_LISTS, self.watcher.lists_first.read()).await);
                }
                Err(watcher::Error::InitialListFailed(error)) => return classify(&error),
                Err(watcher::Error::WatchStartFailed(error)) if classify(&error).0 != NoticeKind::Unavailable => {
                    return classify(&error);
                }
                // The watcher resumes where it was, or lists again when that is too long ago.
                Err(error) => {
                    tracing::debug!(kind = self.source.resource.kind, %error, "watch interrupted");
                    self.back_off(2).await;
                }
            }
        }
    }

    async fn apply_page<const METADATA_ONLY: bool>(&mut self, listing: &mut Listing<METADATA_ONLY>) {
        for (object, count) in listing.page.drain(..).zip(1..) {
            listing.present.insert(self.apply(object.raw()));
            if count % OBJECTS_BETWEEN_POLLS == 0 {
                tokio::task::yield_now().await;
            }
        }
    }

    fn apply(&mut self, object: Raw) -> Name {
        match self.sink.apply(object) {
            Ok(name) => {
                self.forgive(&name);
                name
            }
            Err(error) => {
                let name = object.name();
                self.watcher.notices.raise(NoticeKind::Malformed, &self.subject(&name), format!("skipped: {error}"));
                self.malformed.insert(name.clone());
                name
            }
        }
    }

    fn forgive(&mut self, name: &Name) {
        if self.malformed.remove(name) {
            self.watcher.notices.clear(&self.subject(name));
        }
    }

    fn subject(&self, (namespace, name): &Name) -> String {
        format!("{} {namespace}/{name}", self.source.resource.kind)
    }
}

fn classify(error: &kube::Error) -> (NoticeKind, String) {
    match error {
        kube::Error::Api(status) if status.code == 404 => {
            (NoticeKind::Absent, "the cluster does not serve this kind".to_owned())
        }
        kube::Error::Api(status) if status.code == 403 => (NoticeKind::Forbidden, describe(error)),
        _ => (NoticeKind::Unavailable, describe(error)),
    }
}
