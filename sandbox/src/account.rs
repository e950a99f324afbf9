//! The chart's service account, so that whatever runs Holdfast also tests the rights that the chart gives it.

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use http::{Request, header::CONTENT_TYPE};
use kube::Client;
use serde_json::{Value, json};
use tokio::{process::Command, sync::OnceCell};

use crate::{
    CHART, Cluster,
    cluster::collection_of,
    process::output_of,
    wait::{self, Patience},
};

const ACCOUNT: &str = "holdfast";
/// Stands for the namespace, so that Helm runs once for all tests.
const PLACEHOLDER: &str = "any-namespace";
const TOKEN_SECONDS: u32 = 30 * 24 * 3600;

#[derive(Clone, Copy, PartialEq)]
pub enum Rights {
    Default,
    /// With the chart's `rbac.trilio`.
    Trilio,
}

impl Cluster {
    /// Creates the namespace and the chart's account in it, and returns the account's kubeconfig.
    pub async fn chart_account(&self, namespace: &str, rights: Rights) -> Result<PathBuf> {
        let client = self.client().await?;
        let home = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": namespace } });
        let uid = apply(&client, home).await?["metadata"]["uid"].take();
        // What is cluster-wide then goes with the namespace.
        let owners = json!([{ "apiVersion": "v1", "kind": "Namespace", "name": namespace, "uid": uid }]);
        let manifests = rendered(rights).await?.replace(PLACEHOLDER, namespace);
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(&manifests)?;
        objects.iter_mut().for_each(|object| object["metadata"]["ownerReferences"] = owners.clone());
        try_join_all(objects.into_iter().map(|object| apply(&client, object))).await?;

        until_allowed(&client, namespace, "list", "", "pods").await?;
        until_allowed(&client, namespace, "list", "erpi.telark", "users").await?;
        if rights == Rights::Trilio {
            until_allowed(&client, namespace, "*", "*", "*").await?;
        }
        self.account_kubeconfig(namespace, ACCOUNT).await
    }

    /// A kubeconfig with a token of a service account that exists.
    pub async fn account_kubeconfig(&self, namespace: &str, account: &str) -> Result<PathBuf> {
        let tokens = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let request = json!({ "spec": { "expirationSeconds": TOKEN_SECONDS } });
        let token = post(&self.client().await?, &tokens, &request).await?["status"]["token"].take();
        let mut kubeconfig: Value = serde_json::from_slice(&fs::read(self.kubeconfig("admin"))?)?;
        kubeconfig["users"][0]["user"]["token"] = token;
        let path = self.kubeconfig(&format!("{namespace}.{account}"));
        fs::write(&path, kubeconfig.to_string())?;
        Ok(path)
    }
}

async fn rendered(rights: Rights) -> Result<&'static String> {
    static RENDERED: [OnceCell<String>; 2] = [const { OnceCell::const_new() }; 2];
    let render = async || {
        let mut helm = Command::new("helm");
        helm.args(["template", "holdfast", CHART, "--namespace", PLACEHOLDER, "--show-only=templates/rbac*"]);
        helm.arg(format!("--set=rbac.trilio={}", rights == Rights::Trilio));
        output_of(&mut helm).await
    };
    RENDERED[rights as usize].get_or_try_init(render).await
}

async fn apply(client: &Client, object: Value) -> Result<Value> {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    let path = format!("{}/{name}?fieldManager=sandbox", collection_of(&object));
    let request = Request::patch(path).header(CONTENT_TYPE, "application/apply-patch+yaml");
    Ok(client.request(request.body(serde_json::to_vec(&object)?)?).await?)
}

async fn post(client: &Client, path: &str, body: &Value) -> Result<Value> {
    let request = Request::post(path).header(CONTENT_TYPE, "application/json");
    Ok(client.request(request.body(serde_json::to_vec(body)?)?).await?)
}

/// The API server learns of a binding a moment after it has stored it.
async fn until_allowed(client: &Client, namespace: &str, verb: &str, group: &str, resource: &str) -> Result<()> {
    let review = json!({ "spec": {
        "user": format!("system:serviceaccount:{namespace}:{ACCOUNT}"),
        "resourceAttributes": { "namespace": namespace, "verb": verb, "group": group, "resource": resource },
    } });
    wait::until("the account's rights", Patience::PRECISE, || async {
        let answer = post(client, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).await?;
        ensure!(answer["status"]["allowed"] == true, "it may not {verb} {resource}");
        Ok(())
    })
    .await
}
