//! Seeded applications of a Deployment, a Service, a ConfigMap and a Secret each.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use http::{Request, header::CONTENT_TYPE};
use kube::Client;
use rand::{
    RngExt, SeedableRng,
    distr::{Alphanumeric, SampleString},
    rngs::StdRng,
};
use serde_json::{Value, json};

use super::api_server;
use crate::cluster::collection_of;

const TEAMS: [&str; 8] = ["commerce", "growth", "identity", "logistics", "media", "platform", "risk", "support"];
const SUBJECTS: [&str; 12] = [
    "account", "billing", "cart", "catalog", "coupon", "invoice", "ledger", "order", "pricing", "review", "session",
    "shipment",
];
const ROLES: [&str; 6] = ["api", "exporter", "gateway", "indexer", "web", "worker"];
pub const PARALLEL_WRITES: usize = 16;
pub const APPLICATIONS_PER_NAMESPACE: usize = 50;

pub struct Application {
    pub name: String,
    pub namespace: String,
    seed: u64,
}

pub fn generate(count: usize, per_namespace: usize, seed: u64) -> Vec<Application> {
    let mut rng = StdRng::seed_from_u64(seed);
    let application = |index| {
        let group = index / per_namespace;
        Application {
            name: format!("{}-{}-{index}", pick(&mut rng, &SUBJECTS), pick(&mut rng, &ROLES)),
            namespace: format!("{}-{group}", TEAMS[group % TEAMS.len()]),
            seed: rng.random(),
        }
    };
    (0..count).map(application).collect()
}

pub async fn load(client: &Client, applications: &[Application]) -> Result<()> {
    for namespace in applications.iter().map(|application| &application.namespace).collect::<BTreeSet<_>>() {
        create(client, json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": namespace } })).await?;
    }
    create_all(client, applications.iter().flat_map(Application::objects)).await
}

/// Returns once the controllers have finished reacting.
pub async fn create_all(client: &Client, objects: impl IntoIterator<Item = Value>) -> Result<()> {
    stream::iter(objects).map(Ok).try_for_each_concurrent(PARALLEL_WRITES, |object| create(client, object)).await?;
    api_server::until_quiet(client).await
}

pub async fn create(client: &Client, object: Value) -> Result<()> {
    let request = Request::post(collection_of(&object)).header(CONTENT_TYPE, "application/json");
    client.request_text(request.body(serde_json::to_vec(&object)?)?).await?;
    Ok(())
}

/// Returns once the pods are there, and the controllers have finished reacting.
pub async fn scale(client: &Client, applications: &[Application], replicas: usize) -> Result<()> {
    let patch = json!({ "spec": { "replicas": replicas } });
    stream::iter(applications).map(Ok).try_for_each_concurrent(PARALLEL_WRITES, |it| it.patch(client, &patch)).await?;
    api_server::until_count(client, api_server::PODS, replicas * applications.len()).await?;
    api_server::until_quiet(client).await
}

impl Application {
    /// Holdfast's name for it.
    pub fn id(&self) -> String {
        format!("{}.{}", self.name, self.namespace)
    }

    pub fn deployment_path(&self) -> String {
        format!("/apis/apps/v1/namespaces/{}/deployments/{}", self.namespace, self.name)
    }

    pub async fn set_image(&self, client: &Client, image: &str) -> Result<()> {
        let containers = json!([{ "name": "main", "image": image }]);
        self.patch(client, &json!({ "spec": { "template": { "spec": { "containers": containers } } } })).await
    }

    /// Changes its Deployment.
    async fn patch(&self, client: &Client, patch: &Value) -> Result<()> {
        let request = Request::patch(self.deployment_path());
        let request = request.header(CONTENT_TYPE, "application/strategic-merge-patch+json");
        client.request_text(request.body(serde_json::to_vec(patch)?)?).await?;
        Ok(())
    }

    /// Its own four objects, and then ConfigMaps up to the number.
    pub fn with_members(&self, count: usize) -> Vec<Value> {
        let (own, rng) = (self.objects(), &mut StdRng::seed_from_u64(self.seed));
        let more = (own.len()..count).map(|number| {
            let mut map = own[0].clone();
            map["metadata"]["name"] = format!("{}-part-{number}", self.name).into();
            map["data"] = json!(settings(rng, 8));
            map
        });
        own.iter().cloned().chain(more).collect()
    }

    fn objects(&self) -> [Value; 4] {
        let Self { name, namespace, seed } = self;
        let rng = &mut StdRng::seed_from_u64(*seed);
        let labels = json!({ "app.kubernetes.io/name": name });
        let metadata = json!({ "name": name, "namespace": namespace, "labels": labels });
        let version = format!("{}.{}.{}", rng.random_range(1..5), rng.random_range(0..30), rng.random_range(0..10));
        let variables = settings(rng, 3).into_iter().map(|(name, value)| json!({ "name": name, "value": value }));
        let container = json!({
            "name": "main",
            "image": format!("registry.example.com/{namespace}/{name}:{version}"),
            "ports": [{ "containerPort": 8080 }],
            "env": variables.collect::<Vec<_>>(),
            "envFrom": [{ "configMapRef": { "name": name } }, { "secretRef": { "name": name } }],
            "resources": { "requests": { "cpu": "100m", "memory": format!("{}Mi", 64 << rng.random_range(0..4)) } },
        });
        let deployment = json!({
            "replicas": 0,
            "selector": { "matchLabels": labels },
            "template": { "metadata": { "labels": labels }, "spec": { "containers": [container] } },
        });
        let service = json!({ "clusterIP": "None", "selector": labels, "ports": [{ "port": 80, "targetPort": 8080 }] });
        let object = |version, kind, field: &str, body: Value| json!({ "apiVersion": version, "kind": kind, "metadata": metadata, field: body });
        [
            object("v1", "ConfigMap", "data", json!(settings(rng, 8))),
            object("v1", "Secret", "stringData", json!(settings(rng, 3))),
            object("v1", "Service", "spec", service),
            object("apps/v1", "Deployment", "spec", deployment),
        ]
    }
}

fn settings(rng: &mut StdRng, at_most: usize) -> BTreeMap<String, String> {
    let count = rng.random_range(1..=at_most);
    let setting = |_| {
        let key = format!("{}_{}", pick(rng, &SUBJECTS), pick(rng, &["url", "key", "mode", "limit"]));
        let length = rng.random_range(4..48);
        (key.to_uppercase(), Alphanumeric.sample_string(rng, length))
    };
    (0..count).map(setting).collect()
}

fn pick(rng: &mut StdRng, words: &[&'static str]) -> &'static str {
    words[rng.random_range(..words.len())]
}
