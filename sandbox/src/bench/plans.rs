//! Puts plans in force and lifts them, as a kubectl user would.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{NAMESPACE, population::Application};
use crate::{
    Cluster,
    wait::{self, Patience},
};

const PLANS: &str = "protectionplans.erpi.telark";

#[derive(Clone, Copy)]
pub enum Engine {
    Native,
    Kyverno,
}

impl Engine {
    fn setting(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Kyverno => "kyverno",
        }
    }

    /// How the API server words a refusal by this engine.
    fn signature(self) -> &'static str {
        match self {
            Self::Native => "ValidatingAdmissionPolicy",
            Self::Kyverno => "kyverno.svc",
        }
    }
}

pub fn on_application(application: &Application) -> Value {
    plan(&application.name, json!({ "type": "applications", "applicationIds": [application.id()] }))
}

pub fn on_namespace(application: &Application) -> Value {
    plan(&application.namespace, json!({ "type": "namespaces", "namespaces": [application.namespace] }))
}

fn plan(name: &str, scope: Value) -> Value {
    let policies =
        ["block-delete", "block-replica-scaling", "block-image-changes"].map(|id| json!({ "templateID": id }));
    json!({
        "apiVersion": "erpi.telark/v1alpha1",
        "kind": "ProtectionPlan",
        "metadata": { "name": name, "namespace": NAMESPACE },
        "spec": { "name": name, "mode": "enforce", "scope": scope, "policies": policies },
    })
}

/// Returns once every plan is healthy, and `engine` really refuses to let `covered` be deleted.
pub async fn enforce(cluster: &Cluster, engine: Engine, plans: &[Value], covered: &Application) -> Result<()> {
    let choice = json!({ "spec": { "enforcement": { "engine": engine.setting() } } }).to_string();
    let config = "globalconfigs.erpi.telark/global-config";
    cluster.administer(&["patch", config, "-n", NAMESPACE, "--type=merge", "--patch", &choice], None).await?;
    cluster.apply(&json!({ "apiVersion": "v1", "kind": "List", "items": plans }).to_string()).await?;

    wait::until("the plans to be in force", Patience::NORMAL, || async {
        let query = ["get", PLANS, "-n", NAMESPACE, "--output=jsonpath={.items[*].spec.health}"];
        let health = cluster.administer(&query, None).await?;
        let healthy = health.split_whitespace().filter(|health| *health == "healthy").count();
        ensure!(healthy == plans.len(), "{healthy} of {} are healthy", plans.len());
        let refusal = refusal(cluster, covered).await?;
        ensure!(refusal.as_ref().is_some_and(|text| text.contains(engine.signature())), "a delete met {refusal:?}");
        Ok(())
    })
    .await
}

/// Returns once nothing is left of any plan.
pub async fn lift(cluster: &Cluster, covered: &Application) -> Result<()> {
    let all_plans = format!("/apis/erpi.telark/v1alpha1/namespaces/{NAMESPACE}/protectionplans");
    cluster.administer(&["delete", "--raw", &all_plans], None).await?;
    wait::until("the plans to be lifted", Patience::NORMAL, || async {
        let policies = ["get", "validatingadmissionpolicies", "--selector=erpi.telark/plan", "--output=name"];
        for query in [policies.as_slice(), &["get", PLANS, "-n", NAMESPACE, "--output=name"]] {
            let left = cluster.administer(query, None).await?;
            ensure!(left.is_empty(), "these are left: {left}");
        }
        ensure!(refusal(cluster, covered).await?.is_none(), "a delete is still refused");
        Ok(())
    })
    .await
}

async fn refusal(cluster: &Cluster, application: &Application) -> Result<Option<String>> {
    let delete = ["delete", "deployment", &application.name, "-n", &application.namespace, "--dry-run=server"];
    let kubectl = cluster.kubectl("alice", &delete, None).await?;
    Ok((!kubectl.success).then_some(kubectl.stderr))
}
