//! Controls that offer the directory's roles, people and categories. Each offers only what the caller may see.

use holdfast_model::{
    access::{NameQuery, Named, RoleView, UserQuery},
    paging::{MAX_LIMIT, PageRequest},
    resources::{CategoryTarget, RoleState},
};
use leptos::prelude::*;

use crate::{components::*, web::Visit};

pub fn all_roles(visit: &Visit) -> impl Iterator<Item = RoleView> {
    let roles = visit.holdfast.roles(&visit.caller, &NameQuery::default(), &PageRequest::first(MAX_LIMIT));
    roles.into_iter().flat_map(|page| page.items)
}

pub fn grantable_roles(visit: &Visit) -> impl Iterator<Item = RoleView> {
    all_roles(visit).filter(|role| role.terms.status == RoleState::Active)
}

pub fn role_picker(visit: &Visit, name: &'static str, chosen: &[Named], is_locked: bool) -> AnyView {
    let offered = grantable_roles(visit).map(|role| (Named::new(&role.id, &role.terms.name), role.terms.description));
    picker(("Roles", "assignedRoles"), name, chosen, offered.collect(), is_locked)
}

pub fn member_picker(visit: &Visit, name: &'static str, chosen: &[Named], is_locked: bool) -> AnyView {
    let users = visit.holdfast.users(&visit.caller, &UserQuery::default(), &PageRequest::first(MAX_LIMIT));
    let users = users.into_iter().flat_map(|page| page.items);
    let offered = users.map(|user| (Named::new(&user.id, &user.username), user.terms.fullname));
    picker(("Members", "memberIDs"), name, chosen, offered.collect(), is_locked)
}

/// Checkboxes for those that are chosen, and for the others on offer.
fn picker(
    (label, path): (&'static str, &'static str),
    name: &'static str,
    chosen: &[Named],
    offered: Vec<(Named, String)>,
    is_locked: bool,
) -> AnyView {
    let unoffered = chosen.iter().filter(|own| offered.iter().all(|(other, _)| other.id != own.id));
    let choice = |(Named { id, name: label }, detail): (Named, String)| {
        let checked = chosen.iter().any(|own| own.id == id);
        view! { <Choice name value=id checked label detail disabled=is_locked /> }
    };
    let choices =
        unoffered.map(|own| (own.clone(), String::new())).chain(offered.iter().cloned()).map(choice).collect_view();
    view! {
        <FieldGroup label path>
            <p class="label">{label}</p>
            <div class="picker stacked">{choices}</div>
        </FieldGroup>
    }
    .into_any()
}

fn category_options(visit: &Visit, target: CategoryTarget) -> Options {
    let categories = visit.holdfast.categories(&visit.caller).unwrap_or_default().into_iter();
    categories.filter(|it| it.terms.tags == target).map(|category| (category.id, category.terms.name)).collect()
}

/// The fields that a group and a role both begin with.
pub fn naming_fields(
    visit: &Visit,
    target: CategoryTarget,
    name: String,
    description: String,
    category: Option<String>,
) -> AnyView {
    let value = category.unwrap_or_default();
    let options = with_current("None", category_options(visit, target), &value);
    view! {
        <Field label="Name" path="name">
            <Input name="form[name]" value=name />
        </Field>
        <Field label="Description" path="description">
            <Input name="form[description]" value=description />
        </Field>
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
