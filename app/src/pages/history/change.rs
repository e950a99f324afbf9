//! One cycle, field by field.

use axum::{
    extract::{Path, rejection::PathRejection},
    response::Response,
};
use holdfast_model::{
    ai::Subject,
    history::{Cycle, Freeze, HistoryView, ObjectChange, named},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use super::{
    incident,
    parts::{ObjectName, change_path, compare_path, field_list, history_link, marks, rollback_button},
};
use crate::{
    components::*,
    pages::{ai::summary, plans::parts::plan_path},
    shell::{Screen, Section},
    text::capitalized,
    web::Visit,
};

pub async fn page(visit: Visit, path: Result<Path<(String, i64)>, PathRejection>) -> Response {
    let Ok(Path((id, generation))) = path else { return crate::pages::not_found(visit).await };
    let Visit { holdfast, caller, .. } = &visit;
    let found = tokio::try_join!(holdfast.history(caller, &id), holdfast.change(caller, &id, generation));
    let written = summary::read(&visit, &id, Subject::Generation(generation)).await;
    visit.show(Some(Section::Applications), &[Topic::History, Topic::Summaries], || {
        let (history, cycle) = found?;
        let changes = cycle.changes.iter().cloned().map(object_change).collect_view();
        let changes = (!cycle.changes.is_empty()).then(|| {
            view! {
                <Card id="changes" title="What changed">
                    <ul class="objects">{changes}</ul>
                </Card>
            }
        });
        let body = view! {
            {header(&visit, &history, &cycle)}
            {facts(&cycle)}
            {cycle.incident.clone().map(|incident| incident::card(&visit, &history, incident))}
            {written.map(summary::card)}
            {changes}
        };
        Ok(Screen::new(format!("Generation {generation} of {}", history.name), body))
    })
}

fn header(visit: &Visit, history: &HistoryView, cycle: &Cycle) -> AnyView {
    let (id, generation) = (&*history.id, cycle.generation);
    let retained = || history.snapshots.iter().map(|snapshot| snapshot.generation);
    let before = retained().rfind(|own| *own < generation).filter(|_| !cycle.changes.is_empty());
    let compare = before.filter(|_| retained().any(|own| own == generation)).map(|before| {
        view! { <Button label="Side by side" press=Press::Visit(compare_path(id, before, generation)) /> }
    });
    let undo = before.map(|before| rollback_button(visit, id, before, "Roll back to before", Emphasis::Plain));
    let summary = (view! { <Badge look=cycle.class.look() /> }, marks(cycle)).into_any();
    view! {
        <PageHeader title=format!("Generation {generation}") parent=history_link(id) summary>
            {compare}
            {undo}
        </PageHeader>
    }
    .into_any()
}

fn facts(cycle: &Cycle) -> AnyView {
    let plan = |Freeze { id, name }| {
        (
            view! {
                <a class="link" href=plan_path(&id)>
                    {name}
                </a>
            },
            " ",
        )
    };
    let freezes =
        (!cycle.freezes.is_empty()).then(|| cycle.freezes.iter().cloned().map(plan).collect_view().into_any());
    let reverts = cycle.reverts.map(|generation| {
        let href = change_path(&cycle.application_id, generation);
        view! {
            <a class="link" href=href>
                {format!("The rollback of generation {generation}")}
            </a>
        }
        .into_any()
    });
    let author = (!cycle.changes.is_empty()).then(|| named(&cycle.changed_by).unwrap_or_else(|| "Unknown".to_owned()));
    let facts = [
        ("Summary", Some(cycle.summary.clone().into_any())),
        ("When", Some(view! { <Moment at=cycle.detected_at /> }.into_any())),
        ("By", author.map(IntoAny::into_any)),
        ("Severity", Some(capitalized(cycle.severity).into_any())),
        ("During", freezes),
        ("Reverts", reverts),
        ("Note", cycle.note.clone().map(IntoAny::into_any)),
    ];
    let facts = facts.into_iter().filter_map(|(term, value)| value.map(|value| view! { <Fact term>{value}</Fact> }));
    view! {
        <dl id="facts" class="card facts">
            {facts.collect_view()}
        </dl>
    }
    .into_any()
}

fn object_change(ObjectChange { object, action, authors, fields }: ObjectChange) -> AnyView {
    let by = named(&authors).map(|names| format!(" by {names}"));
    view! {
        <li>
            <header>
                <ObjectName object />
                <span class="text-muted">{capitalized(action)}{by}</span>
            </header>
            {field_list(fields)}
        </li>
    }
    .into_any()
}
