//! Each test gets a namespace of its own, and a Holdfast that runs as the chart's service account.

mod access;
mod charts;
mod clients;
mod faults;
mod history;
mod plans;
mod projects;
mod receiver;
mod trilio;

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
    time::{Duration, Instant},
};

pub use charts::*;
pub use clients::*;
pub use faults::*;
pub use history::*;
use holdfast_sandbox::{Cluster, Holdfast, Kubectl, Rights};
use kube::Client;
pub use plans::*;
pub use receiver::*;
use serde_json::{Value, json};
pub use trilio::*;

pub const ALICE: &str = "alice@example.com";
pub const BOB: &str = "bob@example.com";
/// Two Deployments, `web` and `other`, the first with one object of most kinds.
pub const SHOP: &str = include_str!("../fixtures/shop.yaml");
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct World {
    pub cluster: Cluster,
    pub client: Client,
    pub holdfast: Holdfast,
    /// For the test's applications.
    pub namespace: String,
    /// Holdfast's own namespace.
    pub home: String,
    /// The kubeconfig of the chart's service account.
    pub account: PathBuf,
    token: String,
    http: reqwest::Client,
}

/// The one that was built with the tests, unless `HOLDFAST_BIN` names another.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::var_os("HOLDFAST_BIN").unwrap_or(env!("CARGO_BIN_EXE_holdfast").into()).into());
    &BINARY
}

pub fn test_data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HOLDFAST_TEST_DATA").expect("HOLDFAST_TEST_DATA is not set")).join(path)
}

pub fn unique(stem: &str) -> String {
    format!("{stem}-{:05x}", rand::random::<u32>() >> 12)
}

/// Polls until `check` gives `Ok`, and fails the test with its last `Err` if it never does.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match check().await {
            Ok(value) => return value,
            Err(seen) => assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}; last seen: {seen}"),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

pub fn when(value: Value, holds: impl Fn(&Value) -> bool) -> Result<Value, String> {
    if holds(&value) { Ok(value) } else { Err(value.to_string()) }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl World {
    /// Holdfast is running, and the namespace is empty.
    pub async fn new(stem: &str) -> Self {
        let mut world = Self::stopped(stem).await;
        world.start().await;
        world
    }

    pub async fn with_shop(stem: &str) -> Self {
        let world = Self::new(stem).await;
        world.apply(SHOP).await;
        world
            .application("web", |app| app["health"]["status"] == "healthy" && items(&app["resources"]).len() == 10)
            .await;
        world
    }

    pub async fn stopped(stem: &str) -> Self {
        Self::stopped_on(Cluster::from_env().unwrap(), stem).await
    }

    pub async fn stopped_on(cluster: Cluster, stem: &str) -> Self {
        let (client, namespace) = (cluster.client().await.unwrap(), unique(stem));
        let home = format!("hf-{namespace}");
        let account = cluster.chart_account(&home, Rights::Default).await.unwrap();
        let holdfast = Holdfast::new(binary(), &account, &home).unwrap();
        let token = holdfast.admin(&["token", "--email", ALICE]).await.unwrap();
        let http = holdfast_sandbox::loopback_client().unwrap();
        let world = Self { cluster, client, holdfast, namespace, home, account, token, http };
        world.add_namespace(&world.namespace).await;
        world
    }

    pub async fn renew_token(&mut self) {
        self.token = self.holdfast.admin(&["token", "--email", ALICE]).await.unwrap();
    }

    pub async fn start(&mut self) {
        self.holdfast.start().await.unwrap();
    }

    /// It is deleted with the test's own if its name starts with that one's.
    pub async fn add_namespace(&self, name: &str) {
        let namespace = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name, "labels": { "test": self.namespace } } });
        self.create("/api/v1/namespaces", namespace).await;
        self.object_when(&format!("/api/v1/namespaces/{name}/serviceaccounts/default"), Value::is_object).await;
    }

    /// kubectl in the test's namespace. Arguments are split at spaces.
    pub async fn kubectl(&self, user: &str, arguments: &str) -> Kubectl {
        self.kubectl_with(user, arguments, None).await
    }

    pub async fn kubectl_with(&self, user: &str, arguments: &str, input: Option<&str>) -> Kubectl {
        let arguments: Vec<&str> = ["-n", &self.namespace].into_iter().chain(arguments.split_whitespace()).collect();
        self.cluster.kubectl(user, &arguments, input).await.unwrap()
    }

    /// Runs kubectl as alice, and fails the test if it does.
    pub async fn run(&self, arguments: &str) -> String {
        let result = self.kubectl("alice", arguments).await;
        assert!(result.success, "kubectl {arguments}: {}", result.stderr);
        result.stdout
    }

    pub async fn apply(&self, manifests: &str) -> String {
        self.apply_in(&self.namespace, manifests).await
    }

    pub async fn apply_in(&self, namespace: &str, manifests: &str) -> String {
        let result = self.kubectl_with("alice", &format!("-n {namespace} apply -f -"), Some(manifests)).await;
        assert!(result.success, "kubectl apply: {}", result.stderr);
        result.stdout
    }

    /// Returns once they are served.
    pub async fn install_crds(&self, path: &Path) {
        for name in self.run(&format!("apply --server-side -o name -f {}", path.display())).await.lines() {
            let crd =
                format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}", name.rsplit('/').next().unwrap());
            let is_established =
                |condition: &Value| condition["type"] == "Established" && condition["status"] == "True";
            self.object_when(&crd, |crd| items(&crd["status"]["conditions"]).iter().any(is_established)).await;
        }
    }

    /// One request to the API server as its admin, with the status and the body of the reply.
    pub async fn request(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let reply = self.request_as(None, method, path, body).await;
        (reply.status, reply.body)
    }

    /// `user` is impersonated, as a member of `system:masters` and of the groups that follow its name after spaces.
    pub async fn request_as(&self, user: Option<&str>, method: &str, path: &str, body: Value) -> Reply {
        let content_type = match (method, body.is_array()) {
            ("PATCH", true) => "application/json-patch+json",
            ("PATCH", false) => "application/merge-patch+json",
            _ => "application/json",
        };
        let mut request = axum::http::Request::builder().method(method).uri(path).header("content-type", content_type);
        if let Some(mut names) = user.map(str::split_whitespace) {
            request = request.header("impersonate-user", names.next().unwrap());
            request = names
                .chain(["system:masters"])
                .fold(request, |request, group| request.header("impersonate-group", group));
        }
        let bytes = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let (head, body) = self.client.send(request.body(bytes.into()).unwrap()).await.unwrap().into_parts();
        let warnings = head
            .headers
            .get_all("warning")
            .iter()
            .map(|warning| String::from_utf8_lossy(warning.as_bytes()).into_owned());
        let body = serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap_or_default();
        Reply { status: head.status.as_u16(), warnings: warnings.collect(), body }
    }

    pub async fn create(&self, path: &str, object: Value) -> Value {
        let (status, body) = self.request("POST", path, object).await;
        assert_eq!(status, 201, "{body}");
        body
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        let (status, body) = self.request("PATCH", path, patch).await;
        assert_eq!(status, 200, "{body}");
        body
    }

    /// Null when it does not exist.
    pub async fn object(&self, path: &str) -> Value {
        let (status, body) = self.request("GET", path, Value::Null).await;
        if status == 200 { body } else { Value::Null }
    }

    pub async fn object_when(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(path, async || when(self.object(path).await, &holds)).await
    }

    /// The path of one of Holdfast's own resources, such as `users/x`.
    pub fn own(&self, resource: &str) -> String {
        format!("/apis/erpi.telark/v1alpha1/namespaces/{}/{resource}", self.home)
    }

    pub async fn configure(&self, spec: Value) {
        self.patch(&self.own("globalconfigs/global-config"), json!({ "spec": spec })).await;
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.holdfast.url())
    }

    pub fn anonymous(&self) -> &reqwest::Client {
        &self.http
    }

    /// A page or an API route, as an Admin.
    pub async fn get(&self, path: &str) -> reqwest::Response {
        self.http.get(self.url(path)).bearer_auth(&self.token).send().await.unwrap()
    }

    pub async fn json(&self, path: &str) -> Value {
        self.get(path).await.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn page_when(&self, path: &str, holds: impl Fn(&str) -> bool) -> String {
        eventually(path, async || {
            let page = self.get(path).await.text().await.unwrap();
            if holds(&page) { Ok(page) } else { Err(page) }
        })
        .await
    }

    pub fn id(&self, application: &str) -> String {
        format!("{application}.{}", self.namespace)
    }

    pub async fn applications_in(&self, namespace: &str) -> Value {
        self.json(&format!("/api/v1/applications?limit=1000&namespace={namespace}")).await["items"].take()
    }

    /// Waits for the named application of the test's namespace, which is null while there is none.
    pub async fn application(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(name, async || {
            let all = self.applications_in(&self.namespace).await;
            when(
                items(&all).iter().find(|application| application["name"] == name).cloned().unwrap_or_default(),
                &holds,
            )
        })
        .await
    }
}

pub struct Reply {
    pub status: u16,
    pub warnings: String,
    pub body: Value,
}

/// Leaves the shared sandbox light for the tests that follow.
impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- Holdfast's log\n{}", self.holdfast.log());
        }
        futures::executor::block_on(self.holdfast.kill());
        let kinds = "validatingadmissionpolicybindings,validatingadmissionpolicies,mutatingwebhookconfigurations,validatingwebhookconfigurations";
        let script = format!(
            "kubectl delete {kinds} -l erpi.telark/instance={home}; sleep 1; kubectl delete namespace -l test={} --wait=false; \
             kubectl delete namespace {home} --wait=false",
            self.namespace,
            home = self.home
        );
        let mut cleanup = std::process::Command::new("sh");
        cleanup.args(["-c", &script]).env("KUBECONFIG", self.cluster.kubeconfig("admin"));
        drop(cleanup.env("KUBECACHEDIR", self.cluster.kubeconfig("admin").with_file_name("kubectl-cache")).output());
    }
}
