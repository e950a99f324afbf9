//! The running product: its parts, and the order in which they start and stop.

use std::{net::SocketAddr, ops::Deref, path::PathBuf, sync::Arc, time::Duration};

use holdfast_model::{
    access::{Action, Caller},
    views::SystemStatus,
};
use kube::Client;
use parking_lot::Mutex;
use tokio::{
    sync::{SetOnce, watch},
    task::JoinSet,
};
use url::Url;
use webauthn_rs::Webauthn;

use crate::{
    Own, StartError, Store, access,
    ai::{self, Summaries},
    audit::{self, AuditLog},
    auth::{self, CeremonyKey, Limits},
    blobs::{self, Blobs},
    cluster::{self, Secrets, Watcher},
    discovery::{self, Discovery},
    exporter::Exporter,
    heartbeat::{self, Heartbeat},
    history::{self, History},
    ledger::{self, Ledger},
    live::Topics,
    notices::Notices,
    notifications::{self, Notifications},
    operators::{self, Operators},
    plans::{self, Plans},
    replicas::{self, Replica},
    rollback::{self, Rollbacks},
    settings,
    trilio::{self, Trilio},
    witness::{self, Witness},
};

const CLOSING_PATIENCE: Duration = Duration::from_secs(3);

pub struct Options {
    pub namespace: String,
    pub public_url: Url,
    pub data: Option<PathBuf>,
    /// Where other replicas reach this one.
    pub peer_url: Url,
    pub witness_listen: SocketAddr,
    pub witness_url: Option<Url>,
    pub trilio_chart: Option<String>,
}

/// A cheap handle on the running product.
#[derive(Clone)]
pub struct Holdfast(Arc<Parts>);

pub struct Parts {
    pub(crate) options: Options,
    pub(crate) client: Client,
    pub(crate) watcher: Watcher,
    pub(crate) exporter: Exporter,
    pub(crate) secrets: Secrets,
    pub(crate) blobs: Blobs,
    pub(crate) discovery: Arc<Discovery>,
    pub(crate) history: History,
    pub(crate) rollbacks: Rollbacks,
    pub(crate) ledger: Ledger,
    pub(crate) audit: AuditLog,
    pub(crate) plans: Plans,
    pub(crate) notifications: Notifications,
    pub(crate) summaries: Summaries,
    pub(crate) witness: Witness,
    pub(crate) trilio: Trilio,
    pub(crate) operators: Operators,
    pub(crate) relying_party: Webauthn,
    pub(crate) ceremony_key: CeremonyKey,
    pub(crate) limits: Limits,
    pub(crate) access_turns: tokio::sync::Mutex<()>,
    pub(crate) latest_directory: access::LatestDirectory,
    pub(crate) heartbeat: Heartbeat,
    pub(crate) notices: Arc<Notices>,
    pub(crate) topics: Arc<Topics>,
    /// Nothing on a local folder.
    pub(crate) replica: Option<Replica>,
    /// Set once this is the Holdfast that writes.
    pub(crate) leading: SetOnce<()>,
    cluster_version: String,
    in_cluster: bool,
    /// Nothing once Holdfast is stopping.
    tasks: Mutex<Option<JoinSet<()>>>,
    closing: watch::Sender<bool>,
}

impl Deref for Holdfast {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Holdfast {
    /// Returns once people can sign in. The application list is complete a moment later.
    pub async fn start(options: Options) -> Result<Self, StartError> {
        let relying_party = auth::relying_party(&options.public_url)?;
        let cluster::Connection { client, version, is_local, in_cluster } = cluster::connect().await?;
        let namespace_uid = cluster::install(&client, &options.namespace).await?;
        let folder = options.data.clone().unwrap_or_else(|| blobs::default_folder(&namespace_uid));
        let blobs = Blobs::open(&folder)?;
        blobs.claim_bucket(&namespace_uid).await?;
        let listener = witness::Listener::bind(&options, is_local).await?;
        let replica = blobs.is_shared().then(|| Replica::new(&options, &client, &blobs, listener.port)).transpose()?;
        let (client, blobs) = match &replica {
            Some(Replica { fence, .. }) => (fence.around_client(client), blobs.behind(fence)),
            None => (client, blobs),
        };
        let topics = Arc::<Topics>::default();
        let notices = Arc::new(Notices::new(topics.clone()));
        let ledger = Ledger::open(blobs.clone(), notices.clone(), topics.clone()).await;
        let holdfast = Self(Arc::new(Parts {
            watcher: Watcher::new(client.clone(), notices.clone()),
            exporter: Exporter::new(&client, &options.namespace),
            secrets: Secrets::new(client.clone(), &options.namespace),
            discovery: Arc::default(),
            history: History::new(blobs.clone()),
            rollbacks: Rollbacks::default(),
            ledger: ledger.map_err(StartError::during("read the ledger"))?,
            audit: AuditLog::new(blobs.clone()),
            plans: Plans::new(client.clone(), &options.namespace),
            notifications: Notifications::open(&blobs).await.map_err(StartError::during("read the notifications"))?,
            summaries: Summaries::new(&blobs),
            witness: Witness::default(),
            trilio: Trilio::new(),
            operators: Operators::default(),
            heartbeat: Heartbeat::new(&folder),
            tasks: Mutex::new(Some(JoinSet::new())),
            ceremony_key: CeremonyKey::default(),
            limits: Limits::default(),
            access_turns: Default::default(),
            latest_directory: Default::default(),
            closing: watch::Sender::default(),
            leading: SetOnce::new(),
            cluster_version: version.clone(),
            replica,
            options,
            client,
            blobs,
            relying_party,
            notices,
            topics,
            in_cluster,
        }));
        let alone = async { if holdfast.replica.is_none() { heartbeat::claim(&holdfast).await } else { Ok(()) } };
        tokio::try_join!(alone, holdfast.load(&holdfast.exporter.config))?;
        holdfast.spawn(discovery::run(holdfast.clone()));
        holdfast.load_resources().await?;
        holdfast.spawn_once_ready(holdfast.watcher.follow_crds());
        holdfast.spawn(witness::run(holdfast.clone(), listener));
        match &holdfast.replica {
            Some(replica) => replicas::join(&holdfast, replica).await?,
            None => holdfast.lead().await?,
        }
        tracing::info!(cluster = version, data = %folder.display(), "started");
        Ok(holdfast)
    }

    /// Starts everything that writes. What a follower needs too belongs in `start`.
    pub(crate) async fn lead(&self) -> Result<(), StartError> {
        let facts = settings::record_facts(self, &self.cluster_version);
        facts.await.map_err(StartError::during("write the GlobalConfig"))?;
        access::ensure_built_in_roles(&self.exporter).await.map_err(StartError::during("write the built-in roles"))?;
        let _ = self.leading.set(());
        let Exporter { categories, groups, roles, users, .. } = &self.exporter;
        self.spawn(categories.clone().fill_ids());
        self.spawn(groups.clone().fill_ids());
        self.spawn(roles.clone().fill_ids());
        self.spawn(users.clone().fill_ids());
        self.spawn_once_ready(settings::keep(self.clone()));
        self.spawn(access::keep(self.clone()));
        self.spawn(auth::prune_sessions(self.clone()));
        self.spawn_once_ready(heartbeat::run(self.clone()));
        self.spawn_once_ready(plans::run(self.clone()));
        self.spawn(notifications::run(self.clone()));
        self.spawn(ai::run(self.clone()));
        self.spawn_once_ready(trilio::run(self.clone()));
        self.spawn_once_ready(operators::run(self.clone()));
        self.spawn(history::run(self.clone()));
        self.spawn(rollback::run(self.clone()));
        self.spawn(ledger::keep(self.clone()));
        self.spawn(audit::keep(self.clone()));
        self.spawn(replicas::take_in(self.clone()));
        Ok(())
    }

    async fn load_resources(&self) -> Result<(), StartError> {
        let Exporter { categories, groups, passkeys, plans, roles, sessions, users, .. } = &self.exporter;
        tokio::try_join!(
            self.load(categories),
            self.load(groups),
            self.load(passkeys),
            self.load(plans),
            self.load(roles),
            self.load(sessions),
            self.load(users),
        )?;
        Ok(())
    }

    async fn load<K: Own>(&self, store: &Store<K>) -> Result<(), StartError> {
        self.spawn(store.load(&self.watcher).await?);
        Ok(())
    }

    /// Runs a task until Holdfast stops.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = self.tasks.lock().as_mut() {
            while tasks.try_join_next().is_some() {}
            tasks.spawn(task);
        }
    }

    /// For a task that needs the application list, or should not hold it up.
    pub(crate) fn spawn_once_ready(&self, task: impl Future<Output = ()> + Send + 'static) {
        let discovery = self.discovery.clone();
        self.spawn(async move {
            discovery.ready().await;
            task.await;
        });
    }

    /// Ends the live streams, so that the HTTP server can finish.
    pub fn close_streams(&self) {
        self.closing.send_replace(true);
    }

    /// Plans stay in force.
    pub async fn stop(&self) {
        if self.is_leader() {
            // Their authors are known only to this run.
            drop(tokio::time::timeout(CLOSING_PATIENCE, history::close_cycles(self, |_| true)).await);
        }
        let tasks = self.tasks.lock().take();
        if let Some(mut tasks) = tasks {
            tasks.shutdown().await;
        }
        witness::conclude_all(self);
        self.ledger.flush().await;
        self.store_audit_log().await;
        if let Some(replica) = &self.replica {
            self.notices.track("Writing the spool", replica.spool.flush().await);
            // The witness stays registered, for the other replicas.
            return replicas::resign(replica).await;
        }
        heartbeat::release(self).await;
        // In a cluster another pod is about to answer at the same address.
        if !self.in_cluster {
            self.plans.deployer.unregister_witness().await;
        }
    }

    pub fn public_url(&self) -> &Url {
        &self.options.public_url
    }

    pub fn is_ready(&self) -> bool {
        self.discovery.is_ready()
    }

    pub fn status(&self, caller: &Caller) -> SystemStatus {
        SystemStatus {
            cluster_version: self.config().spec.cluster.version.clone(),
            ready: self.is_ready(),
            stale_since: self.heartbeat.stale_since(),
            notices: caller.require(Action::ViewApplications).map(|()| self.notices.list()).unwrap_or_default(),
            broken_glass: self.broken_glass(caller),
        }
    }

    pub(crate) fn until_closing(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut closing = self.closing.subscribe();
        async move { drop(closing.wait_for(|closing| *closing).await) }
    }
}
