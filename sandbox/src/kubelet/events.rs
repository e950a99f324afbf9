//! The warnings that a kubelet records about a failing container.

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference, Pod},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ObjectMeta, PostParams},
};

use super::{
    fate::Fate,
    status::{Outcome, describe},
};

pub async fn warn(client: &Client, pod: &Pod, outcomes: &[Outcome<'_>]) -> kube::Result<()> {
    let events = Api::<Event>::namespaced(client.clone(), &pod.namespace().unwrap_or_default());
    for event in outcomes.iter().filter_map(|outcome| warning(pod, outcome)) {
        events.create(&PostParams::default(), &event).await?;
    }
    Ok(())
}

fn warning(pod: &Pod, Outcome { name, image, init, fate }: &Outcome) -> Option<Event> {
    let (reason, message) = match fate {
        Fate::ImageMissing => ("Failed", format!("Failed to pull image {image:?}: {image}: not found")),
        Fate::SourceMissing(source) => ("Failed", format!("Error: {source} not found")),
        Fate::CrashLooping(_) => {
            ("BackOff", format!("Back-off restarting failed container {name} in pod {}", describe(pod)))
        }
        Fate::Unready => ("Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503".to_owned()),
        Fate::Ready | Fate::Completed | Fate::Blocked | Fate::Crashed(_) => return None,
    };
    let list = if *init { "initContainers" } else { "containers" };
    let now = Some(Time(Timestamp::now()));
    Some(Event {
        metadata: ObjectMeta { generate_name: Some(format!("{}-", pod.name_any())), ..ObjectMeta::default() },
        involved_object: ObjectReference { field_path: Some(format!("spec.{list}{{{name}}}")), ..pod.object_ref(&()) },
        type_: Some("Warning".to_owned()),
        reason: Some(reason.to_owned()),
        message: Some(message),
        source: Some(EventSource { component: Some("kubelet".to_owned()), host: pod.spec.as_ref()?.node_name.clone() }),
        count: Some(1),
        first_timestamp: now.clone(),
        last_timestamp: now,
        ..Event::default()
    })
}
