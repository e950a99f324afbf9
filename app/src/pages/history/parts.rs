use std::sync::Arc;

use holdfast_model::{
    access::Action,
    discovery::ObjectRef,
    history::{Cycle, FieldChange, named},
    resources::{ChangeClass, Severity},
};
use leptos::prelude::*;

use crate::{
    components::*,
    pages::applications::parts::{application_path, kind_glyph},
    web::{Location, Visit},
};

pub fn history_path(id: &str) -> String {
    application_path(id) + "/history"
}

pub fn change_path(id: &str, generation: i64) -> String {
    format!("{}/changes/{generation}", application_path(id))
}

pub fn compare_path(id: &str, from: i64, to: i64) -> String {
    Location::at(application_path(id) + "/compare").with("from", from).with("to", to).href()
}

/// Leads to the preview.
pub fn rollback_button(visit: &Visit, id: &str, generation: i64, label: &'static str, emphasis: Emphasis) -> AnyView {
    let press = Press::Visit(Location::at(application_path(id) + "/rollback").with("to", generation).href());
    view! { <Button label press emphasis refusal=visit.obstacle_on(Action::RollBack, id) /> }.into_any()
}

pub fn application_tabs(id: &str) -> AnyView {
    let tabs = vec![("Resources", application_path(id)), ("History", history_path(id))];
    view! { <Tabs label="Views of the application" tabs /> }.into_any()
}

/// The header's link back to the application's history.
pub fn history_link(id: &str) -> Parent {
    (format!("History of {id}"), history_path(id)).into()
}

impl State for ChangeClass {
    fn look(&self) -> Look {
        match self {
            Self::Deployment => Look::new(Tone::Accent, Glyph::Cube, "Deployment"),
            Self::Config => Look::new(Tone::Neutral, Glyph::File, "Config"),
            Self::Scaling => Look::new(Tone::Neutral, Glyph::ArrowUp, "Scaling"),
            Self::Autoscaling => Look::new(Tone::Neutral, Glyph::Pulse, "Autoscaling"),
            Self::Resources => Look::new(Tone::Neutral, Glyph::Sliders, "Resources"),
            Self::Topology => Look::new(Tone::Neutral, Glyph::Route, "Topology"),
            Self::Incident => Look::new(Tone::Bad, Glyph::Alert, "Incident"),
            Self::Recovery => Look::new(Tone::Good, Glyph::Check, "Recovery"),
            Self::Rollback => Look::new(Tone::Warn, Glyph::Undo, "Rollback"),
        }
    }
}

/// What sets a cycle apart from the usual.
pub fn marks(cycle: &Cycle) -> AnyView {
    let marks = [
        (cycle.open, Look::new(Tone::Accent, Glyph::Turning, "In progress")),
        (!cycle.freezes.is_empty(), Look::new(Tone::Ice, Glyph::Snowflake, "During a freeze")),
        (cycle.reverts.is_some(), Look::new(Tone::Bad, Glyph::Undo, "Reverts a rollback")),
        (cycle.severity == Severity::Critical, Look::new(Tone::Bad, Glyph::Bolt, "Critical")),
    ];
    let shown = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, look)| view! { <Badge look /> });
    view! { <span class="badges">{shown.collect_view()}</span> }.into_any()
}

/// With `name_applications`, each entry says whose it is.
pub fn cycle_list(cycles: Vec<Arc<Cycle>>, name_applications: bool) -> AnyView {
    let item = |cycle: Arc<Cycle>| {
        let Cycle { application_id: id, generation, .. } = &*cycle;
        let Look { tone, glyph, label } = cycle.class.look();
        let application = name_applications.then(|| {
            view! {
                <a class="link" href=history_path(id)>
                    {id.clone()}
                </a>
                " · "
            }
        });
        let author = named(&cycle.changed_by).map(|names| format!(" · {names}"));
        view! {
            <li id=format!("cycle-{id}-{generation}")>
                <span class=format!("marker {}", tone.class())>
                    <Icon glyph />
                </span>
                <div>
                    <a class="name" href=change_path(id, *generation)>
                        {cycle.summary.clone()}
                    </a>
                    " "
                    {marks(&cycle)}
                    <p class="hint">{application}{format!("{label} · generation\u{a0}{generation}")}{author}</p>
                </div>
                <span class="figure">
                    <Ago at=cycle.detected_at />
                </span>
            </li>
        }
    };
    view! { <ol class="cycles">{cycles.into_iter().map(item).collect_view()}</ol> }.into_any()
}

pub fn field_list(fields: Vec<FieldChange>) -> AnyView {
    let item = |FieldChange { path, before, after }| {
        view! {
            <li>
                <code>{path}</code>
                {before.map(|text| view! { <del>{text}</del> })}
                {after.map(|text| view! { <ins>{text}</ins> })}
            </li>
        }
    };
    (!fields.is_empty())
        .then(|| view! { <ul class="fields">{fields.into_iter().map(item).collect_view()}</ul> })
        .into_any()
}

#[component]
pub fn ObjectName(object: ObjectRef) -> impl IntoView {
    view! {
        <span class="with-icon">
            <Icon glyph=kind_glyph(object.kind) />
            <span>
                <span class="font-medium">{format!("{} {}", object.kind, object.name)}</span>
                " "
                <span class="inline-block text-muted">{object.namespace}</span>
            </span>
        </span>
    }
}
