//! Choosing a few from what may be thousands: what is chosen, and a screenful of what the search finds.

use holdfast_model::{
    discovery::ApplicationQuery,
    names::is_dns_label,
    paging::{PageRequest, mentions},
    resources::ScopeKind,
};
use leptos::prelude::*;

use super::PlanForm;
use crate::{
    components::*,
    text::{number, typed_list},
    web::Visit,
};

const OFFERED: usize = 30;
const NAMESPACES_SEARCHED: usize = 10_000;

struct Offer {
    value: String,
    label: String,
    detail: String,
}

impl Offer {
    fn plain(value: &str) -> Self {
        Self { value: value.to_owned(), label: value.to_owned(), detail: String::new() }
    }
}

pub fn scope(visit: &Visit, form: &PlanForm) -> AnyView {
    let (applications, namespaces) =
        (("form[application_ids][]", &form.application_ids), ("form[namespaces][]", &form.namespaces));
    let (label, path, shown, kept, (offers, total)) = match form.scope_kind {
        ScopeKind::Applications => (
            "Search applications",
            "scope.applicationIds",
            applications,
            namespaces,
            find_applications(visit, &form.scope_search),
        ),
        ScopeKind::Namespaces => (
            "Search or type namespaces",
            "scope.namespaces",
            namespaces,
            applications,
            find_namespaces(visit, &form.scope_search),
        ),
    };
    let (list, value) = (list(shown.0, shown.1, offers, total), form.scope_search.clone());
    view! {
        <div id=path>
            <FieldGroup label="Scope" path>
                <SearchBox label name="form[scope_search]" value />
                {list}
            </FieldGroup>
            {kept.1.iter().map(|value| view! { <Hidden name=kept.0 value /> }).collect_view()}
        </div>
    }
    .into_any()
}

pub fn participants(visit: &Visit, form: &PlanForm) -> AnyView {
    let mut people = visit.holdfast.participants(&visit.caller).unwrap_or_default();
    people.retain(|person| {
        form.participant_ids.contains(&person.id) || mentions(&person.label, form.participant_search.trim())
    });
    let total = people.len();
    let offers = people.into_iter().take(OFFERED).map(|person| Offer {
        value: person.id,
        label: person.label,
        detail: String::new(),
    });
    let (list, value) = (
        list("form[participant_ids][]", &form.participant_ids, offers.collect(), total),
        form.participant_search.clone(),
    );
    view! {
        <FieldGroup label="Participants" path="participantsIDs">
            <span class="label" aria-hidden="true">
                "Participants"
            </span>
            <SearchBox label="Search users and groups" name="form[participant_search]" value />
            {list}
        </FieldGroup>
    }
    .into_any()
}

fn find_applications(visit: &Visit, search: &str) -> (Vec<Offer>, usize) {
    let query = ApplicationQuery { q: search.to_owned(), ..ApplicationQuery::default() };
    let Ok(found) = visit.holdfast.applications(&visit.caller, &query, &PageRequest::first(OFFERED)) else {
        return (Vec::new(), 0);
    };
    let offers = found.items.iter().map(|row| &row.application).map(|application| Offer {
        value: application.id.to_string(),
        label: application.name.to_string(),
        detail: application.namespaces.join(", "),
    });
    (offers.collect(), found.total)
}

/// A namespace can be frozen before it holds an application, so whatever is typed is on offer too.
fn find_namespaces(visit: &Visit, search: &str) -> (Vec<Offer>, usize) {
    let typed = typed_list(search);
    let mut known = visit.holdfast.namespaces(&visit.caller, NAMESPACES_SEARCHED).unwrap_or_default();
    known.retain(|name| typed.is_empty() || typed.iter().any(|word| mentions(name, word)));
    let unknown = typed.iter().filter(|word| is_dns_label(word) && !known.iter().any(|name| **name == **word));
    let unknown = unknown.map(|name| Offer { detail: "holds no application".to_owned(), ..Offer::plain(name) });
    (known.iter().take(OFFERED).map(|name| Offer::plain(name)).chain(unknown).collect(), known.len())
}

/// Ticking an offer does not move it.
fn list(name: &'static str, chosen: &[String], offers: Vec<Offer>, total: usize) -> AnyView {
    let unoffered = total.saturating_sub(offers.len());
    let elsewhere = chosen.iter().filter(|value| !offers.iter().any(|offer| offer.value == **value));
    let mut listed: Vec<Offer> = elsewhere.map(|value| Offer::plain(value)).collect();
    listed.extend(offers);
    // Staging and production have applications of the same names.
    let in_full = |Offer { label, detail, .. }: &Offer| match detail.as_str() {
        "" => label.clone(),
        detail => format!("{label} ({detail})"),
    };
    let labels: Vec<String> = listed.iter().filter(|offer| chosen.contains(&offer.value)).map(in_full).collect();
    let choice =
        |Offer { value, label, detail }| view! { <Choice name checked=chosen.contains(&value) value label detail /> };
    let choices = listed.into_iter().map(choice).collect_view();
    let tally = match chosen.len() {
        0 => "None chosen.".to_owned(),
        1..=3 => format!("Chosen: {}.", labels.join(", ")),
        count => format!("{} chosen.", number(count)),
    };
    let more = (unoffered > 0).then(|| format!(" Search to find {} more.", number(unoffered)));
    view! {
        <div class="picker">
            {choices.is_empty().then(|| view! { <p class="p-2 text-muted">"Nothing to choose from."</p> })}{choices}
        </div>
        <p class="hint">{tally}{more}</p>
    }
    .into_any()
}
