use axum::{extract::Path, http::StatusCode, response::Response};
use holdfast_model::{
    access::{Action, RoleTerms, RoleView},
    resources::{Area, CategoryTarget, Grant, Level, RoleOrigin, RoleState},
};
use jiff::{Timestamp, tz::TimeZone};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::{BUILT_IN, actions::SaveRole};
use crate::{
    components::*,
    pages::access::{choices::naming_fields, parts::*},
    protocol::Refusal,
    shell::Screen,
    text::capitalized,
    web::Visit,
};

#[derive(Default)]
struct Draft {
    id: String,
    revision: String,
    terms: RoleTerms,
}

pub async fn new(visit: Visit) -> Response {
    show(&visit, || {
        visit.caller.require(Action::ManageRoles)?;
        let mut draft = Draft::default();
        if let Some(original) = Some(visit.location.get("copy")).filter(|id| !id.is_empty()) {
            let RoleView { terms, .. } = visit.holdfast.role(&visit.caller, original)?;
            let name = format!("{} (copy)", terms.name);
            draft.terms = RoleTerms { name, protection: false, status: RoleState::Active, ..terms };
        }
        Ok(screen(&visit, "New role".to_owned(), draft))
    })
}

pub async fn edit(visit: Visit, Path(id): Path<String>) -> Response {
    show(&visit, || {
        visit.caller.require(Action::ManageRoles)?;
        let RoleView { id, revision, terms, origin, .. } = visit.holdfast.role(&visit.caller, &id)?;
        if origin == RoleOrigin::BuiltIn {
            return Err(Refusal::of(StatusCode::CONFLICT, BUILT_IN));
        }
        Ok(screen(&visit, format!("Edit {}", terms.name), Draft { id, revision, terms }))
    })
}

/// As it can be typed again. A local time that comes twice could not.
fn typed(at: Option<Timestamp>, zone: &TimeZone) -> String {
    let Some(at) = at else { return String::new() };
    let local = zone.to_datetime(at);
    match zone.to_ambiguous_timestamp(local).is_ambiguous() || local.subsec_nanosecond() != 0 {
        true => at.to_string(),
        false => local.strftime(if local.second() == 0 { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d %H:%M:%S" }).to_string(),
    }
}

fn screen(visit: &Visit, title: String, Draft { id, revision, terms }: Draft) -> Screen {
    let zone = &visit.preferences.zone;
    let naming = naming_fields(visit, CategoryTarget::Roles, terms.name, terms.description, terms.category_id);
    let (start, end) = terms.validity.map(|validity| (validity.start_at, validity.end_at)).unwrap_or_default();
    let (start, end, zone) = (typed(start, zone), typed(end, zone), zone_name(zone));
    let (matrix, times) =
        (matrix(&terms.scopes_and_permissions), format!("Times are in {zone}. Left empty, there is no limit."));
    let statuses = options(RoleState::VARIANTS, |status| capitalized(status));
    let body = view! {
        <PageHeader title=title.clone() parent=("Roles", "/access/roles") />
        <Form action=SaveRole::PATH>
            <Hidden name="form[id]" value=id />
            <Hidden name="form[revision]" value=revision />
            <Hidden name="form[zone]" value=zone />
            <div class="card grid gap-4 p-4 md:grid-cols-2">
                {naming}
                <Field label="Priority" path="priority" hint="Orders roles in lists. It never beats a deny rule.">
                    <Input name="form[priority]" kind="number" value=terms.priority.to_string() />
                </Field>
            </div>
            <Card id="permissions" title="Permissions">
                <FieldGroup label="Permissions" path="scopesAndPermissions">
                    <ul class="grants">{matrix}</ul>
                </FieldGroup>
            </Card>
            <Card id="when" title="When it counts" aside=view! { <span class="hint">{times}</span> }.into_any()>
                <div class="grid gap-4 p-4 md:grid-cols-3">
                    <Field label="From" path="validity.startAt">
                        <Input name="form[start_at]" value=start placeholder="2027-03-01 09:00" />
                    </Field>
                    <Field label="Until" path="validity.endAt">
                        <Input name="form[end_at]" value=end placeholder="2027-03-01 18:00" />
                    </Field>
                    <Field label="Status" hint="Only an active role grants anything.">
                        <Select name="form[status]" options=statuses value=terms.status.to_string() />
                    </Field>
                    <Choice
                        name="form[protection]"
                        value="true"
                        checked=terms.protection
                        label="Protect it from deletion"
                    />
                </div>
            </Card>
            <div>
                <Button label="Save role" emphasis=Emphasis::Primary />
            </div>
        </Form>
    };
    Screen::new(title, body)
}

/// A row for each grant. An area that takes namespaces has one to spare, for another level in other namespaces.
fn matrix(grants: &[Grant]) -> Vec<AnyView> {
    let mut rows = Vec::new();
    for &area in Area::VARIANTS {
        let own: Vec<_> = grants.iter().filter(|grant| grant.scope == area).collect();
        let has_spare = own.is_empty() || area.is_namespaced();
        for (number, grant) in own.into_iter().map(Some).chain(has_spare.then_some(None)).enumerate() {
            let title =
                if number == 0 { capitalized(area) } else { format!("{}, grant {}", capitalized(area), number + 1) };
            rows.push(row(rows.len(), title, area, grant));
        }
    }
    rows
}

fn row(position: usize, title: String, area: Area, grant: Option<&Grant>) -> AnyView {
    let name = |field: &str| format!("form[grants][{position}]{field}");
    let level = |level: Option<&Level>| {
        let value = level.map(Level::to_string).unwrap_or_default();
        let label = level.map_or("None".to_owned(), Level::to_string);
        view! {
            <label>
                <input
                    type="radio"
                    name=name("[level]")
                    value=value
                    checked=grant.and_then(|it| it.level.as_ref()) == level
                />
                {label}
            </label>
        }
    };
    let rule = |action: Action| {
        let checked = grant.is_some_and(|grant| grant.rules.contains(&action));
        view! {
            <label class="choice">
                <input type="checkbox" name=name("[rules][]") value=action.to_string() checked=checked />
                <span>
                    "May not "{action.phrase()}<span class="hint">{format!("{action}, from {}", action.level())}</span>
                </span>
            </label>
        }
    };
    let namespaces = area.is_namespaced().then(|| {
        let value = grant.map(|grant| grant.namespaces.join(", ")).unwrap_or_default();
        let label = format!("{title}: namespaces");
        view! {
            <input
                name=name("[namespaces]")
                value=value
                placeholder="All namespaces"
                aria-label=label
                autocomplete="off"
            />
        }
    });
    let has_rules = grant.is_some_and(|grant| !grant.rules.is_empty());
    view! {
        <li>
            <input type="hidden" name=name("[area]") value=area.to_string() />
            <p class="font-medium">{title.clone()}</p>
            <div class="levels" role="radiogroup" aria-label=title.clone()>
                {[None].into_iter().chain(Level::VARIANTS.iter().map(Some)).map(level).collect_view()}
            </div>
            {namespaces}
            <details open=has_rules>
                <summary class="hint">"Deny rules"</summary>
                <div class="mt-2 grid gap-2 sm:grid-cols-2">{area.actions().map(rule).collect_view()}</div>
            </details>
        </li>
    }
    .into_any()
}
