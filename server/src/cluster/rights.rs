//! Asks what this client may do. The API server answers such a review without storing it.

use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::{Api, Client, api::PostParams};

use super::answer;
use crate::Result;

/// A verb, a group and a resource.
pub type Right<'a> = (&'a str, &'a str, &'a str);

/// Those that it does not have in the namespace, or with none everywhere, as `verb resource`.
pub async fn lacking_rights(client: &Client, namespace: Option<&str>, needed: &[Right<'_>]) -> Result<Vec<String>> {
    let asked: Vec<_> = needed.iter().map(|right| lacking(client, namespace, *right)).collect();
    Ok(try_join_all(asked).await?.into_iter().flatten().collect())
}

async fn lacking(
    client: &Client,
    namespace: Option<&str>,
    (verb, group, resource): Right<'_>,
) -> Result<Option<String>> {
    let resource_attributes = Some(ResourceAttributes {
        verb: Some(verb.to_owned()),
        group: Some(group.to_owned()),
        resource: Some(resource.to_owned()),
        namespace: namespace.map(str::to_owned),
        ..Default::default()
    });
    let spec = SelfSubjectAccessReviewSpec { resource_attributes, ..Default::default() };
    let review = SelfSubjectAccessReview { spec, ..Default::default() };
    let answered = answer(Api::all(client.clone()).create(&PostParams::default(), &review)).await?;
    Ok((!answered.status.is_some_and(|status| status.allowed)).then(|| format!("{verb} {resource}")))
}
