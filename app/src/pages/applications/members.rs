//! An application's resources and pods, as tables.

use std::sync::Arc;

use holdfast_model::{
    discovery::{Graph, Node, Pod, PodState},
    paging::mentions,
};
use leptos::prelude::*;

use super::{
    graph::focus_link,
    parts::{application_path, kind_glyph},
};
use crate::{
    components::*,
    text::{capitalized, number},
    web::{Location, Paged, Visit},
};

const SHARERS_SHOWN: usize = 2;

impl State for PodState {
    fn look(&self) -> Look {
        match self {
            Self::Ready => Look::new(Tone::Good, Glyph::Check, "Ready"),
            Self::Waiting { .. } => Look::new(Tone::Accent, Glyph::Turning, "Waiting"),
            Self::Failing { .. } => Look::new(Tone::Bad, Glyph::Cross, "Failing"),
            Self::Finished => Look::new(Tone::Neutral, Glyph::Minus, "Finished"),
        }
    }
}

pub fn resources(visit: &Visit, graph: &Graph) -> AnyView {
    let search = visit.location.get("q").trim();
    let matches = |node: &&Node| mentions(&node.object.name, search) || mentions(&node.object.kind.to_string(), search);
    let Paged { items, position } = visit.page_of("page", graph.nodes.iter().filter(matches).collect());
    let rows = items.into_iter().map(|node| resource_row(node, &visit.location)).collect_view();
    let columns = vec![Column::new("Name"), Column::wide("Kind"), Column::new("Details")];
    let content = match position.total {
        0 => no_match(),
        _ => view! {
            <Table label="Resources" columns>
                {rows}
            </Table>
        }
        .into_any(),
    };
    let aside = view! {
        <Filters keep=&["focus"]>
            <SearchBox label="Search resources" />
        </Filters>
    }
    .into_any();
    view! {
        <Card id="resources" title="Resources" aside>
            {content}
            <Pager position anchor="resources" />
        </Card>
    }
    .into_any()
}

fn resource_row(Node { object, shared_with, health, images, .. }: &Node, location: &Location) -> AnyView {
    view! {
        <tr id=object.key()>
            <td>
                <a class="name with-icon" href=focus_link(location, object)>
                    <Icon glyph=kind_glyph(object.kind) />
                    {object.name.clone()}
                </a>
                <p class="hint narrow">{object.kind.to_string()}</p>
            </td>
            <td class="wide figure">{object.kind.to_string()}</td>
            <td class="w-1/2">
                <div class="flex flex-wrap items-center gap-x-3 gap-y-1 text-muted">
                    {health.as_ref().map(|health| view! { <Badge look=health.status.look() /> })}
                    {images.iter().map(|image| view! { <code>{image.to_string()}</code> }).collect_view()}
                    {sharers(shared_with)}
                </div>
            </td>
        </tr>
    }
    .into_any()
}

fn sharers(ids: &[Arc<str>]) -> Option<AnyView> {
    let link = |(index, id): (usize, &Arc<str>)| {
        view! {
            {(index > 0).then_some(", ")}
            <a class="link" href=application_path(id)>
                {id.clone()}
            </a>
        }
    };
    let links = ids.iter().take(SHARERS_SHOWN).enumerate().map(link).collect_view();
    let rest = (ids.len() > SHARERS_SHOWN).then(|| format!(" and {} more", number(ids.len() - SHARERS_SHOWN)));
    (!ids.is_empty()).then(|| view! { <p>"Shared with "{links}{rest}</p> }.into_any())
}

pub fn pods(visit: &Visit, graph: &Graph) -> AnyView {
    let mut pods: Vec<&Pod> = graph.nodes.iter().flat_map(|node| &node.pods).map(Arc::as_ref).collect();
    let urgency = |pod: &Pod| match pod.state {
        PodState::Failing { .. } => 0,
        PodState::Waiting { .. } => 1,
        PodState::Ready => 2,
        PodState::Finished => 3,
    };
    pods.sort_by_key(|pod| (urgency(pod), &pod.name));
    let Paged { items, position } = visit.page_of("pods", pods);
    let rows = items.into_iter().map(pod_row).collect_view();
    let columns = vec![Column::new("Name"), Column::wide("Workload"), Column::new("State")];
    let content = match position.total {
        0 => view! { <Empty glyph=Glyph::Cube title="No pods" detail="It has none at the moment." /> }.into_any(),
        _ => view! {
            <Table label="Pods" columns>
                {rows}
            </Table>
        }
        .into_any(),
    };
    view! {
        <Card id="pods" title="Pods">
            {content}
            <Pager position anchor="pods" />
        </Card>
    }
    .into_any()
}

fn pod_row(pod: &Pod) -> AnyView {
    let reason = match &pod.state {
        PodState::Waiting { reason, .. } | PodState::Failing { reason } => Some(capitalized(reason)),
        PodState::Ready | PodState::Finished => None,
    };
    view! {
        <tr id=format!("Pod/{}/{}", pod.namespace, pod.name)>
            <td>
                <code>{pod.name.clone()}</code>
            </td>
            <td class="wide text-muted">
                {pod.workload.as_ref().map(|workload| format!("{} {}", workload.kind, workload.name))}
            </td>
            <td>
                <Badge look=pod.state.look() />
                {reason
                    .map(|reason| {
                        view! {
                            " "
                            <span class="ml-1 text-muted">{reason}</span>
                        }
                    })}
            </td>
        </tr>
    }
    .into_any()
}
