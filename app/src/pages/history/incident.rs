//! Why an application is in trouble, the change that came before, and the way back.

use holdfast_model::history::{Brief, Evidence, HistoryView, Incident, named};
use leptos::prelude::*;

use super::parts::{change_path, rollback_button};
use crate::{components::*, web::Visit};

/// Nothing while the application is well.
pub fn current(visit: &Visit, history: &HistoryView) -> Option<AnyView> {
    history.incident.clone().map(|incident| card(visit, history, incident))
}

pub fn card(visit: &Visit, history: &HistoryView, incident: Incident) -> AnyView {
    let way_back = history.way_back(&incident).map(|generation| {
        rollback_button(visit, &history.id, generation, "Roll back to last healthy", Emphasis::Primary)
    });
    let Incident { since, cause, evidence, suspect, .. } = incident;
    let suspect = suspect.map_or("No change came just before it.".into_any(), |brief| change(&history.id, brief));
    let piece = |Evidence { source, text }| {
        view! {
            <li>
                <code>{text}</code>
                <p class="hint">{source}</p>
            </li>
        }
    };
    view! {
        <section id="incident" class="card incident" aria-label="Incident">
            <header>
                <h2>
                    <Icon glyph=Glyph::Alert />
                    {cause.to_string()}
                    <span class="font-normal text-muted">
                        <Ago at=since />
                    </span>
                </h2>
                {way_back}
            </header>
            <dl class="facts">
                <Fact term="Last change">{suspect}</Fact>
                <Fact term="Evidence">
                    <ul class="grid gap-2">{evidence.into_iter().map(piece).collect_view()}</ul>
                </Fact>
            </dl>
        </section>
    }
    .into_any()
}

fn change(id: &str, Brief { generation, detected_at, summary, changed_by }: Brief) -> AnyView {
    let author = named(&changed_by).unwrap_or_else(|| "an unknown author".to_owned());
    view! {
        <a class="link" href=change_path(id, generation)>
            {summary}
        </a>
        <p class="text-muted">"By "<span class="font-medium text-ink">{author}</span>", "<Ago at=detected_at /></p>
    }
    .into_any()
}
