use axum::{extract::Path, response::Response};
use holdfast_model::{
    access::{Action, GroupTerms, GroupView},
    resources::CategoryTarget,
};
use leptos::{prelude::*, server_fn::ServerFn};
use serde::{Deserialize, Serialize};

use crate::{
    components::*,
    pages::access::{
        choices::{member_picker, naming_fields, role_picker},
        parts::*,
    },
    protocol::{Done, Refusal},
    shell::Screen,
    web::{Visit, actions::signed_in},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupForm {
    /// Empty for a new group.
    id: String,
    revision: String,
    name: String,
    description: String,
    category: Option<String>,
    roles: Vec<String>,
    members: Vec<String>,
}

#[server(prefix = "/actions", endpoint = "groups/save")]
pub async fn save_group(form: GroupForm) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let GroupForm { id, revision, name, description, category, roles, members } = form;
    let terms = GroupTerms { name, description, category_id: category, assigned_roles: roles, member_ids: members };
    if id.is_empty() {
        holdfast.create_group(&caller, &terms).await?;
    } else {
        holdfast.edit_group(&caller, &id, Some(&revision), &terms).await?;
    }
    Ok(Done::saying("Group saved").then_visit("/access/groups"))
}

#[server(prefix = "/actions", endpoint = "groups/delete")]
pub async fn delete_group(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.delete_group(&caller, &id).await?;
    Ok(Done::saying("Group deleted").then_visit("/access/groups"))
}

pub async fn new(visit: Visit) -> Response {
    show(&visit, || {
        visit.caller.require(Action::ManageGroups)?;
        Ok(screen(&visit, GroupView::default()))
    })
}

pub async fn existing(visit: Visit, Path(id): Path<String>) -> Response {
    show(&visit, || Ok(screen(&visit, visit.holdfast.group(&visit.caller, &id)?)))
}

fn screen(visit: &Visit, group: GroupView) -> Screen {
    let refusal = visit.obstacle(Action::ManageGroups);
    let GroupView { id, revision, terms, members, roles, updated_at, .. } = group;
    let title = if id.is_empty() { "New group".to_owned() } else { terms.name.clone() };
    let members = member_picker(visit, "form[members][]", &members, refusal.is_some());
    let roles = role_picker(visit, "form[roles][]", &roles, refusal.is_some());
    let naming = naming_fields(visit, CategoryTarget::Groups, terms.name, terms.description, terms.category_id);
    let delete = (!id.is_empty()).then(|| {
        let (id, refusal, title) = (id.clone(), refusal.clone(), format!("Delete {title}?"));
        view! {
            <Dialog id="delete" label="Delete" refusal title action=DeleteGroup::PATH danger=true>
                <p>"Its members lose its roles at once."</p>
                <Hidden name="id" value=id />
            </Dialog>
        }
    });
    let summary = updated_at.map(|at| view! { <span>"Changed "<Ago at /></span> }).into_any();
    let body = view! {
        <PageHeader title=title.clone() parent=("Groups", "/access/groups") summary>
            {delete}
        </PageHeader>
        <Form action=SaveGroup::PATH class="card form p-4">
            <Hidden name="form[id]" value=id />
            <Hidden name="form[revision]" value=revision />
            <div class="grid gap-4 md:grid-cols-3">{naming}</div>
            {roles}
            {members}
            <div>
                <Button label="Save group" emphasis=Emphasis::Primary refusal />
            </div>
        </Form>
    };
    Screen::new(title, body)
}
