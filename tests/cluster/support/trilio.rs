//! Trilio's and OLM's CRDs are cluster-wide, so each test of them has a control plane of its own.

use std::ops::{Deref, DerefMut};

use holdfast_sandbox::{ControlPlane, Rights, TRILIO_CHART};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Ran, World, answered, eventually, items, when};

pub const TRILIO: &str = "trilio-system";
pub const RELEASE: &str = "main-trilio-system";
pub const INSTANCE: &str = "/apis/triliovault.trilio.io/v1/namespaces/trilio-system/triliovaultmanagers/main";
pub const OPERATORS: &str = "/apis/operators.coreos.com/v1/operators";
pub const PASSWORD: &str = "planted-hunter2";

pub struct Island {
    world: World,
    _control_plane: ControlPlane,
}

impl Deref for Island {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Island {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

/// Two pods are enough, and quicker than six.
pub fn instance(name: &str, namespace: &str, spec: Value) -> Value {
    let off = json!({ "enabled": false });
    let components = json!({ "exporter": off, "web": off, "web-backend": off, "ingress-controller": off });
    let mut whole = json!({ "applicationScope": "Cluster", "componentConfiguration": components });
    whole.as_object_mut().unwrap().extend(spec.as_object().cloned().unwrap());
    let metadata = json!({ "name": name, "namespace": namespace });
    json!({ "apiVersion": "triliovault.trilio.io/v1", "kind": "TrilioVaultManager", "metadata": metadata, "spec": whole })
}

/// Whether the condition is true, with a message that holds `words`.
pub fn says(instance: &Value, stage: &str, words: &str) -> bool {
    items(&instance["status"]["conditions"]).iter().any(|condition| {
        condition["type"] == stage
            && condition["status"] == "True"
            && condition["message"].as_str().unwrap_or_default().contains(words)
    })
}

impl Island {
    /// Holdfast runs with the stand-in chart's folder as `--trilio-chart`.
    pub async fn new(stem: &str) -> Self {
        let control_plane = ControlPlane::start().await.unwrap();
        let mut world = World::stopped_on(control_plane.cluster().clone(), stem).await;
        world.cluster.chart_account(&world.home, Rights::Trilio).await.unwrap();
        world.holdfast.set_variable("HOLDFAST_TRILIO_CHART", TRILIO_CHART);
        // A Holdfast that is killed leaves Helm's folder behind, and this one goes with the sandbox.
        let folder = world.cluster.kubeconfig("admin").with_file_name("");
        world.holdfast.set_variable("TMPDIR", folder.to_str().unwrap());
        world.start().await;
        Self { world, _control_plane: control_plane }
    }

    /// In Trilio's namespace. Arguments are split at spaces.
    pub async fn helm(&self, arguments: &str) -> String {
        let kubeconfig = self.cluster.kubeconfig("admin");
        let mut command = Command::new("helm");
        command
            .args(arguments.split(' '))
            .args(["-n", TRILIO])
            .env("KUBECACHEDIR", kubeconfig.with_file_name("kubectl-cache"));
        Ran::of(command.env("KUBECONFIG", kubeconfig)).await.says(0, &[]).stdout
    }

    /// The status of each revision of the release, oldest first.
    pub async fn revisions(&self) -> Vec<String> {
        let secrets = self.object(&format!("/api/v1/namespaces/{TRILIO}/secrets?labelSelector=name%3D{RELEASE}")).await;
        let label = |secret: &Value, key: &str| secret["metadata"]["labels"][key].as_str().unwrap().to_owned();
        let mut secrets = items(&secrets["items"]).to_vec();
        secrets.sort_by_key(|secret| label(secret, "version").parse::<u32>().unwrap());
        secrets.iter().map(|secret| label(secret, "status")).collect()
    }

    /// Waits for a reply of the HTTP API, which may be a problem.
    pub async fn api_when(&self, route: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(route, async || when(self.api("GET", route).send().await.unwrap().json().await.unwrap(), &holds))
            .await
    }

    pub async fn set(&self, settings: Value) {
        answered(200, self.api("PATCH", "trilio/settings").json(&settings)).await;
    }

    pub async fn change(&self, spec: Value) {
        self.patch(INSTANCE, json!({ "spec": spec })).await;
    }

    /// Waits until the revision runs and nothing is wrong or under way.
    pub async fn settled_at(&self, revision: i64) -> Value {
        let stage = if revision == 1 { "Deployed" } else { "Updated" };
        let is_settled = |instance: &Value| {
            let last = items(&instance["status"]["conditions"]).last().cloned().unwrap_or_default();
            says(instance, "Deployed", &format!("revision {revision} "))
                && last["type"] == stage
                && last["status"] == "True"
        };
        self.object_when(INSTANCE, is_settled).await
    }

    pub async fn condition(&self, stage: &str, words: &str) -> Value {
        self.object_when(INSTANCE, |instance| says(instance, stage, words)).await
    }
}
