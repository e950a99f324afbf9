use std::path::PathBuf;

use serde_json::{Value, json};

use super::{SHOP, World, eventually, items, when};

pub const NEW_IMAGE: &str = "set image deployment/web web=registry.example.com/web:2.0";

pub fn classes(cycles: &[Value]) -> Vec<&str> {
    cycles.iter().filter_map(|cycle| cycle["class"].as_str()).collect()
}

pub fn generations(list: &Value) -> Vec<i64> {
    items(list).iter().filter_map(|item| item["generation"].as_i64()).collect()
}

pub fn by_user(name: &str) -> Value {
    json!([{ "kind": "kubernetes", "name": name }])
}

impl World {
    /// The shop is generation 1, and has been seen healthy.
    pub async fn with_recorded_shop(stem: &str) -> Self {
        Self::with_recorded(stem, "").await
    }

    pub async fn with_recorded(stem: &str, more_manifests: &str) -> Self {
        let mut world = Self::stopped(stem).await;
        world.apply(&format!("{SHOP}\n---\n{more_manifests}")).await;
        world.object_when(&world.path("deployments/web"), |web| web["status"]["readyReplicas"] == 1).await;
        world.start().await;
        world.history_when("web", |history| history["snapshots"][0]["healthy"] == true).await;
        world.until_witnessed().await;
        world
    }

    /// The API server takes a moment to start calling a new webhook.
    pub async fn until_witnessed(&self) {
        let mut round = 0;
        eventually("the witness", async || {
            round += 1;
            let annotated =
                json!({ "metadata": { "annotations": { "round": format!("{round}-{}", super::unique("")) } } });
            self.patch(&self.path("deployments/other"), annotated).await;
            when(
                self.changes(&format!("application={}&author=admin&limit=1", self.id("other"))).await.into(),
                |found| found[0]["open"] == true,
            )
        })
        .await;
    }

    /// The API server's path of an object in the test's namespace, such as `deployments/web`.
    pub fn path(&self, resource: &str) -> String {
        let group = match resource.split(['/', '?']).next().unwrap() {
            "deployments" | "statefulsets" => "apis/apps",
            "jobs" | "cronjobs" => "apis/batch",
            "ingresses" => "apis/networking.k8s.io",
            _ => "api",
        };
        format!("/{group}/v1/namespaces/{}/{resource}", self.namespace)
    }

    pub fn resource(&self, application: &str) -> String {
        self.own(&format!("applicationsasresources/{}", self.id(application)))
    }

    pub fn blobs(&self, folder: &str) -> PathBuf {
        self.holdfast.data().join("history/v1").join(folder).join(self.id("web"))
    }

    /// One request to a route under an application in Holdfast's API.
    pub async fn call(&self, method: &str, application: &str, route: &str, body: Value) -> (u16, Value) {
        let id = if application.contains('.') { application.to_owned() } else { self.id(application) };
        let url = self.url(&format!("/api/v1/applications/{id}/{route}"));
        let request = self.http.request(method.parse().unwrap(), url).bearer_auth(&self.token).json(&body);
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn history_when(&self, application: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let read = async || when(self.call("GET", application, "history", Value::Null).await.1, &holds);
        eventually("the history", read).await
    }

    /// Newest first.
    pub async fn changes(&self, query: &str) -> Vec<Value> {
        items(&self.json_once_ready(&format!("/api/v1/changes?{query}")).await["items"]).to_vec()
    }

    /// After a start, the history answers 503 until it has been read.
    pub async fn json_once_ready(&self, path: &str) -> Value {
        let answered = eventually("the history to be read", async || {
            let response = self.get(path).await;
            if response.status() == 503 { Err("it is not".to_owned()) } else { Ok(response) }
        });
        answered.await.error_for_status().unwrap().json().await.unwrap()
    }

    /// Waits until none is open. Oldest first.
    pub async fn cycles_when(&self, application: &str, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        eventually("the cycles", async || {
            let mut cycles = self.changes(&format!("limit=1000&application={}", self.id(application))).await;
            cycles.reverse();
            let is_done = cycles.iter().all(|cycle| cycle["open"] == false) && holds(&cycles);
            if is_done { Ok(cycles) } else { Err(Value::from(cycles).to_string()) }
        })
        .await
    }

    /// Has the open cycle closed without its quiet seconds.
    pub async fn sync(&self, application: &str) {
        eventually("the resource", async || {
            when(self.call("POST", application, "sync", Value::Null).await.0.into(), |status| *status == 202)
        })
        .await;
        self.history_when(application, |history| history["lastForceSync"]["phase"] == "completed").await;
    }

    /// Runs kubectl as alice, and returns the cycle that this makes in `web`.
    pub async fn record(&self, arguments: &str) -> Value {
        let before = self.history_when("web", |history| history["generation"].is_i64()).await["generation"].take();
        self.run(arguments).await;
        self.sync("web").await;
        let is_it =
            |cycle: &&Value| cycle["generation"].as_i64() > before.as_i64() && !items(&cycle["changes"]).is_empty();
        self.cycles_when("web", |cycles| cycles.iter().any(|it| is_it(&it))).await.iter().rfind(is_it).unwrap().clone()
    }

    pub async fn preview(&self, generation: i64) -> Value {
        let (status, preview) =
            self.call("POST", "web", "rollbacks/preview", json!({ "targetGeneration": generation })).await;
        assert_eq!(status, 200, "{preview}");
        preview
    }

    /// Asserts that the API refuses the rollback, and returns why.
    pub async fn refused_rollback(&self, request: Value) -> String {
        let (status, problem) = self.call("POST", "web", "rollbacks", request).await;
        assert!(status >= 400, "{problem}");
        problem["detail"].as_str().unwrap().to_owned()
    }

    /// Through the API. Asserts that it succeeds, and returns its entry.
    pub async fn roll_back(&self, application: &str, request: Value) -> Value {
        let (status, entry) = self.call("POST", application, "rollbacks", request).await;
        assert_eq!(status, 202, "{entry}");
        let entry = self.finished_rollback(application).await;
        assert_eq!(entry["status"], "success", "{entry}");
        entry
    }

    /// As with kubectl.
    pub async fn add_rollback(&self, generation: i64) {
        self.object_when(&self.resource("web"), Value::is_object).await;
        let rollbacks = json!([{ "targetGeneration": generation, "status": "pending" }]);
        self.patch(&self.resource("web"), json!({ "spec": { "rollbacks": rollbacks } })).await;
        self.history_when("web", |history| {
            let entries = items(&history["rollbacks"]);
            entries.len() == 1 && entries[0]["targetGeneration"] == generation && entries[0]["requestedBy"].is_null()
        })
        .await;
    }

    pub async fn finished_rollback(&self, application: &str) -> Value {
        let last = |history: &Value| items(&history["rollbacks"]).last().cloned().unwrap_or_default();
        last(&self.history_when(application, |history| last(history)["completedAt"].is_string()).await)
    }

    pub async fn image(&self) -> Value {
        self.object(&self.path("deployments/web")).await["spec"]["template"]["spec"]["containers"][0]["image"].take()
    }
}
