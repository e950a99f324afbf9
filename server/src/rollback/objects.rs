//! A rollback's reads and writes of the cluster.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use holdfast_model::{
    discovery::{Kind, ObjectRef},
    history::{MASK, with_identity},
    rollback::{Obstacle, Step, Verb, replacement},
};
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, DynamicObject, ListParams, ObjectMeta, PostParams, Preconditions},
    core::{ApiResource, DynamicResourceScope, Status},
};
use serde_json::Value;

use crate::{
    Error, Holdfast, Result,
    cluster::{Unparsed, answer, if_found, if_new, post_params},
    discovery::{BULKY_PAGE_SIZE, NOT_A_HELM_RELEASE},
};

pub const CONCURRENT_REQUESTS: usize = 8;
/// A list also brings the neighbours, so fewer objects of a kind are read one by one.
const WORTH_A_LIST: usize = 100;
const PLAN_REFUSAL: &str = "Holdfast plan ";
/// Masking anything shorter would garble messages.
const SHORTEST_MASKED: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    DryRun,
    ForReal,
}

/// Why a step was not carried out.
pub enum Setback {
    /// The object is no longer the version that the step was made for.
    Outdated,
    Refused(Obstacle),
    Failed(Error),
}

impl Manner {
    fn params(self) -> PostParams {
        PostParams { dry_run: self == Self::DryRun, ..post_params() }
    }
}

fn api<K>(holdfast: &Holdfast, object: &ObjectRef) -> Api<K>
where
    K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
{
    Api::namespaced_with(holdfast.client.clone(), &object.namespace, &object.kind.api_resource())
}

/// As JSON, which takes far less room than a tree.
pub async fn read(holdfast: &Holdfast, object: &ObjectRef) -> Result<Option<String>> {
    Ok(if_found(api::<Unparsed>(holdfast, object).get(&object.name)).await?.map(|whole| whole.raw().json.to_owned()))
}

/// Gives `found` each of the objects that exists, as [`read`] would.
pub async fn read_all(
    holdfast: &Holdfast,
    objects: &BTreeSet<ObjectRef>,
    mut found: impl FnMut(&ObjectRef, String) -> Result<()>,
) -> Result<()> {
    let mut collections = BTreeMap::<_, Vec<&ObjectRef>>::new();
    objects.iter().for_each(|object| collections.entry((object.kind, &object.namespace)).or_default().push(object));
    let (large, small): (Vec<_>, Vec<_>) = collections.into_values().partition(|members| members.len() >= WORTH_A_LIST);
    for members in large {
        let (api, some) = (api::<Unparsed>(holdfast, members[0]), members[0]);
        let mut params = ListParams::default().limit(BULKY_PAGE_SIZE);
        params.field_selector = (some.kind == Kind::Secret).then(|| NOT_A_HELM_RELEASE.to_owned());
        loop {
            let page = answer(api.list(&params)).await?;
            for whole in page.items {
                if let Some(object) = objects.get(&ObjectRef { name: whole.name_any().into(), ..some.clone() }) {
                    found(object, whole.raw().json.to_owned())?;
                }
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                break;
            }
        }
    }
    let reads = small.into_iter().flatten().map(|object| read(holdfast, object).map_ok(move |whole| (object, whole)));
    let mut reads = stream::iter(reads.collect::<Vec<_>>()).buffer_unordered(CONCURRENT_REQUESTS);
    while let Some((object, whole)) = reads.try_next().await? {
        whole.map(|whole| found(object, whole)).transpose()?;
    }
    Ok(())
}

pub async fn namespace_exists(holdfast: &Holdfast, name: &str) -> Result<bool> {
    match answer(Api::<Namespace>::all(holdfast.client.clone()).get_opt(name)).await? {
        Some(namespace) if namespace.metadata.deletion_timestamp.is_some() => {
            Err(Error::Refused(format!("the namespace {name} is being deleted; restore once it is gone")))
        }
        found => Ok(found.is_some()),
    }
}

pub async fn create_namespace(holdfast: &Holdfast, name: &str, metadata: Option<&Value>, manner: Manner) -> Result<()> {
    let metadata: ObjectMeta =
        metadata.filter(|it| it.is_object()).cloned().map(serde_json::from_value).transpose()?.unwrap_or_default();
    let namespace =
        Namespace { metadata: ObjectMeta { name: Some(name.to_owned()), ..metadata }, ..Namespace::default() };
    if_new(Api::<Namespace>::all(holdfast.client.clone()).create(&manner.params(), &namespace)).await.map(drop)
}

/// `live` is the object that the step was made for. Returns the resourceVersion that was written.
pub async fn carry_out(
    holdfast: &Holdfast,
    step: &Step,
    live: Option<&Value>,
    manner: Manner,
) -> Result<Option<u64>, Setback> {
    let opened = holdfast.history.keys().and_then(|keys| keys.open(&step.object, step.wanted.clone()));
    let (tree, credentials) = opened.map_err(Setback::Failed)?;
    write(holdfast, step, tree, live, manner).await.map_err(|error| match &error {
        Error::Cluster(kube::Error::Api(status)) => match status.code {
            409 => Setback::Outdated,
            404 if live.is_some() => Setback::Outdated,
            _ => Setback::Refused(obstacle(holdfast, status, &credentials)),
        },
        _ => Setback::Failed(error),
    })
}

async fn write(
    holdfast: &Holdfast,
    step: &Step,
    tree: Value,
    live: Option<&Value>,
    manner: Manner,
) -> Result<Option<u64>> {
    let (api, object) = (api::<DynamicObject>(holdfast, &step.object), &step.object);
    let written = match live {
        Some(live) if step.verb == Verb::Remove => {
            let [uid, resource_version] =
                ["uid", "resourceVersion"].map(|field| live["metadata"][field].as_str().map(str::to_owned));
            let preconditions = Some(Preconditions { uid, resource_version });
            let params =
                DeleteParams { dry_run: manner == Manner::DryRun, preconditions, ..DeleteParams::background() };
            return answer(api.delete(&object.name, &params)).await.map(|_| None);
        }
        Some(live) => {
            let whole = serde_json::from_value(replacement(object, tree, live))?;
            answer(api.replace(&object.name, &manner.params(), &whole)).await?
        }
        None => answer(api.create(&manner.params(), &serde_json::from_value(with_identity(object, tree))?)).await?,
    };
    Ok(written.resource_version().and_then(|version| version.parse().ok()))
}

/// The API server quotes the values that it refuses, so those are left out.
fn obstacle(holdfast: &Holdfast, status: &Status, credentials: &[String]) -> Obstacle {
    if let Some(start) = status.message.find(PLAN_REFUSAL) {
        let message = status.message[start..].trim().to_owned();
        let plans = holdfast.plans.armed.list();
        let links_to = |id: &&String| message.split_whitespace().any(|word| word.ends_with(&format!("/plans/{id}")));
        let plan_id = plans.iter().map(|plan| &plan.summary.id).find(links_to).cloned();
        return Obstacle { message, plan_id };
    }
    let causes = status.details.iter().flat_map(|details| &details.causes).filter(|cause| !cause.field.is_empty());
    let causes: Vec<String> = causes
        .map(|cause| format!("{}: {}", cause.field, cause.message.rsplit(": ").next().unwrap_or_default()))
        .collect();
    let message = if causes.is_empty() { status.message.trim().to_owned() } else { causes.join("; ") };
    let long_enough = credentials.iter().filter(|credential| credential.len() >= SHORTEST_MASKED);
    Obstacle {
        message: long_enough.fold(message, |message, credential| message.replace(credential, MASK)),
        plan_id: None,
    }
}
