//! What pods and Events say about an application that is in trouble.

use std::collections::{BTreeSet, HashSet};

use holdfast_model::{
    discovery::PodState,
    history::{Evidence, distinct},
};
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::Event;
use kube::{Api, api::ListParams};

use super::recorder::is_trouble;
use crate::{Holdfast, cluster::answer, now};

/// Of pods, and again of Events.
const MOST_PIECES: usize = 5;
const MOST_CHARACTERS: usize = 400;
const EVENTS_READ: u32 = 500;
const EVENTS_MATTER_FOR: SignedDuration = SignedDuration::from_mins(15);

pub async fn gather(holdfast: &Holdfast, id: &str) -> Vec<Evidence> {
    let graph = holdfast.discovery.index.read().graph(id, now());
    let (mut evidence, mut involved, mut namespaces) = (Vec::new(), HashSet::new(), BTreeSet::new());
    for node in &graph.nodes {
        let Some(health) = node.health.as_ref().filter(|health| is_trouble(health.status)) else { continue };
        namespaces.insert(&*node.object.namespace);
        involved.insert(&*node.object.name);
        let known = evidence.len();
        for pod in node.pods.iter().filter(|pod| pod.state != PodState::Ready) {
            involved.insert(&*pod.name);
            if let PodState::Failing { reason } | PodState::Waiting { reason, .. } = &pod.state {
                evidence.push(Evidence { source: format!("Pod {}", pod.name), text: reason.clone() });
            }
        }
        if evidence.len() == known {
            let source = format!("{} {}", node.object.kind, node.object.name);
            let reason = health.reason.as_deref().unwrap_or_default();
            evidence.push(Evidence { text: reason.trim_start_matches(&format!("{source}: ")).to_owned(), source });
        }
    }
    evidence.dedup_by(|one, other| one.text == other.text);
    evidence.truncate(MOST_PIECES);

    let mut events = Vec::new();
    for namespace in namespaces {
        let api = Api::<Event>::namespaced(holdfast.client.clone(), namespace);
        match answer(api.list(&ListParams::default().fields("type=Warning").limit(EVENTS_READ))).await {
            Ok(list) => events.extend(list.items),
            Err(error) => tracing::warn!(namespace, %error, "an incident goes without Events"),
        }
    }
    let last_seen =
        |event: &Event| event.last_timestamp.as_ref().or(event.metadata.creation_timestamp.as_ref()).map(|at| at.0);
    events.retain(|event| {
        event.involved_object.name.as_deref().is_some_and(|name| involved.contains(name))
            && last_seen(event).is_some_and(|at| now() < at + EVENTS_MATTER_FOR)
    });
    events.sort_by_key(|event| std::cmp::Reverse(last_seen(event)));
    evidence.extend(distinct(events.into_iter().map(quote)).into_iter().take(MOST_PIECES));
    evidence
}

fn quote(Event { involved_object, reason, message, .. }: Event) -> Evidence {
    let [kind, name, reason, message] =
        [involved_object.kind, involved_object.name, reason, message].map(Option::unwrap_or_default);
    let text = format!("{reason}: {message}").chars().take(MOST_CHARACTERS).collect();
    Evidence { source: format!("Event on {kind} {name}"), text }
}
