use holdfast_model::resources::TrilioSettings;
use leptos::prelude::*;

use super::parts::instance_path;
use crate::{
    protocol::{Done, Refusal},
    text::typed_list,
    web::actions::signed_in,
};

#[server(prefix = "/actions", endpoint = "trilio/upgrade")]
pub async fn upgrade_trilio(key: String, version: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.upgrade_trilio(&caller, &key, &version).await?;
    Ok(Done::saying("Upgrade requested").then_visit(instance_path(&key)))
}

#[server(prefix = "/actions", endpoint = "trilio/retry")]
pub async fn retry_trilio(key: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.retry_trilio(&caller, &key).await?;
    Ok(Done::saying("Trying again"))
}

#[server(prefix = "/actions", endpoint = "trilio/uninstall")]
pub async fn uninstall_trilio(key: String, confirm: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.uninstall_trilio(&caller, &key, &confirm).await?;
    Ok(Done::saying("Uninstall requested").then_visit("/trilio"))
}

#[server(prefix = "/actions", endpoint = "trilio/settings")]
pub async fn configure_trilio(chart: String, namespaces: String, timeout: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    // What is no number is refused as out of range.
    let timeout_seconds = timeout.trim().parse().unwrap_or_default();
    let settings = TrilioSettings { chart, namespaces: typed_list(&namespaces), timeout_seconds };
    holdfast.configure_trilio(&caller, settings).await?;
    Ok(Done::saying("Settings saved"))
}

#[server(prefix = "/actions", endpoint = "trilio/crd")]
pub async fn install_trilio_crd() -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.install_trilio_crd(&caller).await?;
    Ok(Done::saying("CRD installed"))
}
