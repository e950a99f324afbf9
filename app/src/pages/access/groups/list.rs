use axum::response::Response;
use holdfast_model::{
    access::{Action, GroupView},
    resources::CategoryTarget,
};
use leptos::prelude::*;

use crate::{
    components::*,
    pages::access::{choices::name_filters, parts::*},
    text::counted,
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    show_list(&visit, "Groups", new_button(&visit, "New group", group_path, Action::ManageGroups), || {
        let query = visit.location.parse()?;
        let groups = visit.paged(|paging| visit.holdfast.groups(&visit.caller, &query, paging))?;
        let columns =
            vec![Column::new("Group"), Column::wide("Roles"), Column::wide("Category"), Column::new("Members")];
        let blank = (!visit.location.has_query()).then(|| {
            let detail = "A group gives the same roles to all its members, and can be a plan’s participant.";
            view! { <Empty glyph=Glyph::Person title="No groups" detail /> }.into_any()
        });
        let filters = name_filters(&visit, "Search groups", CategoryTarget::Groups);
        Ok((filters, table_card("Groups", columns, groups, row, blank)).into_any())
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
