//! Reads and writes of one kind.

use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};

use holdfast_model::{FieldError, names::slug};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DeleteParams, Patch},
    core::{ApiResource, NamespaceResourceScope},
};
use tokio::sync::{Mutex, MutexGuard, watch};

use super::{
    Own,
    cache::{Cache, key_of},
    merge_patch,
};
use crate::{
    Error, Result, StartError,
    cluster::{Source, WatchState, Watcher, answer, if_found, patch_params, post_params},
    inbox::Inbox,
};

const LOCK_STRIPES: usize = 64;
const MAX_ATTEMPTS: u64 = 50;
const ID_STEM_LENGTH: usize = 40;

/// Reads come from memory and include the caller's own writes. Writes to one resource take turns, start again
/// from the latest version on a conflict, and are left out when they would change nothing.
pub struct Store<K: Own> {
    client: Client,
    api_in: fn(Client, &str) -> Api<K>,
    /// Holdfast's own, or none for a foreign kind.
    namespace: Option<String>,
    cache: Arc<Cache<K>>,
    locks: [Mutex<()>; LOCK_STRIPES],
    hasher: RandomState,
}

impl<K: Own> Store<K> {
    pub fn new(client: &Client, namespace: &str) -> Arc<Self>
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        Self::within(client, Some(namespace), Api::namespaced)
    }

    pub(super) fn anywhere(client: &Client, api_in: fn(Client, &str) -> Api<K>) -> Arc<Self> {
        Self::within(client, None, api_in)
    }

    fn within(client: &Client, namespace: Option<&str>, api_in: fn(Client, &str) -> Api<K>) -> Arc<Self> {
        Arc::new(Self {
            client: client.clone(),
            api_in,
            namespace: namespace.map(str::to_owned),
            cache: Arc::default(),
            locks: std::array::from_fn(|_| Mutex::default()),
            hasher: RandomState::new(),
        })
    }

    /// The API for a resource, and its name there.
    pub(super) fn locate<'a>(&self, key: &'a str) -> (Api<K>, &'a str) {
        let (namespace, name) = match &self.namespace {
            Some(own) => (own.as_str(), key),
            None => key.split_once('/').unwrap_or(("", key)),
        };
        ((self.api_in)(self.client.clone(), namespace), name)
    }

    pub(crate) fn watch(&self, watcher: &Watcher) -> (impl Future<Output = ()> + use<K>, watch::Receiver<WatchState>) {
        let source = Source {
            namespace: self.namespace.clone(),
            optional: K::IS_FOREIGN,
            ..ApiResource::erase::<K>(&()).into()
        };
        watcher.watch(source, self.cache.clone())
    }

    /// Reads every resource, and returns the watch that keeps them current.
    pub(crate) async fn load(&self, watcher: &Watcher) -> Result<impl Future<Output = ()> + use<K>, StartError> {
        let (watch, mut state) = self.watch(watcher);
        let mut watch = Box::pin(watch);
        let outcome = tokio::select! {
            outcome = WatchState::outcome(&mut state) => outcome,
            () = &mut watch => WatchState::Listing,
        };
        match outcome {
            WatchState::Failing { detail, .. } => Err(StartError::Unreadable { kind: K::kind(&()).into(), detail }),
            WatchState::Listing | WatchState::Current => Ok(watch),
        }
    }

    /// The names of the resources that change or go.
    pub(crate) fn changes(&self) -> Arc<Inbox<String>> {
        self.cache.changes.subscribe()
    }

    pub fn get(&self, name: &str) -> Option<Arc<K>> {
        self.cache.get(name)
    }

    pub fn require(&self, name: &str) -> Result<Arc<K>> {
        self.get(name).ok_or_else(|| Error::not_found(K::kind(&()), name))
    }

    pub fn list(&self) -> Vec<Arc<K>> {
        self.cache.list()
    }

    /// Rises with every change. What is read after it is at least as new.
    pub(crate) fn edition(&self) -> u64 {
        self.cache.edition()
    }

    pub(crate) fn is_malformed(&self, name: &str) -> bool {
        self.cache.is_malformed(name)
    }

    /// An ID that no resource has, and that is readable where the name allows.
    pub(crate) fn free_id(&self, name: &str, is_allowed: impl Fn(&str) -> bool) -> String {
        let stem = slug(name, ID_STEM_LENGTH);
        let is_free = |id: &String| self.get(id).is_none() && !self.is_malformed(id) && is_allowed(id);
        [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}"))).find(is_free).unwrap_or(stem)
    }

    pub async fn create(&self, mut object: K) -> Result<Arc<K>> {
        object.fill_id();
        let (api, _) = self.locate(&key_of::<K>(object.meta()));
        Ok(self.cache.insert(answer(api.create(&post_params(), &object)).await.map_err(name_the_field)?))
    }

    /// `change` may run several times, each time on the latest version. What it does to the status is not saved.
    pub async fn update(&self, name: &str, mut change: impl FnMut(&mut K) -> Result<()> + Send) -> Result<Arc<K>> {
        self.write(name, Part::Main, None, &mut change).await
    }

    pub async fn update_status(
        &self,
        name: &str,
        mut change: impl FnMut(&mut K) -> Result<()> + Send,
    ) -> Result<Arc<K>> {
        self.write(name, Part::Status, None, &mut change).await
    }

    /// Like `update`, but a missing resource is created by changing `blank`.
    pub async fn upsert(&self, blank: K, mut change: impl FnMut(&mut K) -> Result<()> + Send) -> Result<Arc<K>> {
        self.write(&key_of::<K>(blank.meta()), Part::Main, Some(&blank), &mut change).await
    }

    /// Fails if the CRD's schema would refuse this change. Nothing is written.
    pub(crate) async fn rehearse(&self, current: &K, wanted: &K) -> Result<()> {
        let Some(patch) = merge_patch::between(&serde_json::to_value(current)?, &serde_json::to_value(wanted)?) else {
            return Ok(());
        };
        let key = key_of::<K>(current.meta());
        let (api, name) = self.locate(&key);
        if_found(api.patch(name, &patch_params().dry_run(), &Patch::Merge(patch)))
            .await
            .map(drop)
            .map_err(name_the_field)
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        let _turn = self.turn(name).await;
        let known = self.get(name);
        let (api, name) = self.locate(name);
        match if_found(api.delete(name, &DeleteParams::default())).await?.and_then(|answer| answer.left()) {
            Some(held) if K::IS_FOREIGN && !held.finalizers().is_empty() => drop(self.cache.insert(held)),
            _ => known.iter().for_each(|known| self.cache.mark_deleted(known)),
        }
        Ok(())
    }

    async fn turn(&self, name: &str) -> MutexGuard<'_, ()> {
        self.locks[self.hasher.hash_one(name) as usize % LOCK_STRIPES].lock().await
    }

    pub(super) async fn write(
        &self,
        name: &str,
        part: Part,
        blank: Option<&K>,
        change: &mut Change<'_, K>,
    ) -> Result<Arc<K>> {
        let _turn = self.turn(name).await;
        let mut current = self.get(name);
        let mut attempt = 0;
        loop {
            if attempt > 0 || (current.is_none() && blank.is_none()) {
                let (api, name) = self.locate(name);
                current = answer(api.get_opt(name)).await?.map(|fresh| self.cache.insert(fresh));
            }
            let mut wanted = current.as_deref().or(blank).ok_or_else(|| Error::not_found(K::kind(&()), name))?.clone();
            change(&mut wanted)?;
            let written = match &current {
                Some(current) => self.patch(current, wanted, part).await,
                None => self.create(wanted).await,
            };
            match written {
                Err(error) if matches!(error.api_code(), Some(404 | 409)) && attempt < MAX_ATTEMPTS => {
                    // The jitter lets a rival writer finish.
                    tokio::time::sleep(Duration::from_millis(rand::random_range(0..=attempt * 4))).await;
                }
                written => return written,
            }
            attempt += 1;
        }
    }

    async fn patch(&self, current: &Arc<K>, mut wanted: K, part: Part) -> Result<Arc<K>> {
        if part == Part::Main {
            wanted.fill_id();
        }
        if wanted == **current {
            return Ok(current.clone());
        }
        if part == Part::Whole {
            return Ok(self.cache.insert(self.replace_intact(wanted).await.map_err(name_the_field)?));
        }
        let Some(mut patch) = merge_patch::between(&serde_json::to_value(current)?, &serde_json::to_value(&wanted)?)
        else {
            return Ok(current.clone());
        };
        patch["metadata"]["resourceVersion"] = current.resource_version().into();
        let (key, patch) = (key_of::<K>(current.meta()), Patch::Merge(patch));
        let (api, name) = self.locate(&key);
        let stored = match part {
            Part::Main | Part::Whole => answer(api.patch(name, &patch_params(), &patch)).await,
            Part::Status => answer(api.patch_status(name, &patch_params(), &patch)).await,
        };
        Ok(self.cache.insert(stored.map_err(name_the_field)?))
    }

    /// Fills in `spec.id` wherever kubectl or GitOps leaves it out.
    pub(crate) async fn fill_ids(self: Arc<Self>) {
        let changes = self.changes();
        changes.extend(self.list().iter().map(|object| object.name_any()));
        loop {
            for name in changes.take().await.iter().filter(|name| self.get(name).is_some()) {
                if let Err(error) = self.update(name, |_| Ok(())).await {
                    tracing::warn!(kind = %K::kind(&()), name, %error, "could not fill in spec.id");
                }
            }
        }
    }
}

type Change<'a, K> = dyn FnMut(&mut K) -> Result<()> + Send + 'a;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Main,
    Status,
    /// As `Main`, but not by a merge patch, which cannot carry a null.
    Whole,
}

/// Turns a refusal by the CRD's schema into an error at the field.
pub(super) fn name_the_field(error: Error) -> Error {
    let Error::Cluster(kube::Error::Api(status)) = &error else { return error };
    match status.details.iter().flat_map(|details| &details.causes).find(|_| status.is_invalid()) {
        Some(cause) => FieldError::new(cause.field.trim_start_matches("spec."), &cause.message).into(),
        None => error,
    }
}
