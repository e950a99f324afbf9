//! Pods that a StatefulSet will not replace by itself: Kubernetes' own docs say to delete them after a rollback.

use std::time::Duration;

use holdfast_model::discovery::{ObjectRef, PodState};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, Preconditions},
};

use crate::{Holdfast, Result, cluster::answer, now};

const REVISION_LABEL: &str = "controller-revision-hash";
const CONTROLLER_CHECK: Duration = Duration::from_millis(100);

/// Deletes the set's pods that are not ready and were made from a template that it no longer has.
pub async fn replace_pods(holdfast: &Holdfast, id: &str, set: &ObjectRef) -> Result<()> {
    let graph = holdfast.discovery.index.read().graph(id, now());
    let pods = graph.nodes.into_iter().filter(|node| node.object == *set).flat_map(|node| node.pods);
    for stuck in pods.filter(|pod| matches!(pod.state, PodState::Failing { .. } | PodState::Waiting { .. })) {
        let revision = answer(wanted_revision(holdfast, set)).await?;
        let api = Api::<Pod>::namespaced(holdfast.client.clone(), &set.namespace);
        let Some(pod) = answer(api.get_metadata_opt(&stuck.name)).await? else { continue };
        if pod.labels().get(REVISION_LABEL) != revision.as_ref() {
            let preconditions = Some(Preconditions { uid: pod.uid(), resource_version: None });
            match answer(api.delete(&stuck.name, &DeleteParams { preconditions, ..DeleteParams::default() })).await {
                Err(error) if !matches!(error.api_code(), Some(404 | 409)) => return Err(error),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Waits until the controller has seen the restored template, or it would make the same pod again.
async fn wanted_revision(holdfast: &Holdfast, set: &ObjectRef) -> kube::Result<Option<String>> {
    let api = Api::<StatefulSet>::namespaced(holdfast.client.clone(), &set.namespace);
    loop {
        let StatefulSet { metadata, status, .. } = api.get(&set.name).await?;
        match status.filter(|status| status.observed_generation >= metadata.generation) {
            Some(status) => return Ok(status.update_revision),
            None => tokio::time::sleep(CONTROLLER_CHECK).await,
        }
    }
}
