use axum::response::Response;
use holdfast_model::{
    access::{Action, RoleView},
    resources::{CategoryTarget, RoleOrigin},
};
use leptos::prelude::*;

use crate::{
    components::*,
    pages::access::{choices::name_filters, parts::*},
    text::counted,
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    show_list(&visit, "Roles", new_button(&visit, "New role", role_path, Action::ManageRoles), || {
        let query = visit.location.parse()?;
        let roles = visit.paged(|paging| visit.holdfast.roles(&visit.caller, &query, paging))?;
        let columns =
            vec![Column::new("Role"), Column::wide("Held by"), Column::wide("Category"), Column::new("State")];
        let filters = name_filters(&visit, "Search roles", CategoryTarget::Roles);
        Ok((filters, table_card("Roles", columns, roles, row, None)).into_any())
    })
}

pub fn badges(role: &RoleView) -> AnyView {
    let guard = match role.origin {
        RoleOrigin::BuiltIn => Some("Built in"),
        RoleOrigin::Custom => role.terms.protection.then_some("Protected"),
    };
    let guard = guard.map(|label| view! { <Badge look=Look::new(Tone::Neutral, Glyph::Lock, label) /> });
    view! {
        <span class="badges">
            <Badge look=role.standing.look() />
            {guard}
        </span>
    }
    .into_any()
}

fn row(role: RoleView) -> impl IntoView {
    let end = role.terms.validity.and_then(|validity| validity.end_at);
    view! {
        <tr id=format!("role-{}", role.id)>
            <td>
                <a class="name" href=role_path(&role.id)>
                    {role.terms.name.clone()}
                </a>
                <p class="hint">{role.terms.description.clone()}</p>
            </td>
            <td class="wide figure">{counted(role.users.len(), "user")}", "{counted(role.groups.len(), "group")}</td>
            <td class="wide">{role.category.as_ref().map(|category| category.name.clone())}</td>
            <td>{badges(&role)}{end.map(|at| view! { <p class="hint">"Until "<Moment at /></p> })}</td>
        </tr>
    }
}
