use holdfast_model::discovery::ObjectRef;
use leptos::prelude::*;

use crate::{
    components::*,
    pages::applications::parts::kind_glyph,
    text::{counted, number},
};

const OBJECTS_LISTED: usize = 300;

/// The objects under a plan, by kind.
#[component]
pub fn Covered(mut objects: Vec<ObjectRef>) -> impl IntoView {
    objects.sort_unstable();
    let tally = objects.chunk_by(|one, next| one.kind == next.kind).map(|same| {
        let kind = same[0].kind;
        view! {
            <li class="badge tone-neutral">
                <Icon glyph=kind_glyph(kind) />
                {format!("{kind} {}", number(same.len()))}
            </li>
        }
    });
    let entry = |object: &ObjectRef| {
        view! {
            <li>
                <span class="text-muted">{object.kind.to_string()}</span>
                {format!(" {}/{}", object.namespace, object.name)}
            </li>
        }
    };
    let unlisted = objects.len().saturating_sub(OBJECTS_LISTED);
    if objects.is_empty() {
        return view! { <p class="text-muted">"Nothing yet. Objects are covered as they appear."</p> }.into_any();
    }
    view! {
        <ul class="badges">{tally.collect_view()}</ul>
        <details class="mt-3">
            <summary>"Show "{counted(objects.len(), "object")}</summary>
            <ul class="scroller mt-2 grid gap-1" tabindex="0" aria-label="Covered objects">
                {objects.iter().take(OBJECTS_LISTED).map(entry).collect_view()}
                {(unlisted > 0).then(|| view! { <li class="text-muted">"and "{number(unlisted)}" more"</li> })}
            </ul>
        </details>
    }
    .into_any()
}
