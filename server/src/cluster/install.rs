//! Holdfast's namespace and its nine CRDs.

use futures::future::try_join_all;
use holdfast_model::{
    FieldError,
    names::{FIELD_MANAGER, fingerprint, is_dns_label},
};
use k8s_openapi::{
    api::core::v1::Namespace, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{
    Api, Client, ResourceExt,
    api::{ListParams, ObjectMeta, Patch, PatchParams, PostParams},
    runtime::wait::{Condition, conditions::is_crd_established},
};
use serde_json::Value;

use super::{answer, if_new};
use crate::{Result, StartError};

const FINGERPRINT: &str = "erpi.telark/fingerprint";

macro_rules! crd_files {
    ($($plural:literal),*) => { [$(include_str!(concat!("../../../crds/", $plural, ".erpi.telark.yaml"))),*] };
}

/// Making them from the types would slow every start.
const CRDS: [&str; 9] = crd_files!(
    "applicationsasresources",
    "categories",
    "globalconfigs",
    "groups",
    "protectionplans",
    "roles",
    "userpasskeys",
    "users",
    "usersessions"
);

/// Creates what is missing or outdated, where it may. Returns the namespace's UID.
pub async fn install(client: &Client, namespace: &str) -> Result<String, StartError> {
    if !is_dns_label(namespace) {
        return Err(FieldError::new("--namespace", format!("{namespace:?} is not a namespace name")).into());
    }
    let uid = async {
        let action = format!("read or create the namespace {namespace}");
        ensure_namespace(Api::all(client.clone()), namespace).await.map_err(StartError::during(action))
    };
    Ok(tokio::try_join!(biased; uid, ensure_crds(Api::all(client.clone())))?.0)
}

async fn ensure_namespace(api: Api<Namespace>, name: &str) -> Result<String> {
    let metadata = ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() };
    let namespace = match answer(api.get_opt(name)).await? {
        Some(existing) => existing,
        None => {
            match if_new(api.create(&PostParams::default(), &Namespace { metadata, ..Namespace::default() })).await? {
                Some(created) => created,
                None => answer(api.get(name)).await?,
            }
        }
    };
    Ok(namespace.uid().unwrap_or_default())
}

async fn ensure_crds(api: Api<CustomResourceDefinition>) -> Result<(), StartError> {
    // From the API server's cache: a stale answer only causes a needless apply.
    let installed = match answer(api.list_metadata(&ListParams::default().labels(FINGERPRINT).match_any())).await {
        // Someone else looks after the CRDs. If they have not, reading the resources will say so.
        Err(error) if error.api_code() == Some(403) => return Ok(()),
        listed => listed.map_err(StartError::during("list the CRDs"))?,
    };
    let outdated = CRDS
        .into_iter()
        .map(|yaml| (yaml, fingerprint(&yaml)))
        .filter(|(_, fingerprint)| installed.iter().all(|crd| crd.labels().get(FINGERPRINT) != Some(fingerprint)));
    let install = async |(yaml, fingerprint): (&str, String)| {
        let mut crd: Value = serde_saphyr::from_str(yaml).map_err(|cause| StartError::Crd(cause.into()))?;
        crd["metadata"]["labels"][FINGERPRINT] = fingerprint.into();
        let name = crd["metadata"]["name"].as_str().unwrap_or_default();
        let action = format!("install the CRD {name} (an administrator can apply crds/)");
        apply_crd(&api, name, &crd).await.map_err(StartError::during(action))
    };
    try_join_all(outdated.map(install)).await.map(drop)
}

async fn apply_crd(api: &Api<CustomResourceDefinition>, name: &str, crd: &Value) -> Result<()> {
    match answer(api.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(crd))).await {
        Err(error) if error.api_code() == Some(403) && answer(api.get_metadata(name)).await.is_ok() => return Ok(()),
        applied => applied?,
    };
    answer(async {
        while !is_crd_established().matches_object(Some(&api.get(name).await?)) {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        Ok(())
    })
    .await
}
