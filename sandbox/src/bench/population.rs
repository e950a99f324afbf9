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

const TEAMS: [&str; 8] = ["commerce", "growth", "identity", "logistics", "media", "platform", "risk", "support"];
const SUBJECTS: [&str; 12] = [
    "account", "billing", "cart", "catalog", "coupon", "invoice", "ledger", "order", "pricing", "review", "session",
    "shipment",
];
const ROLES: [&str; 6] = ["api", "exporter", "gateway", "indexer", "web", "worker"];
const PARALLEL_CREATES: usize = 16;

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

/// Returns once the controllers have finished reacting.
pub async fn load(client: &Client, applications: &[Application]) -> Result<()> {
    for namespace in applications.iter().map(|application| &application.namespace).collect::<BTreeSet<_>>() {
        create(client, "/api/v1/namespaces".to_owned(), json!({ "metadata": { "name": namespace } })).await?;
    }
    stream::iter(applications.iter().flat_map(Application::objects))
        .map(|(collection, object)| create(client, collection, object))
        .buffer_unordered(PARALLEL_CREATES)
        .try_collect::<()>()
        .await?;
    api_server::until_quiet(client).await
}

async fn create(client: &Client, collection: String, object: Value) -> Result<()> {
    let request = Request::post(collection).header(CONTENT_TYPE, "application/json");
    client.request_text(request.body(serde_json::to_vec(&object)?)?).await?;
    Ok(())
}

impl Application {
    /// Holdfast's name for it.
    pub fn id(&self) -> String {
        format!("{}.{}", self.name, self.namespace)
    }

    /// Each object with the collection that it is posted to.
    fn objects(&self) -> [(String, Value); 4] {
        let Self { name, namespace, seed } = self;
        let rng = &mut StdRng::seed_from_u64(*seed);
        let labels = json!({ "app.kubernetes.io/name": name });
        let metadata = json!({ "name": name, "labels": labels });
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
        let core = |plural| format!("/api/v1/namespaces/{namespace}/{plural}");
        [
            (core("configmaps"), json!({ "metadata": metadata, "data": settings(rng, 8) })),
            (core("secrets"), json!({ "metadata": metadata, "stringData": settings(rng, 3) })),
            (core("services"), json!({ "metadata": metadata, "spec": service })),
            (
                format!("/apis/apps/v1/namespaces/{namespace}/deployments"),
                json!({ "metadata": metadata, "spec": deployment }),
            ),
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
