use holdfast_model::access::{Action, Issued, UserTerms};
use leptos::prelude::*;

use crate::{
    pages::access::parts::user_path,
    protocol::{Done, Refusal, Reveal},
    web::actions::signed_in,
};

fn revealing(title: &str, advice: &str, Issued { secret, expires_at, .. }: Issued) -> Done {
    let advice =
        format!("{advice} It is shown only now, and expires on {}.", expires_at.strftime("%-d %b %Y at %H:%M UTC"));
    Done { reveal: Some(Reveal { title: title.to_owned(), advice, secret }), ..Done::default() }
}

const LINK_ADVICE: &str = "Send it to them privately: it works once, for whoever opens it.";

#[server(prefix = "/actions", endpoint = "users/invite")]
pub async fn invite(email: String, fullname: String, #[server(default)] roles: Vec<String>) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let terms = UserTerms { fullname, assigned_roles: roles, ..UserTerms::default() };
    Ok(revealing("Invitation link", LINK_ADVICE, holdfast.invite(&caller, &email, &terms).await?))
}

#[server(prefix = "/actions", endpoint = "users/create-service-account")]
pub async fn create_service_account(
    username: String,
    fullname: String,
    #[server(default)] granted: Vec<String>,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let terms = UserTerms { fullname, assigned_roles: granted, ..UserTerms::default() };
    let id = holdfast.create_service_account(&caller, &username, &terms).await?;
    Ok(Done::saying("Service account created").then_visit(user_path(&id)))
}

#[server(prefix = "/actions", endpoint = "users/renew-link")]
pub async fn renew_link(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    Ok(revealing("Sign-in link", LINK_ADVICE, holdfast.renew_link(&caller, &id).await?))
}

#[server(prefix = "/actions", endpoint = "users/edit")]
pub async fn edit_user(
    id: String,
    revision: String,
    fullname: String,
    kubernetes_username: Option<String>,
    #[server(default)] roles: Vec<String>,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    caller.require(Action::ManageUsers)?;
    let terms =
        UserTerms { fullname, kubernetes_username, assigned_roles: roles, ..holdfast.user(&caller, &id)?.terms };
    holdfast.edit_user(&caller, &id, Some(&revision), &terms).await?;
    Ok(Done::saying("User saved"))
}

#[server(prefix = "/actions", endpoint = "users/suspend")]
pub async fn suspend_user(id: String, suspended: bool) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    caller.require(Action::ManageUsers)?;
    let user = holdfast.user(&caller, &id)?;
    holdfast.edit_user(&caller, &id, Some(&user.revision), &UserTerms { suspended, ..user.terms }).await?;
    Ok(Done::saying(if suspended { "User suspended" } else { "User reinstated" }))
}

#[server(prefix = "/actions", endpoint = "users/delete")]
pub async fn delete_user(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.delete_user(&caller, &id).await?;
    Ok(Done::saying("User deleted").then_visit("/access"))
}

#[server(prefix = "/actions", endpoint = "users/rename-passkey")]
pub async fn rename_passkey(id: String, label: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.rename_passkey(&caller, &id, &label).await?;
    Ok(Done::saying("Passkey renamed"))
}

#[server(prefix = "/actions", endpoint = "users/remove-passkey")]
pub async fn remove_passkey(user: String, id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.remove_passkey(&caller, &user, &id).await?;
    Ok(Done::saying("Passkey removed"))
}

#[server(prefix = "/actions", endpoint = "users/unlink")]
pub async fn unlink_identity(user: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.unlink_identity(&caller, &user).await?;
    Ok(Done::saying("Unlinked"))
}

#[server(prefix = "/actions", endpoint = "users/revoke-session")]
pub async fn revoke_session(user: String, id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.revoke_session(&caller, &user, &id).await?;
    Ok(Done::saying("Session revoked"))
}

#[server(prefix = "/actions", endpoint = "users/issue-token")]
pub async fn issue_token(user: String, label: String, days: u16) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let advice = "Give it to the client as HOLDFAST_TOKEN.";
    Ok(revealing("API token", advice, holdfast.issue_token(&caller, &user, &label, days).await?))
}

#[server(prefix = "/actions", endpoint = "users/revoke-token")]
pub async fn revoke_token(user: String, id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.revoke_token(&caller, &user, &id).await?;
    Ok(Done::saying("Token revoked"))
}
