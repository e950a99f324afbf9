use axum::{extract::Path, response::Response};
use holdfast_model::{
    access::{Action, UserView},
    resources::IdentityProvider,
};
use leptos::{prelude::*, server_fn::ServerFn};

use super::{
    actions::{DeleteUser, EditUser, RenewLink, SuspendUser},
    list::byline,
    ways_in, why,
};
use crate::{
    components::*,
    pages::access::{choices::role_picker, parts::*},
    shell::Screen,
    web::Visit,
};

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    show(&visit, || {
        let account = visit.holdfast.account(&visit.caller, &id)?;
        let (user, refusal) = (&account.user, visit.obstacle(Action::ManageUsers));
        let link = user.link_expires_at.map(|at| {
            let verb = if at > visit.now { "Their link expires " } else { "Their link expired " };
            view! { <span>{verb}<Ago at /></span> }
        });
        let byline = Some(byline(user)).filter(|text| !text.is_empty()).map(|text| view! { <span>{text}</span> });
        let summary = (view! { <Badge look=user.state.look() /> }, byline, link).into_any();
        let buttons = (why::button(&id, "What they may do"), buttons(user, refusal.clone()));
        let body = view! {
            <PageHeader title=user.username.clone() parent=("Users", "/access") summary>
                {buttons}
            </PageHeader>
            <div id="columns" class="grid items-start gap-4 lg:grid-cols-2">
                {form(&visit, user, refusal)}
                <div class="stack">{ways_in::cards(&visit, &account)}</div>
            </div>
            <RevealDialog />
        };
        Ok(Screen::new(&user.username, body))
    })
}

fn buttons(user: &UserView, refusal: Option<String>) -> AnyView {
    let dialog = |id, label, action, danger, text: &'static str, more: Option<AnyView>| {
        let (title, user_id, refusal) = (format!("{label}: {}", user.username), user.id.clone(), refusal.clone());
        view! {
            <Dialog id=String::from(id) label refusal title action danger>
                <p>{text}</p>
                <Hidden name="id" value=user_id />
                {more}
            </Dialog>
        }
    };
    let link = (user.provider != IdentityProvider::ServiceAccount).then(|| {
        let text = "For a lapsed invitation or a lost passkey. Any earlier link stops working.";
        dialog("link", "New link", RenewLink::PATH, false, text, None)
    });
    let (label, danger, text) = match user.terms.suspended {
        true => ("Reinstate", false, "They can sign in again, and their API tokens work again."),
        false => ("Suspend", true, "They are signed out at once, and their API tokens stop working."),
    };
    let flag = view! { <Hidden name="suspended" value=(!user.terms.suspended).to_string() /> }.into_any();
    let suspend = dialog("suspend", label, SuspendUser::PATH, danger, text, Some(flag));
    let text = "Their passkeys, sessions and API tokens go too. The audit log keeps what they did.";
    (link, suspend, dialog("delete", "Delete", DeleteUser::PATH, true, text, None)).into_any()
}

fn form(visit: &Visit, user: &UserView, refusal: Option<String>) -> AnyView {
    let roles = role_picker(visit, "roles[]", &user.roles, refusal.is_some());
    let groups = links(&user.groups, group_path, usize::MAX);
    let UserView { id, revision, terms, .. } = user.clone();
    let hint = "The name under which their kubectl requests arrive, where that is not their email.";
    view! {
        <Card id="details" title="Details">
            <Form action=EditUser::PATH class="form p-4">
                <Hidden name="id" value=id />
                <Hidden name="revision" value=revision />
                <Field label="Full name" path="fullname">
                    <Input name="fullname" value=terms.fullname />
                </Field>
                <Field label="Kubernetes username" path="kubernetesUsername" hint>
                    <Input name="kubernetes_username" value=terms.kubernetes_username.unwrap_or_default() />
                </Field>
                {roles}
                <div class="field">
                    <p class="label">"Groups"</p>
                    <p>{groups}</p>
                </div>
                <div>
                    <Button label="Save user" emphasis=Emphasis::Primary refusal />
                </div>
            </Form>
        </Card>
    }
    .into_any()
}
