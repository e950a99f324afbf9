use axum::response::Response;
use holdfast_model::{
    access::{Action, UserState, UserView},
    resources::IdentityProvider,
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::actions::{CreateServiceAccount, Invite};
use crate::{
    components::*,
    pages::access::{
        choices::{all_roles, role_picker},
        parts::*,
    },
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    show_list(&visit, "Users", (service_account_dialog(&visit), invite_dialog(&visit)).into_any(), || {
        let query = visit.location.parse()?;
        let users = visit.paged(|paging| visit.holdfast.users(&visit.caller, &query, paging))?;
        let roles = all_roles(&visit).map(|role| (role.id, role.terms.name)).collect();
        let columns = vec![Column::new("User"), Column::wide("Roles"), Column::wide("Groups"), Column::new("State")];
        let states = options(UserState::VARIANTS, |state| state.look().label);
        let list = view! {
            <Filters>
                <SearchBox label="Search users" />
                <FilterSelect name="role" label="Role" any="Any role" options=roles />
                <FilterSelect name="state" label="State" any="Any state" options=states />
            </Filters>
            {table_card("Users", columns, users, row, None)}
        };
        Ok(list.into_any())
    })
}

/// Their full name, or that they are no person.
pub fn byline(user: &UserView) -> String {
    let kind = (user.provider == IdentityProvider::ServiceAccount).then_some("Service account");
    Vec::from_iter(kind.into_iter().chain([user.terms.fullname.as_str()]).filter(|part| !part.is_empty())).join(" · ")
}

fn row(user: UserView) -> impl IntoView {
    view! {
        <tr id=format!("user-{}", user.id)>
            <td>
                <a class="name" href=user_path(&user.id)>
                    {user.username.clone()}
                </a>
                <p class="hint">{byline(&user)}</p>
            </td>
            <td class="wide">{links(&user.roles, role_path, 3)}</td>
            <td class="wide">{links(&user.groups, group_path, 3)}</td>
            <td>
                <Badge look=user.state.look() />
            </td>
        </tr>
    }
}

fn invite_dialog(visit: &Visit) -> AnyView {
    let (refusal, roles) = (visit.obstacle(Action::ManageUsers), role_picker(visit, "roles[]", &[], false));
    view! {
        <Dialog
            id="invite"
            label="Invite"
            opener=Emphasis::Primary
            glyph=Glyph::Plus
            refusal
            title="Invite a person"
            action=Invite::PATH
            confirm="Create link"
        >
            <p>"You get a link to send them. It works once, within three days."</p>
            <Field label="Email" path="email">
                <Input name="email" placeholder="name@example.com" />
            </Field>
            <Field label="Full name" path="fullname">
                <Input name="fullname" />
            </Field>
            {roles}
        </Dialog>
    }
    .into_any()
}

fn service_account_dialog(visit: &Visit) -> AnyView {
    let (refusal, roles) = (visit.obstacle(Action::ManageUsers), role_picker(visit, "granted[]", &[], false));
    view! {
        <Dialog
            id="service-account"
            label="New service account"
            refusal
            title="Create a service account"
            action=CreateServiceAccount::PATH
            confirm="Create"
        >
            <p>"For a pipeline or a script. It gets in with API tokens alone."</p>
            <Field label="Name" path="username">
                <Input name="username" placeholder="deploy-pipeline" />
            </Field>
            <Field label="What it is for" path="fullname">
                <Input name="fullname" />
            </Field>
            {roles}
        </Dialog>
    }
    .into_any()
}
