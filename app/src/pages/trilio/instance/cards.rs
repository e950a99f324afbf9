use holdfast_model::{history::to_yaml, resources::TrilioCondition, trilio::InstanceComponent};
use leptos::prelude::*;
use serde_json::Value;

use crate::{
    components::*,
    pages::{
        applications::parts::{kind_glyph, readiness},
        trilio::parts::Listing,
    },
    text::{capitalized, sentence},
};

pub fn components(components: Vec<InstanceComponent>) -> AnyView {
    let item = |InstanceComponent { object, health }| {
        let own_name = format!("{} {}: ", object.kind, object.name);
        let reason =
            health.as_ref().and_then(|health| Some(capitalized(health.reason.as_ref()?.trim_start_matches(&own_name))));
        let state = health.map(|health| {
            view! {
                <span class="flex items-center gap-3">
                    <span class="figure">{readiness(&health)}</span>
                    <Badge look=health.status.look() />
                </span>
            }
        });
        view! {
            <li id=format!("{}-{}", object.kind, object.name)>
                <div>
                    <p class="with-icon">
                        <Icon glyph=kind_glyph(object.kind) />
                        <span>
                            {object.name.to_string()}" "
                            <span class="hint whitespace-nowrap">{object.kind.to_string()}</span>
                        </span>
                    </p>
                    {reason.map(|reason| view! { <p class="hint line-clamp-2">{reason}</p> })}
                </div>
                {state}
            </li>
        }
    };
    let content = match components.is_empty() {
        true => view! { <Empty glyph=Glyph::Cube title="No components" detail="They appear as Helm creates them." /> }
            .into_any(),
        false => view! { <ul class="items">{components.into_iter().map(item).collect_view()}</ul> }.into_any(),
    };
    view! {
        <Card id="components" title="Components">
            {content}
        </Card>
    }
    .into_any()
}

pub fn conditions(conditions: Vec<TrilioCondition>) -> AnyView {
    let item = |TrilioCondition { stage, status, reason, message, last_transition_time }| {
        view! {
            <li>
                <div>
                    <span class="font-medium">{format!("{stage}: {status:?}")}</span>
                    " "
                    <span class="ml-1 text-muted">{reason.map(|reason| reason.to_string())}</span>
                    {message.map(|message| view! { <p class="hint">{sentence(&message)}</p> })}
                </div>
                <span class="figure">{last_transition_time.map(|at| view! { <Ago at /> })}</span>
            </li>
        }
    };
    let content = match conditions.is_empty() {
        true => view! { <Empty glyph=Glyph::Clock title="No conditions" detail="Nothing has reported on it yet." /> }
            .into_any(),
        false => view! { <ul class="items">{conditions.into_iter().map(item).collect_view()}</ul> }.into_any(),
    };
    view! {
        <Card id="conditions" title="Conditions">
            {content}
        </Card>
    }
    .into_any()
}

pub fn manifests(resource: &Value, rendered: Option<String>) -> AnyView {
    let folded = |id: &'static str, title: &'static str, text: String| {
        view! {
            <details id=id class="card">
                <summary class="px-4 py-3">{title}</summary>
                <Listing text />
            </details>
        }
    };
    let resource = folded("resource", "The resource, with credentials masked", to_yaml(std::slice::from_ref(resource)));
    (resource, rendered.map(|text| folded("rendered", "The release’s objects, with credentials masked", text)))
        .into_any()
}
