//! A plan's terms, in words.

use holdfast_model::{
    resources::{Mode, Policy, ScopeKind, Terms, WeeklyWindow},
    views::{Participant, PlanView},
};
use leptos::prelude::*;

use crate::{
    components::*,
    pages::{
        applications::parts::application_path,
        plans::notation::{exclusion_text, extra_kind_text},
    },
    text::capitalized,
    web::{Location, Visit},
};

/// Both versions, while an edit is not in force.
pub fn cards(visit: &Visit, plan: &PlanView) -> AnyView {
    let people = visit.holdfast.participants(&visit.caller).unwrap_or_default();
    let card = |id, title, terms| {
        let facts = facts(terms, &people);
        view! {
            <Card id title>
                <dl class="facts">{facts}</dl>
            </Card>
        }
    };
    match &plan.accepted {
        Some(accepted) => {
            (card("proposed", "Proposed terms", &plan.terms), card("terms", "Terms in force", accepted)).into_any()
        }
        None => card("terms", "Terms", &plan.terms).into_any(),
    }
}

fn facts(terms: &Terms, people: &[Participant]) -> Vec<AnyView> {
    let fact = |term, value: AnyView| Some(view! { <Fact term>{value}</Fact> }.into_any());
    let text = |term, text: String| fact(term, text.clone().into_any()).filter(|_| !text.is_empty());
    let list = |term, entries: Vec<String>| text(term, entries.join(", "));
    let person = |id: &String| people.iter().find(|person| person.id == *id).map_or(id, |person| &person.label).clone();
    let priority = if terms.priority == 0 { String::new() } else { format!(", priority {}", terms.priority) };
    let facts = [
        text("Description", terms.description.clone()),
        fact(
            if terms.mode == Mode::Audit { "Warns of" } else { "Refuses" },
            terms.policies.iter().map(rule).collect_view().into_any(),
        ),
        fact(if terms.scope.kind == ScopeKind::Namespaces { "Namespaces" } else { "Applications" }, scope(terms)),
        fact("When", schedule(terms)),
        list("Leaves alone", terms.exclusions.iter().map(exclusion_text).collect()),
        list("Also protects", terms.extra_kinds.iter().map(extra_kind_text).collect()),
        text("Severity", capitalized(terms.severity) + &priority),
        text("Approval", if terms.require_approval { "Required, for each edit too" } else { "" }.to_owned()),
        list("Participants", terms.participant_ids.iter().map(person).collect()),
        text("Contact", terms.contact.clone()),
    ];
    facts.into_iter().flatten().collect()
}

fn rule(Policy { template, params }: &Policy) -> AnyView {
    let values = [&params.image_patterns[..], &params.tags].concat().join(", ");
    view! {
        <p>
            {capitalized(template.forbids())} {params.block_autoscaler.then_some(", by the autoscaler too")}
            {(!values.is_empty())
                .then(|| {
                    view! {
                        ": "
                        <code>{values}</code>
                    }
                })}
        </p>
    }
    .into_any()
}

fn scope(terms: &Terms) -> AnyView {
    let applications = terms.scope.application_ids.iter().map(|id| (id, application_path(id)));
    let namespaces =
        terms.scope.namespaces.iter().map(|name| (name, Location::at("/applications").with("namespace", name).href()));
    let links = applications.chain(namespaces).map(|(name, href)| {
        view! {
            <a class="link" href=href>
                {name.clone()}
            </a>
        }
    });
    view! { <div class="flex flex-wrap gap-x-3 gap-y-1">{links.collect_view()}</div> }.into_any()
}

fn schedule(terms: &Terms) -> AnyView {
    match (terms.time_range, &terms.recurrence) {
        (Some(range), _) => view! {
            <Moment at=range.start_at />
            " to "
            <Moment at=range.end_at />
        }
        .into_any(),
        (None, Some(recurrence)) => {
            let line = |WeeklyWindow { start_day, start_time, end_day, end_time }: &WeeklyWindow| {
                let zone = &recurrence.time_zone;
                view! { <p>{format!("Every {start_day} {start_time} to {end_day} {end_time}, {zone}")}</p> }
            };
            recurrence.windows.iter().map(line).collect_view().into_any()
        }
        (None, None) => "Until canceled".into_any(),
    }
}
