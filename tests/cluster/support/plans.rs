use serde_json::{Value, json};

use super::{World, eventually, items, when};

pub const SCALE_WEB: &str = "scale deployment web --replicas=3";

/// Moments from now, as plans take them.
pub fn in_seconds(seconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(holdfast_server::now().as_second() + seconds).unwrap()
}

pub fn is_ready(plan: &Value) -> bool {
    let ready = &plan["status"]["conditions"][0];
    ready["status"] == "True" && ready["observedGeneration"] == plan["metadata"]["generation"]
}

/// The types of a report's journal entries.
pub fn events(report: &Value) -> Vec<&str> {
    items(&report["journal"]).iter().filter_map(|record| record["event"]["type"].as_str()).collect()
}

impl World {
    /// An enforcing plan on the application `web`, with `overrides` replacing fields of its spec.
    pub fn plan(&self, id: &str, templates: &[&str], overrides: Value) -> Value {
        let mut plan = json!({
            "apiVersion": "erpi.telark/v1alpha1",
            "kind": "ProtectionPlan",
            "metadata": { "name": id },
            "spec": {
                "name": format!("Plan {id}"),
                "mode": "enforce",
                "scope": { "type": "applications", "applicationIds": [self.id("web")] },
                "policies": templates.iter().map(|template| json!({ "templateID": template })).collect::<Vec<_>>(),
            },
        });
        plan["spec"].as_object_mut().unwrap().extend(overrides.as_object().cloned().unwrap_or_default());
        plan
    }

    pub fn whole_namespace(&self) -> Value {
        json!({ "type": "namespaces", "namespaces": [self.namespace] })
    }

    /// Applies it with kubectl, as alice.
    pub async fn apply_plan(&self, plan: &Value) -> String {
        self.apply_in(&self.home, &plan.to_string()).await
    }

    /// Applies a plan, and waits until it is proven or scheduled.
    pub async fn freeze(&self, id: &str, templates: &[&str], overrides: Value) -> Value {
        self.apply_plan(&self.plan(id, templates, overrides)).await;
        self.plan_when(id, is_ready).await
    }

    pub async fn edit_plan(&self, id: &str, spec: Value) {
        self.patch(&self.own(&format!("protectionplans/{id}")), json!({ "spec": spec })).await;
    }

    pub async fn plan_when(&self, id: &str, holds: impl Fn(&Value) -> bool) -> Value {
        self.object_when(&self.own(&format!("protectionplans/{id}")), holds).await
    }

    pub async fn report_when(&self, id: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually("the report", async || {
            when(self.get(&format!("/plans/{id}/report?format=json")).await.json().await.unwrap_or_default(), &holds)
        })
        .await
    }

    /// Newest first.
    pub async fn violations_when(&self, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let rows = eventually("violations", async || {
            when(self.json("/api/v1/violations?limit=1000").await["items"].take(), |rows| holds(items(rows)))
        });
        items(&rows.await).to_vec()
    }

    /// Returns what kubectl said.
    pub async fn assert_refused(&self, user: &str, arguments: &str) -> String {
        let result = self.kubectl(user, arguments).await;
        assert!(
            !result.success && result.stderr.contains("Holdfast plan"),
            "kubectl {arguments} was not refused: {result:?}"
        );
        result.stderr
    }

    /// Whether scaling `web` would be refused now. A dry run, so it changes and records nothing.
    pub async fn scaling_is_refused(&self, user: &str) -> bool {
        let path = format!("/apis/apps/v1/namespaces/{}/deployments/web/scale?dryRun=All", self.namespace);
        let reply = self.request_as(Some(user), "PATCH", &path, json!({ "spec": { "replicas": 77 } })).await;
        assert!(reply.status == 200 || reply.body.to_string().contains("Holdfast plan"), "{}", reply.body);
        reply.status != 200
    }

    pub async fn until_scaling_is_refused(&self, user: &str, refused: bool) {
        eventually("scaling", async || when(self.scaling_is_refused(user).await.into(), |seen| *seen == refused)).await;
    }

    /// The admission objects that carry the plan's label, as `Kind/name`.
    pub async fn deployed(&self, id: &str) -> Vec<String> {
        let mut found = Vec::new();
        for kind in ["MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"] {
            let plural = format!("{}s", kind.to_lowercase()).replace("policys", "policies");
            let selector = format!("erpi.telark/plan={id},erpi.telark/instance={}", self.home);
            let list =
                self.object(&format!("/apis/admissionregistration.k8s.io/v1/{plural}?labelSelector={selector}")).await;
            found.extend(
                items(&list["items"])
                    .iter()
                    .map(|object| format!("{kind}/{}", object["metadata"]["name"].as_str().unwrap())),
            );
        }
        found
    }

    /// Does to the pod of `web` what draining its node would.
    pub async fn evict_and_await_replacement(&self) {
        let pods = format!("/api/v1/namespaces/{}/pods", self.namespace);
        let evicted = self.object(&pods).await["items"][0]["metadata"]["name"].as_str().unwrap().to_owned();
        self.create(
            &format!("{pods}/{evicted}/eviction"),
            json!({ "apiVersion": "policy/v1", "kind": "Eviction", "metadata": { "name": evicted } }),
        )
        .await;
        self.object_when(&pods, |pods| {
            !pods.to_string().contains(&evicted) && pods["items"][0]["status"]["phase"] == "Running"
        })
        .await;
    }

    pub async fn until_swept(&self, id: &str) {
        eventually("the policies to go", async || when(self.deployed(id).await.into(), |left| items(left).is_empty()))
            .await;
    }
}
