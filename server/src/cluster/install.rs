//! Holdfast's namespace and its nine CRDs.

use holdfast_model::{
    FieldError,
    names::{FIELD_MANAGER, fingerprint, is_dns_label},
    resources::own_crds,
};
use k8s_openapi::{
    api::core::v1::Namespace, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{
    Api, Client, ResourceExt,
    api::{ObjectMeta, Patch, PatchParams, PostParams},
    runtime::wait::{Condition, conditions::is_crd_established},
};

use super::answer;
use crate::{Result, StartError};

const FINGERPRINT: &str = "erpi.telark/fingerprint";

/// Creates what is missing or outdated, where it may. Returns the namespace's UID.
pub async fn install(client: &Client, namespace: &str) -> Result<String, StartError> {
    if !is_dns_label(namespace) {
        return Err(FieldError::new("--namespace", format!("{namespace:?} is not a namespace name")).into());
    }
    let crds = own_crds().into_iter().map(|crd| async move {
        let action = format!("install the CRD {} (an administrator can apply crds/)", crd.name_any());
        ensure_crd(Api::all(client.clone()), crd).await.map_err(StartError::during(action))
    });
    let uid = async {
        let action = format!("read or create the namespace {namespace}");
        ensure_namespace(Api::all(client.clone()), namespace).await.map_err(StartError::during(action))
    };
    Ok(tokio::try_join!(biased; uid, futures::future::try_join_all(crds))?.0)
}

async fn ensure_namespace(api: Api<Namespace>, name: &str) -> Result<String> {
    if answer(api.get_opt(name)).await?.is_none() {
        let namespace = Namespace {
            metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
            ..Namespace::default()
        };
        match answer(api.create(&PostParams::default(), &namespace)).await {
            Err(error) if error.api_code() != Some(409) => return Err(error),
            _ => {}
        }
    }
    Ok(answer(api.get(name)).await?.uid().unwrap_or_default())
}

async fn ensure_crd(api: Api<CustomResourceDefinition>, mut crd: CustomResourceDefinition) -> Result<()> {
    let (name, wanted) = (crd.name_any(), fingerprint(&crd.spec));
    let installed = match answer(api.get_metadata_opt(&name)).await {
        // Someone else looks after the CRDs. If they have not, reading the resources will say so.
        Err(error) if error.api_code() == Some(403) => return Ok(()),
        installed => installed?,
    };
    if installed.as_ref().is_some_and(|installed| installed.annotations().get(FINGERPRINT) == Some(&wanted)) {
        return Ok(());
    }
    crd.annotations_mut().insert(FINGERPRINT.to_owned(), wanted);
    match answer(api.patch(&name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(&crd))).await {
        Err(error) if error.api_code() == Some(403) && installed.is_some() => return Ok(()),
        applied => applied?,
    };
    answer(async {
        while !is_crd_established().matches_object(Some(&api.get(&name).await?)) {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        Ok(())
    })
    .await
}
