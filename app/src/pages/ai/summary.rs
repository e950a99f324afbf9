//! The card that other pages show.

use holdfast_model::{
    access::Action,
    ai::{Subject, Summary, SummaryState},
};
use leptos::prelude::*;

use super::SETTINGS_PATH;
use crate::{
    components::*,
    web::{Location, Visit},
};

pub struct SummaryCard {
    subject: Subject,
    state: SummaryState,
    /// Where to see what the model is told, for those who may.
    preview: Option<String>,
}

/// Nothing while summaries are off, or when there is no such subject. The page goes on whatever goes wrong here.
pub async fn read(visit: &Visit, id: &str, subject: Subject) -> Option<SummaryCard> {
    let state = visit.holdfast.summary(&visit.caller, id, subject).await.ok();
    let generation = match subject {
        Subject::Generation(generation) => generation.to_string(),
        Subject::Application | Subject::Incident => String::new(),
    };
    let preview =
        Location::at(SETTINGS_PATH).with("application", id).with("generation", generation).href() + "#preview";
    let preview = visit.obstacle(Action::ViewSettings).is_none().then_some(preview);
    Some(SummaryCard { subject, state: state.filter(|state| *state != SummaryState::Off)?, preview })
}

pub fn card(SummaryCard { subject, state, preview }: SummaryCard) -> AnyView {
    let (id, title) = match subject {
        Subject::Incident => ("incident-summary", "AI summary of the incident"),
        Subject::Application | Subject::Generation(_) => ("summary", "AI summary"),
    };
    let content = match state {
        SummaryState::Ready(Summary { text, model, written_at }) => view! {
            <p class="max-w-3xl wrap-anywhere whitespace-pre-line">{text}</p>
            <p class="hint">
                {format!("Written by a language model, {model}, ")}<Ago at=written_at />
                ". It may be wrong, and Holdfast acts on none of it."
            </p>
        }
        .into_any(),
        SummaryState::Off | SummaryState::Pending => note("A language model is writing it…"),
        SummaryState::Delayed { reason, retry_at } => {
            note((format!("Not written yet: {reason}. The next attempt is "), view! { <Ago at=retry_at /> }, "."))
        }
        SummaryState::Unavailable { reason } => note(format!("Not written: {reason}.")),
    };
    let aside = preview.map(|href| see_all("What the model is told", href)).into_any();
    view! {
        <Card id title aside>
            <div class="grid gap-2 p-4">{content}</div>
        </Card>
    }
    .into_any()
}

fn note(content: impl IntoView + 'static) -> AnyView {
    view! { <p class="text-muted">{content}</p> }.into_any()
}
