//! Tries what Holdfast depends on, with the rights and from the place of whoever asks.

use std::{path::PathBuf, sync::Arc};

use holdfast_model::{
    discovery::Kind,
    enforcement::DeployedKind,
    resources::{CONFIG_NAME, ConfigSpec, Engine, GROUP},
};
use http::header::{CONTENT_TYPE, WARNING};
use kube::{
    Api,
    api::{DynamicObject, ListParams},
    core::Status,
};
use object_store::ObjectStoreExt;
use serde_json::{Value, json};
use strum::VariantArray;

use super::{Installation, open_beside_server};
use crate::{
    cluster::{Right, Watcher, answer, if_found, lacking_rights},
    exporter::Exporter,
    failures, outbound,
};

/// Names the blob that tries the storage, and the plan whose dry run calls the witness.
const PROBE: &str = "holdfast-doctor";
const WITNESS_REPLY: &str = "Holdfast's witness has heard the doctor";

pub struct Check {
    pub name: &'static str,
    pub finding: Finding,
}

/// What is well, or what is wrong and what to do.
type Finding = Result<String, String>;

fn text(error: impl ToString) -> String {
    error.to_string()
}

pub fn is_doctors_call(plural: &str, name: &str) -> bool {
    plural == "protectionplans" && name == PROBE
}

/// The API server passes a webhook's warnings on to the client, which so learns that the witness was reached.
pub fn reply_to_doctor() -> Value {
    json!([WITNESS_REPLY])
}

impl Installation {
    pub async fn doctor(&self, data: Option<PathBuf>) -> Vec<Check> {
        let config = self.config().await;
        let of_config = || config.as_ref().map_err(String::clone);
        let findings = tokio::join!(
            self.check_server(),
            self.check_rights(),
            async { self.check_engine(of_config()?.enforcement.engine).await },
            self.check_witness(),
            self.check_storage(data),
            async { check_public_url(of_config()?).await },
        );
        let names = ["server", "rights", "engine", "witness", "storage", "public URL"];
        names.into_iter().zip(<[Finding; 6]>::from(findings)).map(|(name, finding)| Check { name, finding }).collect()
    }

    async fn config(&self) -> Result<ConfigSpec, String> {
        let store = Exporter::new(&self.client, &self.namespace).config;
        drop(store.load(&Watcher::new(self.client.clone(), Arc::default())).await.map_err(text)?);
        let never = || format!("Holdfast has never run on the namespace {}", self.namespace);
        store.get(CONFIG_NAME).map(|config| config.spec.clone()).ok_or_else(never)
    }

    async fn check_server(&self) -> Finding {
        match self.last_beat().await.map_err(text)? {
            Some(_) => Ok("it is renewing its Lease".to_owned()),
            None => Err(format!("none is running on the namespace {}: no window opens or closes", self.namespace)),
        }
    }

    async fn check_rights(&self) -> Finding {
        let members = || Kind::VARIANTS.iter().map(|kind| kind.coordinates()).map(|(group, _, plural)| (group, plural));
        let native = DeployedKind::VARIANTS.iter().filter(|kind| !kind.is_kyverno());
        let deployed: Vec<_> = native.map(|kind| kind.api_resource()).collect();
        let deployed = deployed.iter().map(|kind| (kind.group.as_str(), kind.plural.as_str()));
        let everywhere = [
            each(&["list", "watch"], members().chain([("", "pods"), ("", "namespaces")])),
            each(&["watch", "create", "update", "delete"], deployed),
            vec![("create", "", "configmaps")],
        ];
        let own = [(GROUP, "protectionplans"), ("", "secrets"), ("coordination.k8s.io", "leases")];
        let lacking =
            async |namespace, rights: Vec<Right>| lacking_rights(&self.client, namespace, &rights).await.map_err(text);
        let mut needed = lacking(None, everywhere.concat()).await?;
        needed.extend(lacking(Some(&self.namespace), each(&["get", "create", "patch"], own.into_iter())).await?);
        if !needed.is_empty() {
            return Err(format!("this account may not {}", needed.join(", ")));
        }
        let rolls_back = lacking(None, each(&["update"], members())).await?.is_empty();
        Ok(format!("this account may watch and freeze, {} roll back", if rolls_back { "and" } else { "but not" }))
    }

    async fn check_engine(&self, engine: Engine) -> Finding {
        let (kinds, remedy) = match engine {
            Engine::Native => (&[DeployedKind::ValidatingAdmissionPolicy][..], "Kubernetes 1.30 or newer is needed"),
            Engine::Kyverno => (
                &[DeployedKind::NamespacedValidatingPolicy, DeployedKind::Policy][..],
                "install Kyverno, or choose the native engine",
            ),
        };
        for kind in kinds {
            let api = Api::<DynamicObject>::all_with(self.client.clone(), &kind.api_resource());
            if if_found(api.list_metadata(&ListParams::default().limit(1))).await.map_err(text)?.is_some() {
                return Ok(format!("{engine}: the cluster serves {kind}"));
            }
        }
        Err(format!("{engine}: the cluster does not serve its policies; {remedy}"))
    }

    async fn check_witness(&self) -> Finding {
        let scope = json!({ "type": "namespaces", "namespaces": [PROBE] });
        let spec =
            json!({ "name": PROBE, "mode": "audit", "scope": scope, "policies": [{ "templateID": "block-delete" }] });
        let version = format!("{GROUP}/v1alpha1");
        let plan =
            json!({ "apiVersion": version, "kind": "ProtectionPlan", "metadata": { "name": PROBE }, "spec": spec });
        let path = format!("/apis/{version}/namespaces/{}/protectionplans?dryRun=All", self.namespace);
        let request = http::Request::post(path).header(CONTENT_TYPE, "application/json");
        let request = request.body(plan.to_string().into_bytes().into()).map_err(text)?;
        let (head, body) = answer(self.client.send(request)).await.map_err(text)?.into_parts();
        let mut warnings = head.headers.get_all(WARNING).iter();
        if warnings.any(|warning| String::from_utf8_lossy(warning.as_bytes()).contains(WITNESS_REPLY)) {
            Ok("the API server reaches it".to_owned())
        } else if head.status.is_success() {
            Err("the API server does not reach it, so attempts are not recorded; check --witness-url and firewalls"
                .into())
        } else {
            let refusal = serde_json::from_slice::<Status>(&answer(body.collect_bytes()).await.map_err(text)?);
            Err(format!("it cannot be tried: {}", refusal.map_or(head.status.to_string(), |status| status.message)))
        }
    }

    async fn check_storage(&self, data: Option<PathBuf>) -> Finding {
        let data = self.data(data).await.map_err(text)?;
        let (store, path) = (open_beside_server(&data).map_err(text)?, PROBE.into());
        store.put(&path, PROBE.into()).await.map_err(text)?;
        store.get(&path).await.map_err(text)?.bytes().await.map_err(text)?;
        store.delete(&path).await.map_err(text)?;
        Ok(format!("{} can be written and read", data.display()))
    }
}

fn each<'a>(verbs: &[&'a str], resources: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Right<'a>> {
    resources.flat_map(|(group, plural)| verbs.iter().map(move |verb| (*verb, group, plural))).collect()
}

async fn check_public_url(config: &ConfigSpec) -> Finding {
    let url = config.public_url.as_deref().ok_or("none is recorded")?.trim_end_matches('/');
    let reply = outbound::client().build().map_err(text)?.get(format!("{url}/readyz")).send().await;
    let reply = reply.map_err(|error| format!("{url} is not reached from here: {}", failures::of_request(&error)))?;
    match reply.status() {
        http::StatusCode::OK => Ok(format!("{url} answers")),
        status => Err(format!("{url}/readyz answers {status}")),
    }
}
