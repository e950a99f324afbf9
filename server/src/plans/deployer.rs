//! Keeps admission objects as rendered, and knows which exist.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use holdfast_model::{
    enforcement::{Address, DeployedKind, Output, Rendered},
    names::{INSTANCE_LABEL, PLAN_LABEL},
};
use kube::{
    Api, Client,
    api::{DeleteParams, DynamicObject, ListParams, ObjectMeta, PartialObjectMeta},
};
use parking_lot::Mutex;
use strum::VariantArray;
use tokio::sync::watch;

use crate::{
    Holdfast, Result,
    cluster::{Name, Raw, Sink, Source, WatchState, answer, if_found, post_params},
    inbox::Fanout,
};

const MAX_ATTEMPTS: u32 = 5;

pub struct Deployer {
    client: Client,
    instance: String,
    objects: Mutex<HashMap<Address, Known>>,
    kinds: Mutex<HashMap<DeployedKind, watch::Receiver<WatchState>>>,
    /// The plan whose object someone else changed or deleted. The authors' webhook has no plan.
    pub changes: Fanout<Option<String>>,
}

struct Known {
    version: Version,
    /// The fingerprint of what Holdfast wrote, for as long as the object is that version.
    written: Option<String>,
    seen_at: Instant,
}

/// Changes with the spec and with the labels by which Holdfast finds the object, but not with its status.
#[derive(Clone, PartialEq)]
struct Version {
    uid: Option<String>,
    generation: Option<i64>,
    plan_id: Option<String>,
    instance: Option<String>,
}

impl From<&ObjectMeta> for Version {
    fn from(metadata: &ObjectMeta) -> Self {
        let label = |key| metadata.labels.as_ref().and_then(|labels| labels.get(key).cloned());
        Self {
            uid: metadata.uid.clone(),
            generation: metadata.generation,
            plan_id: label(PLAN_LABEL),
            instance: label(INSTANCE_LABEL),
        }
    }
}

impl Deployer {
    pub fn new(client: Client, instance: &str) -> Self {
        Self {
            client,
            instance: instance.to_owned(),
            objects: Mutex::default(),
            kinds: Mutex::default(),
            changes: Fanout::default(),
        }
    }

    fn selector(&self) -> String {
        format!("{INSTANCE_LABEL}={}", self.instance)
    }

    fn api(&self, kind: DeployedKind, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &kind.api_resource()),
            None => Api::all_with(self.client.clone(), &kind.api_resource()),
        }
    }

    /// Returns once it is known what exists.
    pub async fn watch(self: &Arc<Self>, holdfast: &Holdfast) {
        let mut states = Vec::new();
        for &kind in DeployedKind::VARIANTS {
            let mut source = Source { metadata_only: true, optional: kind.is_kyverno(), ..kind.api_resource().into() };
            source.config.label_selector = Some(self.selector());
            let (watch, state) =
                holdfast.watcher.watch(source, Arc::new(DeployedSink { deployer: self.clone(), kind }));
            holdfast.spawn(watch);
            self.kinds.lock().insert(kind, state.clone());
            states.push(state);
        }
        for state in &mut states {
            WatchState::outcome(state).await;
        }
    }

    /// The best that the installed Kyverno takes, or `Native` where there is none.
    pub fn kyverno_output(&self, legacy: bool) -> Output {
        let serves = |kind| self.kinds.lock().get(&kind).is_some_and(|state| state.borrow().is_served());
        match (serves(DeployedKind::NamespacedValidatingPolicy), serves(DeployedKind::Policy)) {
            (true, has_legacy) if !(legacy && has_legacy) => Output::Kyverno,
            (_, true) => Output::KyvernoLegacy,
            (_, false) => Output::Native,
        }
    }

    pub fn plan_ids(&self) -> BTreeSet<String> {
        self.objects.lock().values().filter_map(|known| known.version.plan_id.clone()).collect()
    }

    pub fn deployed(&self, plan_id: &str) -> BTreeSet<Address> {
        let objects = self.objects.lock();
        objects
            .iter()
            .filter(|(_, known)| known.version.plan_id.as_deref() == Some(plan_id))
            .map(|(address, _)| address.clone())
            .collect()
    }

    /// Makes the object exactly as rendered, and says whether that changed it.
    ///
    /// Nothing is compared here. The API server applies its defaults and tells by the generation whether
    /// the replacement differed, so no added field escapes and no default reads as drift.
    pub async fn ensure(&self, rendered: &Rendered) -> Result<bool> {
        let (address, fingerprint) = (&rendered.address, rendered.fingerprint());
        if self.objects.lock().get(address).is_some_and(|known| known.written.as_ref() == Some(&fingerprint)) {
            return Ok(false);
        }
        let api = self.api(address.kind, address.namespace.as_deref());
        let params = post_params();
        let mut wanted: DynamicObject = serde_json::from_value(rendered.manifest.clone())?;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let live = answer(api.get_metadata_opt(&address.name)).await?.map(|live| live.metadata);
            wanted.metadata.resource_version = live.as_ref().and_then(|live| live.resource_version.clone());
            let written = match live {
                Some(_) => answer(api.replace(&address.name, &params, &wanted)).await,
                None => answer(api.create(&params, &wanted)).await,
            };
            let version = match written {
                Err(error) if error.api_code() == Some(409) && attempt < MAX_ATTEMPTS => continue,
                written => Version::from(&written?.metadata),
            };
            let changed = live.as_ref().map(Version::from).as_ref() != Some(&version);
            self.remember(address, version, fingerprint);
            return Ok(changed);
        }
    }

    /// The watch may have been quicker than the reply, and may even have seen someone else's later change.
    fn remember(&self, address: &Address, version: Version, fingerprint: String) {
        let mut objects = self.objects.lock();
        if objects
            .get(address)
            .is_none_or(|known| known.version.uid != version.uid || known.version.generation <= version.generation)
        {
            objects.insert(address.clone(), Known { version, written: Some(fingerprint), seen_at: Instant::now() });
        }
    }

    pub async fn remove(&self, address: &Address) -> Result<()> {
        let api = self.api(address.kind, address.namespace.as_deref());
        if_found(api.delete(&address.name, &DeleteParams::default())).await?;
        self.objects.lock().remove(address);
        Ok(())
    }

    pub async fn unregister_witness(&self) {
        for &kind in DeployedKind::VARIANTS.iter().filter(|kind| kind.is_witness()) {
            let own = ListParams::default().labels(&self.selector());
            if let Err(error) = answer(self.api(kind, None).delete_collection(&DeleteParams::default(), &own)).await {
                tracing::warn!(%kind, %error, "could not unregister the witness");
            }
        }
    }
}

struct DeployedSink {
    deployer: Arc<Deployer>,
    kind: DeployedKind,
}

impl DeployedSink {
    fn address(&self, metadata: &ObjectMeta) -> Address {
        Address {
            kind: self.kind,
            namespace: metadata.namespace.clone(),
            name: metadata.name.clone().unwrap_or_default(),
        }
    }
}

impl Sink for DeployedSink {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        let metadata = serde_json::from_str::<PartialObjectMeta>(object.json)?.metadata;
        let (address, version) = (self.address(&metadata), Version::from(&metadata));
        let mut objects = self.deployer.objects.lock();
        if objects.get(&address).is_none_or(|known| known.version != version) {
            self.deployer.changes.send(version.plan_id.clone());
            let before = objects.insert(address, Known { version, written: None, seen_at: Instant::now() });
            before.into_iter().for_each(|before| self.deployer.changes.send(before.version.plan_id));
        }
        Ok(object.name())
    }

    fn delete(&self, object: Raw) {
        let known = self.deployer.objects.lock().remove(&self.address(object.identity()));
        known.into_iter().for_each(|known| self.deployer.changes.send(known.version.plan_id));
    }

    fn listed(&self, present: &HashSet<Name>, started: Instant) {
        let is_present = |address: &Address| {
            present.contains(&(address.namespace.as_deref().unwrap_or_default().into(), address.name.as_str().into()))
        };
        let mut objects = self.deployer.objects.lock();
        for (_, known) in objects
            .extract_if(|address, known| address.kind == self.kind && known.seen_at < started && !is_present(address))
        {
            self.deployer.changes.send(known.version.plan_id);
        }
    }
}
