//! Ways in: someone else's under `/users/{id}`, and one's own under `/me`.

use aide::OperationInput;
use axum::extract::{FromRequestParts, State};
use holdfast_model::{
    access::{Account, Action, Caller, Issued, Verdict},
    resources::Preferences,
};
use http::request::Parts;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Error, Holdfast, Result,
    http::{By, Created, Items, Json, NoContent, Patch, Path, Permission::SignedIn, Routes},
};

const DEFAULT_TOKEN_DAYS: u16 = 90;

pub fn routes() -> Routes {
    let others = Routes::about("Users")
        .get("/users/{id}/account", Action::ViewUsers, "Read a user's passkeys, sessions and tokens", account)
        .get("/users/{id}/rights", Action::ViewUsers, "Explain what a user may do, and why", rights)
        .post("/users/{id}/tokens", Action::ManageTokens, "Issue a service account's token", issue_token)
        .delete("/users/{id}/tokens/{item}", Action::ManageTokens, "Revoke a user's token", revoke_token)
        .delete("/users/{id}/sessions/{item}", Action::RevokeSessions, "End a user's session", revoke_session)
        .delete("/users/{id}/passkeys/{item}", Action::RevokeSessions, "Remove a user's passkey", remove_passkey)
        .delete("/users/{id}/identity", Action::RevokeSessions, "Unlink a user from the OpenID provider", unlink);
    let own = Routes::about("Your account")
        .get("/me", SignedIn, "Read your user, passkeys, sessions and tokens", account)
        .get("/me/rights", SignedIn, "Explain what you may do, and why", rights)
        .patch("/me/preferences", SignedIn, "Change how the dashboard looks for you", set_preferences)
        .post("/me/tokens", SignedIn, "Issue a token, which lasts no longer than the one that you use", issue_token)
        .delete("/me/tokens/{item}", SignedIn, "Revoke a token", revoke_token)
        .delete("/me/sessions/{item}", SignedIn, "End a session", revoke_session)
        .put("/me/passkeys/{item}/label", SignedIn, "Rename a passkey", rename_passkey)
        .delete("/me/passkeys/{item}", SignedIn, "Remove a passkey", remove_passkey)
        .delete("/me/identity", SignedIn, "Unlink yourself from the OpenID provider", unlink);
    others.and(own)
}

struct Whose {
    caller: Caller,
    user: String,
    /// The token, session or passkey, where the path names one.
    item: String,
}

impl FromRequestParts<Holdfast> for Whose {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, holdfast: &Holdfast) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            id: Option<String>,
            item: Option<String>,
        }
        let By(caller) = By::from_request_parts(parts, holdfast).await?;
        let Path(Named { id, item }) = Path::from_request_parts(parts, holdfast).await?;
        Ok(Self { user: id.unwrap_or_else(|| caller.user_id.clone()), item: item.unwrap_or_default(), caller })
    }
}

impl OperationInput for Whose {}

async fn account(State(holdfast): State<Holdfast>, Whose { caller, user, .. }: Whose) -> Result<Json<Account>> {
    holdfast.account(&caller, &user).map(Json)
}

async fn rights(State(holdfast): State<Holdfast>, Whose { caller, user, .. }: Whose) -> Result<Json<Items<Verdict>>> {
    holdfast.explain_rights(&caller, &user).map(Json::from)
}

async fn set_preferences(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    patch: Patch<Preferences>,
) -> Result<Json<Preferences>> {
    holdfast.set_preferences(&caller, patch.apply(&holdfast.preferences(&caller))?).await?;
    Ok(Json(holdfast.preferences(&caller)))
}

#[derive(Deserialize, JsonSchema)]
struct TokenRequest {
    /// What it is for.
    label: String,
    /// How long it lasts; 90 when left out.
    days: Option<u16>,
}

async fn issue_token(
    State(holdfast): State<Holdfast>,
    Whose { caller, user, .. }: Whose,
    Json(TokenRequest { label, days }): Json<TokenRequest>,
) -> Result<Created<Issued>> {
    holdfast.issue_token(&caller, &user, &label, days.unwrap_or(DEFAULT_TOKEN_DAYS)).await.map(Created)
}

async fn revoke_token(State(holdfast): State<Holdfast>, Whose { caller, user, item }: Whose) -> Result<NoContent> {
    holdfast.revoke_token(&caller, &user, &item).await.map(|()| NoContent)
}

async fn revoke_session(State(holdfast): State<Holdfast>, Whose { caller, user, item }: Whose) -> Result<NoContent> {
    holdfast.revoke_session(&caller, &user, &item).await.map(|()| NoContent)
}

#[derive(Deserialize, JsonSchema)]
struct Label {
    label: String,
}

async fn rename_passkey(
    State(holdfast): State<Holdfast>,
    Whose { caller, item, .. }: Whose,
    Json(Label { label }): Json<Label>,
) -> Result<NoContent> {
    holdfast.rename_passkey(&caller, &item, &label).await.map(|()| NoContent)
}

async fn remove_passkey(State(holdfast): State<Holdfast>, Whose { caller, user, item }: Whose) -> Result<NoContent> {
    holdfast.remove_passkey(&caller, &user, &item).await.map(|()| NoContent)
}

async fn unlink(State(holdfast): State<Holdfast>, Whose { caller, user, .. }: Whose) -> Result<NoContent> {
    holdfast.unlink_identity(&caller, &user).await.map(|()| NoContent)
}
