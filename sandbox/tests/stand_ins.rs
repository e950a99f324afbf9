//! The stand-ins behave as the tests that rely on them expect.
#![cfg(test)]

use std::time::{Duration, Instant};

use holdfast_sandbox::{Cluster, Kyverno};
use serde_json::{Value, json};

/// A namespace of one test's own, used as alice.
struct Namespace {
    cluster: Cluster,
    name: String,
}

impl Namespace {
    async fn new() -> Self {
        let name = format!("sandbox-{:08x}", rand::random::<u32>());
        let namespace = Self { cluster: Cluster::from_env().unwrap(), name };
        namespace.run(&format!("create namespace {}", namespace.name), None).await;
        namespace.eventually("get serviceaccount default", "default").await;
        namespace
    }

    async fn try_run(&self, line: &str, stdin: Option<&str>) -> holdfast_sandbox::Kubectl {
        let args: Vec<_> = ["-n", &self.name].into_iter().chain(line.split(' ')).collect();
        self.cluster.kubectl("alice", &args, stdin).await.unwrap()
    }

    async fn run(&self, line: &str, stdin: Option<&str>) {
        let kubectl = self.try_run(line, stdin).await;
        assert!(kubectl.success, "{line}: {}", kubectl.stderr);
    }

    async fn create(&self, kind: &str, name: &str, spec: Value) {
        let object = json!({ "apiVersion": "v1", "kind": kind, "metadata": { "name": name }, "spec": spec });
        self.run("create -f -", Some(&object.to_string())).await;
    }

    async fn eventually(&self, line: &str, expected: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let kubectl = self.try_run(line, None).await;
            if kubectl.stdout.contains(expected) || kubectl.stderr.contains(expected) {
                return;
            }
            assert!(Instant::now() < deadline, "`{line}` never said {expected:?}: {kubectl:?}");
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}

#[tokio::test]
async fn pods_run_and_can_be_deleted() {
    let namespace = Namespace::new().await;
    namespace.run("create deployment web --image=web:1 --replicas=2", None).await;
    namespace.eventually("get deployment web", "2/2").await;
    namespace.run("delete deployment web", None).await;
    namespace.eventually("get pods", "No resources found").await;
}

#[tokio::test]
async fn jobs_complete_or_fail() {
    let namespace = Namespace::new().await;
    namespace.run("create job good --image=task:1", None).await;
    namespace.run("create job bad --image=task:crash", None).await;
    namespace.eventually("get job good", "Complete").await;
    namespace.eventually("get pods -l job-name=bad", "Error").await;
    namespace.run("delete job bad", None).await;
}

#[tokio::test]
async fn an_image_tag_chooses_the_failure() {
    let namespace = Namespace::new().await;
    for (tag, status, event) in [
        ("missing", "ImagePullBackOff", "Failed to pull image"),
        ("crash", "CrashLoopBackOff", "Back-off restarting"),
        ("oom", "OOMKilled", "Back-off restarting"),
        ("unready", "ContainersNotReady", "Readiness probe failed"),
    ] {
        namespace.run(&format!("run {tag} --image=web:1-{tag}"), None).await;
        namespace.eventually(&format!("get pod {tag} -o yaml"), status).await;
        namespace.eventually(&format!("events --for pod/{tag}"), event).await;
    }
}

#[tokio::test]
async fn a_failing_init_container_blocks_the_pod() {
    let namespace = Namespace::new().await;
    let spec = json!({
        "initContainers": [{ "name": "migrate", "image": "migrate:crash" }],
        "containers": [{ "name": "web", "image": "web:1" }],
    });
    namespace.create("Pod", "web", spec).await;
    namespace.eventually("get pod web", "Init:CrashLoopBackOff").await;
}

#[tokio::test]
async fn a_pod_waits_for_a_required_source_only() {
    let namespace = Namespace::new().await;
    let sources =
        json!([{ "configMapRef": { "name": "extra", "optional": true } }, { "secretRef": { "name": "keys" } }]);
    namespace
        .create("Pod", "web", json!({ "containers": [{ "name": "web", "image": "web:1", "envFrom": sources }] }))
        .await;
    namespace.eventually("get pod web", "CreateContainerConfigError").await;
    namespace.run("create secret generic keys", None).await;
    namespace.eventually("get pod web", "1/1").await;
}

#[tokio::test]
async fn claims_are_bound() {
    let namespace = Namespace::new().await;
    let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } });
    namespace.create("PersistentVolumeClaim", "data", spec).await;
    namespace.eventually("get pvc data", "Bound").await;
}

#[tokio::test]
#[ignore = "needs KYVERNO_BIN"]
async fn both_kinds_of_policy_refuse_with_kyverno() {
    let namespace = Namespace::new().await;
    // The second start meets the webhooks that the first left behind.
    for _ in 0..2 {
        let mut kyverno = Kyverno::from_env(&namespace.cluster).await.unwrap().expect("KYVERNO_BIN is set");
        let samples = Some(include_str!("../src/kyverno/samples.yaml"));
        namespace.run("create -f -", samples).await;
        for (name, kind) in [("sample-policy", "Policy"), ("sample-validating-policy", "NamespacedValidatingPolicy")] {
            let create = format!("create configmap {name} --dry-run=server");
            namespace.eventually(&create, &format!("refused by the sample {kind}")).await;
        }
        namespace.run("create configmap permitted --dry-run=server", None).await;
        namespace.run("delete -f -", samples).await;
        kyverno.kill().await;
    }
}
