use holdfast_model::{
    FieldError,
    resources::{Exemption, SubjectKind},
};
use jiff::{SignedDuration, Timestamp};
use leptos::prelude::*;

use super::{form::PlanForm, parts::plan_path};
use crate::{
    protocol::{Done, Refusal},
    web::actions::signed_in,
};

#[server(prefix = "/actions", endpoint = "plans/create")]
pub async fn create_plan(form: PlanForm, #[server(default)] draft: bool) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let id = holdfast.create_plan(&caller, form.terms()?, draft).await?;
    Ok(Done::saying(if draft { "Draft saved" } else { "Plan saved" }).then_visit(plan_path(&id)))
}

#[server(prefix = "/actions", endpoint = "plans/edit")]
pub async fn edit_plan(form: PlanForm) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.edit_plan(&caller, &form.id, &form.revision, form.terms()?).await?;
    Ok(Done::saying("Changes saved").then_visit(plan_path(&form.id)))
}

#[server(prefix = "/actions", endpoint = "plans/activate")]
pub async fn activate_plan(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.activate_plan(&caller, &id).await?;
    Ok(Done::saying("Plan activated"))
}

#[server(prefix = "/actions", endpoint = "plans/approve")]
pub async fn approve_plan(id: String, revision: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.approve_plan(&caller, &id, &revision).await?;
    Ok(Done::saying("Plan approved"))
}

#[server(prefix = "/actions", endpoint = "plans/reject")]
pub async fn reject_plan(id: String, revision: String, reason: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.reject_plan(&caller, &id, &revision, &reason).await?;
    Ok(Done::saying("Plan rejected"))
}

#[server(prefix = "/actions", endpoint = "plans/cancel")]
pub async fn cancel_plan(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.cancel_plan(&caller, &id).await?;
    Ok(Done::saying("Plan canceled"))
}

#[server(prefix = "/actions", endpoint = "plans/delete")]
pub async fn delete_plan(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.delete_plan(&caller, &id).await?;
    Ok(Done::saying("Plan deleted").then_visit("/plans"))
}

#[server(prefix = "/actions", endpoint = "plans/duplicate")]
pub async fn duplicate_plan(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let copy = holdfast.duplicate_plan(&caller, &id).await?;
    Ok(Done::saying("Copied as a draft").then_visit(plan_path(&copy)))
}

#[server(prefix = "/actions", endpoint = "plans/grant-exemption")]
pub async fn grant_exemption(
    id: String,
    kind: SubjectKind,
    name: String,
    reason: String,
    #[server(default)] minutes: Option<u16>,
    #[server(default)] until: Option<Timestamp>,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let now = holdfast_server::now();
    let second = now - SignedDuration::from_nanos(now.subsec_nanosecond().into());
    let expires_at = minutes.map(|minutes| second + SignedDuration::from_mins(minutes.into())).or(until);
    let expires_at = expires_at.ok_or_else(|| FieldError::new("expiresAt", "say how long it lasts"))?;
    let (name, reason) = (name.trim().to_owned(), reason.trim().to_owned());
    holdfast.grant_exemption(&caller, &id, Exemption { kind, name, reason, expires_at, break_glass: false }).await?;
    Ok(Done::saying("Exemption granted"))
}

#[server(prefix = "/actions", endpoint = "plans/revoke-exemption")]
pub async fn revoke_exemption(id: String, kind: SubjectKind, name: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.revoke_exemption(&caller, &id, kind, &name).await?;
    Ok(Done::saying("Exemption revoked"))
}

#[server(prefix = "/actions", endpoint = "plans/break-glass")]
pub async fn break_glass(id: String, reason: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.break_glass(&caller, &id, &reason).await?;
    Ok(Done::saying(format!("{} is let through", caller.kubernetes_username)))
}
