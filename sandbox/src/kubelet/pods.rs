use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Container, Pod, Secret};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, Preconditions},
    runtime::{
        Controller,
        controller::{self, Action},
        watcher,
    },
};
use serde_json::json;

use super::{
    events,
    fate::{Duty, Fate, Source},
    status::{self, Outcome},
};

const RETRY: Duration = Duration::from_millis(500);

pub struct Clients {
    /// Does every write, so that admission sees a real node's identity.
    pub node: Client,
    /// Reads sources, which a node is forbidden until the authorizer has seen its pod.
    pub admin: Client,
}

pub async fn run(node: &'static str, clients: Clients) {
    let bound_here = watcher::Config::default().fields(&format!("spec.nodeName={node}"));
    Controller::new(Api::<Pod>::all(clients.node.clone()), bound_here)
        .with_config(controller::Config::default().concurrency(8))
        .run(reconcile, |_, _, _| Action::requeue(RETRY), Arc::new(clients))
        .for_each(|_| async {})
        .await;
}

async fn reconcile(pod: Arc<Pod>, clients: Arc<Clients>) -> kube::Result<Action> {
    let pods = Api::<Pod>::namespaced(clients.node.clone(), &pod.namespace().unwrap_or_default());
    if pod.metadata.deletion_timestamp.is_some() {
        finish_deleting(&pods, &pod).await?;
        return Ok(Action::await_change());
    }
    if status::is_final(&pod) {
        return Ok(Action::await_change());
    }

    let outcomes = outcomes(&pod, &clients.admin).await?;
    if !status::is_reported(&pod, &outcomes) {
        events::warn(&clients.node, &pod, &outcomes).await?;
        let patch = json!({ "metadata": { "uid": pod.uid() }, "status": status::of_pod(&pod, &outcomes) });
        pods.patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Strategic(patch)).await?;
    }
    let awaits_source = outcomes.iter().any(|outcome| matches!(outcome.fate, Fate::SourceMissing(_)));
    Ok(if awaits_source { Action::requeue(RETRY) } else { Action::await_change() })
}

async fn finish_deleting(pods: &Api<Pod>, pod: &Pod) -> kube::Result<()> {
    // With no grace period left, only finalizers hold the pod.
    if pod.metadata.deletion_grace_period_seconds != Some(0) {
        let this_pod = Preconditions { uid: pod.uid(), resource_version: None };
        pods.delete_opt(&pod.name_any(), &DeleteParams::default().grace_period(0).preconditions(this_pod)).await?;
    }
    Ok(())
}

async fn outcomes<'a>(pod: &'a Pod, admin: &Client) -> kube::Result<Vec<Outcome<'a>>> {
    let Some(spec) = &pod.spec else { return Ok(Vec::new()) };
    let in_job = pod.owner_references().iter().any(|owner| owner.kind == "Job");
    let restarts = spec.restart_policy.as_deref() != Some("Never");
    let init_containers = spec.init_containers.iter().flatten().map(|container| (container, true));

    let mut outcomes: Vec<Outcome> = Vec::new();
    for (container, init) in init_containers.chain(spec.containers.iter().map(|container| (container, false))) {
        let image = container.image.as_deref().unwrap_or_default();
        let fate = if outcomes.iter().any(|earlier| earlier.init && !earlier.fate.is_good()) {
            Fate::Blocked
        } else {
            let sidecar = container.restart_policy.as_deref() == Some("Always");
            let duty = Duty { finishes: in_job || (init && !sidecar), restarts };
            Fate::of(image, duty, missing_source(pod, container, admin).await?)
        };
        outcomes.push(Outcome { name: &container.name, image, init, fate });
    }
    Ok(outcomes)
}

async fn missing_source(pod: &Pod, container: &Container, admin: &Client) -> kube::Result<Option<Source>> {
    // The environment is read once, so a running container survives the loss of its source.
    if status::has_started(pod, container) {
        return Ok(None);
    }
    let namespace = pod.namespace().unwrap_or_default();
    let config_maps = Api::<ConfigMap>::namespaced(admin.clone(), &namespace);
    let secrets = Api::<Secret>::namespaced(admin.clone(), &namespace);
    for source in Source::required_by(container) {
        let exists = match &source {
            Source::ConfigMap(name) => config_maps.get_metadata_opt(name).await?.is_some(),
            Source::Secret(name) => secrets.get_metadata_opt(name).await?.is_some(),
        };
        if !exists {
            return Ok(Some(source));
        }
    }
    Ok(None)
}
