use axum::response::Response;
use holdfast_model::{
    access::{Action, GroupView},
    resources::CategoryTarget,
};
use leptos::prelude::*;

use crate::{
    components::*,
    pages::access::parts::*,
    text::counted,
    web::{Paged, Visit},
};

pub async fn page(visit: Visit) -> Response {
    let (press, refusal) = (Press::Visit(group_path("new")), visit.obstacle(Action::ManageGroups));
    let button = view! { <Button label="New group" press glyph=Glyph::Plus emphasis=Emphasis::Primary refusal /> };
    show_list(&visit, "Groups", button.into_any(), || {
        let query = visit.location.parse()?;
        let Paged { items, position } = visit.paged(|paging| visit.holdfast.groups(&visit.caller, &query, paging))?;
        let columns =
            vec![Column::new("Group"), Column::wide("Roles"), Column::wide("Category"), Column::new("Members")];
        let content = if !items.is_empty() {
            view! {
                <Table label="Groups" columns>
                    {items.into_iter().map(row).collect_view()}
                </Table>
                <Pager position />
            }
            .into_any()
        } else if visit.location.href() == visit.location.path {
            let detail = "A group gives the same roles to all its members, and can be a plan’s participant.";
            view! { <Empty glyph=Glyph::Person title="No groups" detail /> }.into_any()
        } else {
            view! { <NoMatch unfiltered="/access/groups" /> }.into_any()
        };
        let filters = name_filters(&visit, "Search groups", CategoryTarget::Groups);
        Ok(view! {
            {filters}
            <div id="list" class="card">
                {content}
            </div>
        }
        .into_any())
    })
}

fn row(group: GroupView) -> impl IntoView {
    view! {
        <tr id=format!("group-{}", group.id)>
            <td>
                <a class="name" href=group_path(&group.id)>
                    {group.terms.name}
                </a>
                <p class="hint">{group.terms.description}</p>
            </td>
            <td class="wide">{links(&group.roles, role_path, 3)}</td>
            <td class="wide">{group.category.map(|category| category.name)}</td>
            <td class="figure">{counted(group.members.len(), "member")}</td>
        </tr>
    }
}
