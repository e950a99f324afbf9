//! Replicas, and the means to break what Holdfast depends on.

use holdfast_sandbox::{Bucket, Holdfast, Link};
use serde_json::{Value, json};

use super::{World, answered, binary, eventually, items, when};

/// Enough steps that a test can always get in between two of them.
pub const BULK: usize = 45;

pub fn bulk_manifests() -> String {
    let map = |number| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{ name: m{number}, labels: {{ app: web, bulk: x }} }}")
    };
    (0..BULK).map(map).collect::<Vec<_>>().join("\n---\n")
}

impl World {
    /// Returns once the first of many deleted ConfigMaps is back.
    pub async fn begin_bulk_rollback(&self) {
        self.request("DELETE", &self.path("configmaps?labelSelector=bulk"), Value::Null).await;
        assert_eq!(self.call("POST", "web", "rollbacks", json!({ "targetGeneration": 1 })).await.0, 202);
        // With no pause between looks, which a quick machine would use to finish.
        let first_is_back = async { while self.object(&self.path("configmaps/m0")).await.is_null() {} };
        tokio::time::timeout(super::PATIENCE, first_is_back).await.expect("the rollback never started");
    }

    pub async fn restored(&self) -> usize {
        items(&self.object(&self.path("configmaps?labelSelector=bulk")).await["items"]).len()
    }

    pub async fn assert_bulk_rollback_ends_as_one_cycle(&self) {
        assert_eq!(self.finished_rollback("web").await["status"], "success");
        assert_eq!(self.restored().await, BULK);
        let cycles = self.changes(&format!("application={}&class=rollback", self.id("web"))).await;
        assert_eq!((cycles.len(), items(&cycles[0]["changes"]).len()), (1, BULK));
    }

    /// Another Holdfast on the same namespace, not yet started.
    pub fn replica(&self, bucket: &Bucket) -> Holdfast {
        let mut replica = Holdfast::new(binary(), &self.account, &self.home).unwrap();
        replica.use_bucket(bucket);
        replica
    }

    pub async fn lease_holder(&self) -> Value {
        let lease = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases/holdfast", self.home);
        self.object(&lease).await["spec"]["holderIdentity"].take()
    }

    /// From its next start, Holdfast reaches the API server over the link.
    pub async fn link_to_api_server(&mut self) -> Link {
        let mut config: Value = serde_json::from_slice(&std::fs::read(&self.account).unwrap()).unwrap();
        let server = &mut config["clusters"][0]["cluster"]["server"];
        let link = Link::to(server.as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap()).await.unwrap();
        *server = format!("https://127.0.0.1:{}", link.port()).into();
        let path = self.account.with_extension("linked");
        std::fs::write(&path, config.to_string()).unwrap();
        self.holdfast.set_variable("KUBECONFIG", path.to_str().unwrap());
        link
    }

    /// A write that touches a resource, the ledger and the audit log.
    pub fn draft(&self, name: &str) -> reqwest::RequestBuilder {
        self.api("POST", "plans?draft=true").json(&self.plan(name, &["block-delete"], json!({ "name": name }))["spec"])
    }

    pub async fn until_drafted(&self, name: &str) {
        let status = async || self.draft(name).send().await.map_or(0, |reply| reply.status().as_u16());
        eventually("a write", async || when(status().await.into(), |status| *status == 201)).await;
    }

    pub async fn assert_drafted_once(&self, name: &str) {
        answered(200, self.api("GET", &format!("plans/{name}"))).await;
        let report = self.report_when(name, |report| !super::events(report).is_empty()).await;
        assert_eq!(super::events(&report).iter().filter(|event| **event == "created").count(), 1, "{report}");
        let log = self.audit_log(&format!("kind=change&q={name}")).await;
        assert_eq!(log.iter().filter(|record| record["target"] == format!("plan {name}")).count(), 1, "{log:?}");
    }

    /// Waits until Holdfast has nothing to complain of, such as a chain that does not verify.
    pub async fn until_untroubled(&self) {
        eventually("the notices to clear", async || {
            when(self.json("/api/v1/status").await, |status| {
                // Tests beside this one break parts of the cluster on purpose.
                let is_its_own = |notice: &Value| {
                    let subject = notice["subject"].as_str().unwrap();
                    ["Writing", "Reading", "Lease", "Plan ", "The "].iter().any(|own| subject.starts_with(own))
                };
                status["staleSince"].is_null() && !items(&status["notices"]).iter().any(is_its_own)
            })
        })
        .await;
    }

    /// Waits until the violations add up to this many attempts.
    pub async fn until_attempts(&self, wanted: i64) {
        self.violations_when(|rows| rows.iter().filter_map(|row| row["count"].as_i64()).sum::<i64>() == wanted).await;
    }
}
