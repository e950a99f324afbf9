//! Holdfast's resources as a whole, for a backup. They stay untyped, so that a malformed one is carried too.

use futures::{StreamExt, TryStreamExt, stream};
use holdfast_model::resources::{
    ApplicationAsResource, Category, GlobalConfig, Group, ProtectionPlan, Role, User, UserPasskey,
};
use kube::{
    Api, Client, ResourceExt,
    api::{DynamicObject, ListParams, ObjectMeta},
    core::{ApiResource, TypeMeta},
};

use crate::{
    Error, Result,
    cluster::{answer, post_params},
};

const PAGE: u32 = 100;
const CONCURRENT_WRITES: usize = 8;
/// They describe the policies in the cluster that is left behind.
const LOCAL_STATUS: [&str; 2] = ["conditions", "deployed"];

/// Sessions are left out, so everybody signs in again.
fn kinds() -> [ApiResource; 8] {
    [
        ApiResource::erase::<GlobalConfig>(&()),
        ApiResource::erase::<Category>(&()),
        ApiResource::erase::<Role>(&()),
        ApiResource::erase::<Group>(&()),
        ApiResource::erase::<User>(&()),
        ApiResource::erase::<UserPasskey>(&()),
        ApiResource::erase::<ApplicationAsResource>(&()),
        ApiResource::erase::<ProtectionPlan>(&()),
    ]
}

pub async fn read_all(client: &Client, namespace: &str) -> Result<Vec<DynamicObject>> {
    let mut all = Vec::new();
    for kind in kinds() {
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &kind);
        let mut params = ListParams::default().limit(PAGE);
        loop {
            let page = answer(api.list(&params)).await?;
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            all.extend(page.items.into_iter().map(|object| portable(object, &kind)));
            if params.continue_token.is_none() {
                break;
            }
        }
    }
    Ok(all)
}

fn portable(mut object: DynamicObject, kind: &ApiResource) -> DynamicObject {
    let ObjectMeta { name, labels, annotations, .. } = object.metadata;
    if let Some(status) = object.data.get_mut("status").and_then(|status| status.as_object_mut()) {
        status.retain(|field, _| !LOCAL_STATUS.contains(&field.as_str()));
    }
    DynamicObject {
        types: Some(TypeMeta { api_version: kind.api_version.clone(), kind: kind.kind.clone() }),
        metadata: ObjectMeta { name, labels, annotations, ..ObjectMeta::default() },
        data: object.data,
    }
}

pub async fn write_all(client: &Client, namespace: &str, objects: &[DynamicObject]) -> Result<()> {
    for kind in kinds() {
        let api = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &kind);
        let of_kind = objects.iter().filter(|object| object.types.as_ref().is_some_and(|it| it.kind == kind.kind));
        let one = async |object: &DynamicObject| {
            let named = |error| Error::Refused(format!("cannot write {} {}: {error}", kind.kind, object.name_any()));
            write(&api, object.clone()).await.map_err(named)
        };
        stream::iter(of_kind).map(one).buffer_unordered(CONCURRENT_WRITES).try_collect::<()>().await?;
    }
    Ok(())
}

/// With its status, where a plan keeps the terms that were approved.
async fn write(api: &Api<DynamicObject>, mut object: DynamicObject) -> Result<()> {
    let (name, params) = (object.name_any(), post_params());
    object.metadata.resource_version = answer(api.get_metadata_opt(&name)).await?.and_then(|it| it.resource_version());
    let written = match object.metadata.resource_version {
        Some(_) => answer(api.replace(&name, &params, &object)).await?,
        None => answer(api.create(&params, &object)).await?,
    };
    if object.data.get("status").is_some() {
        object.metadata = written.metadata;
        answer(api.replace_status(&name, &params, &object)).await?;
    }
    Ok(())
}
