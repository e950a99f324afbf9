//! The plan form. The server renders it again as it is filled in, which is all the logic that it needs: searches,
//! presets, added windows and the preview.

mod pickers;
mod preview;
mod sections;
mod state;
mod when;

use axum::{
    extract::{Path, RawForm},
    http::StatusCode,
    response::Response,
};
use holdfast_model::{access::Action, plans::Preset, views::PlanAction};
use leptos::{prelude::*, server_fn::ServerFn};
use serde::Deserialize;
pub use state::PlanForm;

use super::{
    actions::{CreatePlan, EditPlan},
    parts::plan_path,
};
use crate::{
    components::*,
    protocol::Refusal,
    shell::{Screen, Section},
    web::{Result, Visit},
};

/// The form, and which of its buttons was pressed.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Submission {
    form: PlanForm,
    preset: Option<Preset>,
    add_window: bool,
    remove_window: Option<usize>,
}

pub async fn new(visit: Visit) -> Response {
    let mut form = PlanForm::blank(visit.now, &visit.preferences.zone);
    if let Ok(detail) = visit.holdfast.application(&visit.caller, visit.location.get("application")) {
        form.name = format!("Freeze {}", detail.application.name);
        form.application_ids = vec![detail.application.id.to_string()];
    }
    show(&visit, Ok(form)).await
}

pub async fn edit(visit: Visit, Path(id): Path<String>) -> Response {
    let form = visit.holdfast.plan(&visit.caller, &id).map_err(Refusal::from).and_then(|detail| {
        match detail.refusals.get(&PlanAction::Edit) {
            Some(reason) => Err(Refusal::of(StatusCode::FORBIDDEN, reason)),
            None => Ok(PlanForm::of(detail.plan, visit.now, &visit.preferences.zone)),
        }
    });
    show(&visit, form).await
}

pub async fn redraw(visit: Visit, RawForm(body): RawForm) -> Response {
    show(&visit, read(&body)).await
}

fn read(body: &[u8]) -> Result<PlanForm> {
    // As server functions do: browsers percent-encode the brackets in names, which strict mode refuses.
    let submission = serde_qs::Config::new(5, false).deserialize_bytes(body);
    let Submission { mut form, preset, add_window, remove_window } =
        submission.map_err(|error| Refusal::of(StatusCode::BAD_REQUEST, error))?;
    if let Some(preset) = preset {
        form.templates = preset.templates().to_vec();
    }
    if add_window {
        form.windows.push(state::weekend());
    }
    if let Some(index) = remove_window.filter(|index| *index < form.windows.len()) {
        form.windows.remove(index);
    }
    Ok(form)
}

async fn show(visit: &Visit, form: Result<PlanForm>) -> Response {
    let preview = match &form {
        Ok(form) => preview::of(visit, form).await,
        Err(refusal) => Err(refusal.clone()),
    };
    visit.show(Some(Section::Plans), &[], || {
        visit.caller.reach(Action::WritePlans)?;
        let form = form?;
        let title = if form.editing().is_some() { "Edit plan" } else { "New plan" };
        let body = view! {
            <PageHeader title parent=("Plans", "/plans") />
            <form
                id="plan-form"
                class="with-aside"
                method="post"
                action=visit.location.path.clone()
                novalidate
                data-draft=""
            >
                // Enter presses a form's first button, and must not start a freeze.
                <button hidden>"Update the preview"</button>
                <Hidden name="form[id]" value=&form.id />
                <Hidden name="form[revision]" value=&form.revision />
                <div class="stack">
                    {sections::about(&form)} {sections::scope(visit, &form)} {sections::rules(&form)}
                    {when::card(&form)} {sections::people(visit, &form)} {sections::fine_print(&form)}
                </div>
                <div class="stack lg:sticky lg:top-4">{preview::card(preview, &form)}{buttons(&form)}</div>
            </form>
        };
        Ok(Screen::new(title, body))
    })
}

fn buttons(form: &PlanForm) -> AnyView {
    let (action, label) = match (form.editing(), form.require_approval) {
        (Some(_), _) => (EditPlan::PATH, "Save changes"),
        (None, true) => (CreatePlan::PATH, "Submit for approval"),
        (None, false) => (CreatePlan::PATH, "Save and activate"),
    };
    let alternative = match form.editing() {
        Some(id) => view! {
            <a class="button" href=plan_path(id)>
                "Discard"
            </a>
        }
        .into_any(),
        None => view! {
            <button class="button" formaction=action name="draft" value="true">
                "Save as draft"
            </button>
        }
        .into_any(),
    };
    view! {
        <div id="save" class="grid gap-2">
            <div class="grid grid-cols-2 gap-2">
                {alternative}<button class="button primary" formaction=action>
                    {label}
                </button>
            </div>
            <Problem />
        </div>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use holdfast_model::resources::{Day, Template};

    use super::*;

    #[test]
    fn a_browser_s_submission_is_read_and_its_button_applied() {
        let window = [("startDay", "Tuesday"), ("startTime", ""), ("endDay", "Friday"), ("endTime", "08:00")];
        let mut fields = window.map(|(name, value)| (format!("form[windows][0][{name}]"), value)).to_vec();
        let rest =
            [("form[name]", "a+b & [c]=100%"), ("form[templates][]", "block-create"), ("form[namespaces][]", "one")];
        let buttons = [("form[namespaces][]", "two"), ("preset", "no-deletes"), ("add_window", "true")];
        fields.extend(rest.into_iter().chain(buttons).map(|(name, value)| (name.to_owned(), value)));

        let form = read(serde_urlencoded::to_string(fields).unwrap().as_bytes()).unwrap();
        assert_eq!(form.name, "a+b & [c]=100%");
        assert_eq!(form.namespaces, ["one", "two"]);
        assert_eq!(form.templates, [Template::BlockDelete]);
        assert_eq!(form.windows.iter().map(|window| window.start_day).collect::<Vec<_>>(), [Day::Tuesday, Day::Friday]);
    }
}
