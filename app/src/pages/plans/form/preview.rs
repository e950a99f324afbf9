//! What the plan would do, if it were saved as it stands.

use holdfast_model::{
    history::to_yaml,
    plans::{Window, listed},
    views::{PlanPreview, RefusedWriter},
};
use jiff::tz::TimeZone;
use leptos::prelude::*;

use super::PlanForm;
use crate::{
    components::*,
    pages::plans::{covered::Covered, parts::ClockNotes},
    web::{Result, Visit},
};

pub async fn of(visit: &Visit, form: &PlanForm) -> Result<PlanPreview> {
    let mut terms = form.terms()?;
    // People often name a plan last.
    if terms.name.is_empty() {
        "Unnamed plan".clone_into(&mut terms.name);
    }
    Ok(visit.holdfast.preview_plan(&visit.caller, form.editing(), terms).await?)
}

pub fn card(preview: Result<PlanPreview>, form: &PlanForm) -> AnyView {
    let content = match preview {
        Ok(preview) => effects(preview, form.time_zone().unwrap_or(TimeZone::UTC)),
        Err(refusal) => {
            view! { <Empty glyph=Glyph::Eye title="Nothing to preview yet" detail=refusal.message /> }.into_any()
        }
    };
    view! {
        <Card id="preview" title="Preview">
            {content}
        </Card>
    }
    .into_any()
}

fn effects(
    PlanPreview { covered, refused_automation, policies, windows, clock_notes }: PlanPreview,
    zone: TimeZone,
) -> AnyView {
    let yaml = to_yaml(&policies);
    let window = |Window { start, end }| {
        view! {
            <p>
                <Moment at=start zone=zone.clone() />
                " to "
                <Moment at=end zone=zone.clone() />
            </p>
        }
    };
    let windows = match windows.is_empty() {
        true => "From now until it is canceled.".into_any(),
        false => windows.into_iter().map(window).collect_view().into_any(),
    };
    let automation = match refused_automation.is_empty() {
        true => view! { <p class="text-muted">"No service account has been seen making such changes here lately."</p> }
            .into_any(),
        false => {
            view! { <ul class="grid gap-2">{refused_automation.into_iter().map(writer).collect_view()}</ul> }.into_any()
        }
    };
    view! {
        <div class="preview">
            <div>
                <h3>"Covers"</h3>
                <Covered objects=covered />
            </div>
            <div>
                <h3>"In force"</h3>
                {windows}
            </div>
            <ClockNotes notes=clock_notes />
            <div id="automation">
                <h3>"Automation that it would refuse"</h3>
                {automation}
            </div>
            <button type="button" class="button" command="show-modal" commandfor="policies">
                <Icon glyph=Glyph::File />
                "Show the policies as YAML"
            </button>
            <dialog id="policies" class="sheet" closedby="any" aria-label="Policies">
                <header>
                    <h2>"The policies that it would deploy"</h2>
                    <button type="button" class="button" command="close" commandfor="policies">
                        "Close"
                    </button>
                </header>
                <pre tabindex="0">{yaml}</pre>
            </dialog>
        </div>
    }
    .into_any()
}

fn writer(RefusedWriter { username, templates, last_write }: RefusedWriter) -> impl IntoView {
    let rules = listed(templates.iter().map(|template| template.title()));
    view! {
        <li>
            <code>{username}</code>
            <p class="hint">{rules}" · last wrote "<Ago at=last_write /></p>
        </li>
    }
}
