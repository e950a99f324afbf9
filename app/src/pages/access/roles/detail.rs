use axum::{extract::Path, response::Response};
use holdfast_model::{
    access::{Action, Reach, RoleView},
    resources::{Area, Grant, Level, RoleOrigin, RoleState},
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::{actions::DeleteRole, list::badges};
use crate::{
    components::*,
    pages::access::parts::*,
    shell::Screen,
    text::capitalized,
    web::{Location, Visit},
};

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    show(&visit, || {
        let role = visit.holdfast.role(&visit.caller, &id)?;
        let summary = (badges(&role), view! { <span>{role.terms.description.clone()}</span> }).into_any();
        let buttons = buttons(&visit, &role);
        let body = view! {
            <PageHeader title=role.terms.name.clone() parent=("Roles", "/access/roles") summary>
                {buttons}
            </PageHeader>
            <div id="columns" class="with-aside">
                {matrix(&role.terms.scopes_and_permissions)}
                {facts(&role)}
            </div>
        };
        Ok(Screen::new(role.terms.name, body))
    })
}

fn buttons(visit: &Visit, role: &RoleView) -> AnyView {
    let lacking = visit.obstacle(Action::ManageRoles);
    let unless =
        |earlier: &Option<String>, holds: bool, reason: &str| earlier.clone().or(holds.then(|| reason.to_owned()));
    let fixed = unless(&lacking, role.origin == RoleOrigin::BuiltIn, super::BUILT_IN);
    let protected = unless(&fixed, role.terms.protection, "It is protected; edit it to lift that");
    let refusal = unless(&protected, role.terms.status == RoleState::Deleted, "It is deleted; edit it to restore it");
    let copy = Press::Visit(Location::at(role_path("new")).with("copy", &role.id).href());
    let (id, title) = (role.id.clone(), format!("Delete {}?", role.terms.name));
    view! {
        <Button label="Copy" press=copy refusal=lacking />
        <Button label="Edit" glyph=Glyph::Pencil press=Press::Visit(role_path(&role.id) + "/edit") refusal=fixed />
        <Dialog id="delete" label="Delete" refusal title action=DeleteRole::PATH danger=true>
            <p>"Whoever holds it loses its rights, and its deny rules, at once. It can be restored."</p>
            <Hidden name="id" value=id />
        </Dialog>
    }
    .into_any()
}

fn matrix(grants: &[Grant]) -> AnyView {
    let rows = Area::VARIANTS.iter().flat_map(|&area| {
        let own: Vec<_> = grants.iter().filter(|grant| grant.scope == area).map(Some).collect();
        (if own.is_empty() { vec![None] } else { own }).into_iter().map(move |grant| row(area, grant))
    });
    let rows = rows.collect_view();
    let heading = |level: &Level| view! { <th scope="col">{level.to_string()}</th> };
    view! {
        <Card id="permissions" title="Permissions">
            <table class="matrix" aria-label="Permissions">
                <thead>
                    <tr>
                        <th scope="col">"Area"</th>
                        {Level::VARIANTS.iter().map(heading).collect_view()}
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </Card>
    }
    .into_any()
}

fn row(area: Area, grant: Option<&Grant>) -> AnyView {
    let cell = |level: &Level| {
        let is_held = grant.is_some_and(|grant| grant.level >= Some(*level));
        let (class, glyph, word) =
            if is_held { ("text-good", Glyph::Check, "Yes") } else { ("text-edge", Glyph::Minus, "No") };
        view! {
            <td class=class>
                <Icon glyph />
                <span class="sr-only">{word}</span>
            </td>
        }
    };
    let place =
        grant.filter(|grant| !grant.namespaces.is_empty()).map(|it| format!("Only {}", Reach::of(&it.namespaces)));
    let rules = grant.into_iter().flat_map(|grant| &grant.rules);
    let rules = rules.map(|rule| view! { <p class="text-xs text-bad">"May not "{rule.phrase()}</p> }).collect_view();
    view! {
        <tr>
            <td>
                <p class="font-medium">{capitalized(area)}</p>
                <p class="hint">{place}</p>
                {rules}
            </td>
            {Level::VARIANTS.iter().map(cell).collect_view()}
        </tr>
    }
    .into_any()
}

fn facts(role: &RoleView) -> AnyView {
    let moment = |at: Option<_>| at.map(|at| view! { <Moment at /> }.into_any());
    let facts = [
        ("Users", Some(links(&role.users, user_path, 20))),
        ("Groups", Some(links(&role.groups, group_path, 20))),
        ("From", moment(role.terms.validity.and_then(|validity| validity.start_at))),
        ("Until", moment(role.terms.validity.and_then(|validity| validity.end_at))),
        ("Category", role.category.as_ref().map(|category| category.name.clone().into_any())),
        ("Priority", Some(role.terms.priority.into_any())),
        ("Version", Some(role.version.into_any())),
        ("ID", Some(role.id.clone().into_any())),
    ];
    let facts = facts.into_iter().filter_map(|(term, value)| value.map(|value| view! { <Fact term>{value}</Fact> }));
    view! {
        <dl id="facts" class="card facts">
            {facts.collect_view()}
        </dl>
    }
    .into_any()
}
