use holdfast_model::{
    FieldError,
    names::fingerprint,
    trilio::{MANIFEST_FIELD, Typed, WizardStep, at_control, export},
};
use leptos::prelude::*;
use serde_json::json;

use super::step_path;
use crate::{
    pages::trilio::parts::instance_path,
    protocol::{Done, Refusal},
    web::actions::signed_in,
};

/// A form sends an empty key for a new instance.
fn key_in(editing: &str) -> Option<&str> {
    Some(editing).filter(|key| !key.is_empty())
}

/// Keeps what was typed in any case, and goes on only from a step that is in order.
#[server(prefix = "/actions", endpoint = "trilio/step")]
pub async fn take_trilio_step(
    editing: String,
    from: WizardStep,
    to: WizardStep,
    #[server(default)] fields: Typed,
) -> Result<Done, Refusal> {
    let ((holdfast, caller), editing) = (signed_in().await?, key_in(&editing));
    holdfast.type_into_trilio_draft(&caller, editing, &fields, None)?;
    let fault = holdfast.check_trilio_draft(&caller, editing).err().and_then(|error| error.field_error().cloned());
    match fault.map(at_control) {
        Some((step, error)) if step == from && to > from => Err(error.into()),
        _ => Ok(Done::default().then_visit(step_path(editing, to))),
    }
}

#[server(prefix = "/actions", endpoint = "trilio/import")]
pub async fn import_trilio(manifest: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.import_trilio_draft(&caller, &manifest).map_err(|error| match error.field_error() {
        Some(fault) if fault.field != MANIFEST_FIELD => FieldError::new(MANIFEST_FIELD, format!("at {fault}")).into(),
        _ => error,
    })?;
    Ok(Done::saying("Manifest imported").then_visit(step_path(None, WizardStep::Scope)))
}

/// `reviewed` is the fingerprint of the manifest that was shown: another tab may have changed the draft since.
#[server(prefix = "/actions", endpoint = "trilio/save")]
pub async fn save_trilio(editing: String, reviewed: String, generation: Option<i64>) -> Result<Done, Refusal> {
    let ((holdfast, caller), editing) = (signed_in().await?, key_in(&editing));
    let instance = holdfast.trilio_draft(&caller, editing)?.instance()?;
    if fingerprint(&export(&instance)) != reviewed {
        return Err(Refusal::new(409, "This has changed since it was shown. Look it over again."));
    }
    let key = match editing {
        Some(key) => holdfast.edit_trilio(&caller, key, json!(instance), generation).await.map(|()| key.to_owned()),
        None => holdfast.install_trilio(&caller, json!(instance)).await,
    }?;
    holdfast.discard_trilio_draft(&caller, editing)?;
    Ok(Done::saying(if editing.is_some() { "Changes saved" } else { "Install started" })
        .then_visit(instance_path(&key)))
}

#[server(prefix = "/actions", endpoint = "trilio/discard")]
pub async fn discard_trilio_draft(editing: String) -> Result<Done, Refusal> {
    let ((holdfast, caller), editing) = (signed_in().await?, key_in(&editing));
    holdfast.discard_trilio_draft(&caller, editing)?;
    Ok(Done::saying("Discarded").then_visit(editing.map_or("/trilio".to_owned(), instance_path)))
}
