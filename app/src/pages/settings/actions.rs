use holdfast_model::resources::{Engine, TrustedController};
use leptos::prelude::*;

use crate::{
    protocol::{Done, Refusal},
    text::typed_list,
    web::actions::signed_in,
};

#[server(prefix = "/actions", endpoint = "settings/engine")]
pub async fn set_engine(engine: Engine) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.set_engine(&caller, engine).await?;
    Ok(Done::saying("Engine saved"))
}

#[server(prefix = "/actions", endpoint = "settings/excluded-namespaces")]
pub async fn set_excluded_namespaces(namespaces: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.set_excluded_namespaces(&caller, typed_list(&namespaces)).await?;
    Ok(Done::saying("Excluded namespaces saved"))
}

#[server(prefix = "/actions", endpoint = "settings/trust")]
pub async fn trust_controller(account: String, resources: String) -> Result<Done, Refusal> {
    let controller =
        TrustedController { service_account: account.trim().to_owned(), resources: typed_list(&resources) };
    let (holdfast, caller) = signed_in().await?;
    holdfast.trust_controller(&caller, controller).await?;
    Ok(Done::saying("Controller trusted"))
}

#[server(prefix = "/actions", endpoint = "settings/distrust")]
pub async fn distrust_controller(account: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.distrust_controller(&caller, &account).await?;
    Ok(Done::saying("Controller removed"))
}
