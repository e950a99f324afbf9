//! What the access pages share.

use axum::response::Response;
use holdfast_model::{
    access::{NameQuery, Named, RoleStanding, UserState},
    paging::{MAX_LIMIT, PageRequest},
    resources::{CategoryTarget, RoleState},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use crate::{
    components::*,
    shell::{Screen, Section},
    web::{Result, Visit},
};

pub fn user_path(id: &str) -> String {
    format!("/access/users/{id}")
}

pub fn group_path(id: &str) -> String {
    format!("/access/groups/{id}")
}

pub fn role_path(id: &str) -> String {
    format!("/access/roles/{id}")
}

pub fn show(visit: &Visit, page: impl FnOnce() -> Result<Screen>) -> Response {
    visit.show(Some(Section::Access), &[Topic::Access], page)
}

/// One of the four lists. The tabs stay when the caller may not see it, as they may see another.
pub fn show_list(visit: &Visit, title: &str, buttons: AnyView, list: impl FnOnce() -> Result<AnyView>) -> Response {
    show(visit, || {
        let tabs = [
            ("Users", "/access"),
            ("Groups", "/access/groups"),
            ("Roles", "/access/roles"),
            ("Categories", "/access/categories"),
        ];
        let tabs = tabs.map(|(label, path)| (label, path.to_owned())).to_vec();
        let screen = |content: AnyView| {
            let body = view! {
                <PageHeader title="Access" summary="Who may use Holdfast, and for what".into_any()>
                    {buttons}
                </PageHeader>
                <div>
                    <Tabs label="Access" tabs />
                </div>
                {content}
                <RevealDialog />
            };
            Screen::new(title, body)
        };
        Ok(match list() {
            Ok(content) => screen(content),
            Err(refusal) => screen(view! { <Failure refusal=refusal.clone() /> }.into_any()).refusing(refusal),
        })
    })
}

/// Links to some of them, and the number of the rest.
pub fn links(named: &[Named], path: fn(&str) -> String, at_most: usize) -> AnyView {
    let link = |(position, Named { id, name }): (usize, &Named)| {
        (
            (position > 0).then_some(", "),
            view! {
                <a class="link" href=path(id)>
                    {name.clone()}
                </a>
            },
        )
    };
    let rest = named.len().checked_sub(at_most).filter(|rest| *rest > 0).map(|rest| format!(" and {rest} more"));
    let none = named.is_empty().then(|| view! { <span class="text-muted">"None"</span> });
    (named.iter().take(at_most).enumerate().map(link).collect_view(), rest, none).into_any()
}

/// Checkboxes for those that are chosen, and for the others on offer.
pub fn picker(name: &'static str, chosen: &[Named], offered: Vec<(Named, String)>, is_locked: bool) -> AnyView {
    let unoffered = chosen.iter().filter(|own| offered.iter().all(|(other, _)| other.id != own.id));
    let all: Vec<_> = unoffered.map(|own| (own.clone(), String::new())).chain(offered.iter().cloned()).collect();
    let choice = |(Named { id, name: label }, detail): (Named, String)| {
        let checked = chosen.iter().any(|own| own.id == id);
        view! { <Choice name value=id checked label detail disabled=is_locked /> }
    };
    view! { <div class="picker stacked">{all.into_iter().map(choice).collect_view()}</div> }.into_any()
}

pub fn role_picker(visit: &Visit, name: &'static str, chosen: &[Named], is_locked: bool) -> AnyView {
    let roles = visit.holdfast.roles(&visit.caller, &NameQuery::default(), &PageRequest::first(MAX_LIMIT));
    let roles = roles.into_iter().flat_map(|page| page.items).filter(|role| role.terms.status == RoleState::Active);
    let offered = roles.map(|role| (Named::new(&role.id, &role.terms.name), role.terms.description)).collect();
    let picker = picker(name, chosen, offered, is_locked);
    view! {
        <FieldGroup label="Roles" path="assignedRoles">
            <p class="label">"Roles"</p>
            {picker}
        </FieldGroup>
    }
    .into_any()
}

pub fn category_options(visit: &Visit, target: CategoryTarget) -> Options {
    let categories = visit.holdfast.categories(&visit.caller).unwrap_or_default().into_iter();
    categories.filter(|it| it.terms.tags == target).map(|category| (category.id, category.terms.name)).collect()
}

pub fn category_field(visit: &Visit, target: CategoryTarget, current: Option<String>) -> AnyView {
    let value = current.unwrap_or_default();
    let options = with_current("None", category_options(visit, target), &value);
    view! {
        <Field label="Category" path="categoryID">
            <Select name="form[category]" options value />
        </Field>
    }
    .into_any()
}

pub fn name_filters(visit: &Visit, label: &'static str, target: CategoryTarget) -> AnyView {
    let options = category_options(visit, target);
    view! {
        <Filters>
            <SearchBox label />
            <FilterSelect name="category" label="Category" any="Any category" options />
        </Filters>
    }
    .into_any()
}

impl State for UserState {
    fn look(&self) -> Look {
        match self {
            Self::Active => Look::new(Tone::Good, Glyph::Check, "Active"),
            Self::Invited => Look::new(Tone::Accent, Glyph::Dashed, "Invited"),
            Self::Suspended => Look::new(Tone::Warn, Glyph::Ban, "Suspended"),
        }
    }
}

impl State for RoleStanding {
    fn look(&self) -> Look {
        match self {
            Self::InForce => Look::new(Tone::Good, Glyph::Check, "Active"),
            Self::NotYet => Look::new(Tone::Accent, Glyph::Clock, "Not yet"),
            Self::Expired => Look::new(Tone::Neutral, Glyph::Clock, "Expired"),
            Self::Deprecated => Look::new(Tone::Warn, Glyph::Minus, "Deprecated"),
            Self::Deleted => Look::new(Tone::Neutral, Glyph::Cross, "Deleted"),
        }
    }
}
