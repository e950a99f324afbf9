use axum::response::Response;
use holdfast_model::{
    access::{Action, RoleView},
    resources::{CategoryTarget, RoleOrigin},
};
use leptos::prelude::*;

use crate::{
    components::*,
    pages::access::parts::*,
    text::counted,
    web::{Paged, Visit},
};

pub async fn page(visit: Visit) -> Response {
    let (press, refusal) = (Press::Visit(role_path("new")), visit.obstacle(Action::ManageRoles));
    let button = view! { <Button label="New role" press glyph=Glyph::Plus emphasis=Emphasis::Primary refusal /> };
    show_list(&visit, "Roles", button.into_any(), || {
        let query = visit.location.parse()?;
        let Paged { items, position } = visit.paged(|paging| visit.holdfast.roles(&visit.caller, &query, paging))?;
        let columns =
            vec![Column::new("Role"), Column::wide("Held by"), Column::wide("Category"), Column::new("State")];
        let content = match items.is_empty() {
            true => view! { <NoMatch unfiltered="/access/roles" /> }.into_any(),
            false => view! {
                <Table label="Roles" columns>
                    {items.into_iter().map(row).collect_view()}
                </Table>
                <Pager position />
            }
            .into_any(),
        };
        let filters = name_filters(&visit, "Search roles", CategoryTarget::Roles);
        Ok(view! {
            {filters}
            <div id="list" class="card">
                {content}
            </div>
        }
        .into_any())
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
