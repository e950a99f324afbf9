//! The wizard, for a new instance and for an edit. Each step has an address, and the server keeps what is typed, so
//! Back and reload lose nothing.

mod actions;
mod fields;
mod frame;
mod preflight;
mod review;

use axum::{
    extract::{Path, RawForm},
    http::StatusCode,
    response::Response,
};
use holdfast_model::trilio::{Draft, Typed, WizardStep};
use holdfast_server::Topic;
use serde::Deserialize;

use super::parts::{download, instance_path};
use crate::{
    protocol::Refusal,
    shell::{Screen, Section},
    web::{Result, Visit},
};

/// The path's parameters.
#[derive(Deserialize)]
pub struct Place {
    namespace: Option<String>,
    name: Option<String>,
    step: Option<String>,
}

impl Place {
    /// The key of the instance that is being edited.
    fn editing(&self) -> Option<String> {
        Some(format!("{}/{}", self.namespace.as_ref()?, self.name.as_ref()?))
    }
}

/// Which wizard, at which step.
#[derive(Clone, Copy)]
struct Stand<'a> {
    editing: Option<&'a str>,
    step: WizardStep,
}

fn wizard_path(editing: Option<&str>) -> String {
    editing.map_or("/trilio/new".to_owned(), |key| format!("{}/edit", instance_path(key)))
}

pub fn step_path(editing: Option<&str>, step: WizardStep) -> String {
    format!("{}/{step}", wizard_path(editing))
}

fn step_title(step: WizardStep) -> &'static str {
    match step {
        WizardStep::Preflight => "Preflight",
        WizardStep::Scope => "Scope and version",
        WizardStep::Resources => "Resources",
        WizardStep::Scheduling => "Scheduling",
        WizardStep::Ingress => "Ingress",
        WizardStep::Components => "Components",
        WizardStep::Values => "Helm values",
        WizardStep::Review => "Review",
    }
}

/// The first step, at `/trilio`, which turns into the list when an instance appears.
pub async fn start(visit: &Visit) -> Response {
    let stand = Stand { editing: None, step: WizardStep::Preflight };
    let screen = screen(visit, stand, visit.holdfast.trilio_draft(&visit.caller, None).map_err(Into::into)).await;
    visit.show(Some(Section::Trilio), &[Topic::Trilio], screen)
}

pub async fn page(visit: Visit, Path(place): Path<Place>) -> Response {
    let draft = visit.holdfast.trilio_draft(&visit.caller, place.editing().as_deref());
    show(&visit, &place, draft.map_err(Into::into)).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Keystrokes {
    fields: Typed,
    turn: u32,
}

/// The browser sends the form here as it is filled in.
pub async fn redraw(visit: Visit, Path(place): Path<Place>, RawForm(body): RawForm) -> Response {
    let Keystrokes { fields, turn } = serde_qs::Config::new(5, false).deserialize_bytes(&body).unwrap_or_default();
    let (Visit { holdfast, caller, .. }, editing) = (&visit, place.editing());
    // Text that is too long to keep stays in its control, and is refused at the next step.
    let draft = holdfast
        .type_into_trilio_draft(caller, editing.as_deref(), &fields, Some(turn))
        .or_else(|_| holdfast.trilio_draft(caller, editing.as_deref()));
    show(&visit, &place, draft.map_err(Into::into)).await
}

pub async fn export(visit: Visit, Path(place): Path<Place>) -> Response {
    let draft = visit.holdfast.trilio_draft(&visit.caller, place.editing().as_deref()).map_err(Refusal::from);
    download(&visit, draft.and_then(|draft| Ok(draft.instance()?)))
}

async fn show(visit: &Visit, place: &Place, draft: Result<Draft>) -> Response {
    let (step, editing) = (place.step.as_deref().and_then(|step| step.parse().ok()), place.editing());
    let draft = draft.and_then(|draft| {
        step.map(|_| draft).ok_or_else(|| Refusal::of(StatusCode::NOT_FOUND, "there is no such step"))
    });
    let stand = Stand { editing: editing.as_deref(), step: step.unwrap_or(WizardStep::Scope) };
    visit.show(Some(Section::Trilio), &[], screen(visit, stand, draft).await)
}

/// Does what takes time, and returns the rest.
async fn screen<'a>(visit: &'a Visit, stand: Stand<'a>, draft: Result<Draft>) -> impl FnOnce() -> Result<Screen> + 'a {
    let (checks, preview) = match (&draft, stand.step) {
        (Ok(_), WizardStep::Preflight) => (Some(visit.holdfast.trilio_preflight(&visit.caller).await), None),
        (Ok(draft), WizardStep::Review) => (None, Some(review::of(visit, stand.editing, draft).await)),
        _ => (None, None),
    };
    move || {
        let draft = draft?;
        let may_save = preview.as_ref().is_some_and(Result::is_ok);
        let content = match (checks, preview) {
            (Some(checks), _) => preflight::card(checks?),
            (_, Some(preview)) => review::cards(stand, preview),
            _ => fields::card(stand, &draft, visit.holdfast.trilio_setup(&visit.caller)?.settings.namespaces),
        };
        let title =
            stand.editing.map_or("Install Trilio".to_owned(), |_| format!("Edit {}", draft.text("metadata.name")));
        let body = (frame::header(visit, stand, title.clone()), frame::form(stand, &draft, content, may_save));
        Ok(Screen::new(format!("{} · {title}", step_title(stand.step)), body))
    }
}
