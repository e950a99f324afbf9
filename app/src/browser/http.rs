//! Requests to Holdfast.

use leptos::prelude::window;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{FormData, HtmlFormElement, RequestInit, Response, UrlSearchParams};

use crate::protocol::Refusal;

pub type Fields = Vec<(String, String)>;

pub fn fields_of(form: &HtmlFormElement) -> Fields {
    let Ok(data) = FormData::new_with_form(form) else { return Fields::new() };
    let entries = data.entries().into_iter().flatten().map(JsCast::unchecked_into::<js_sys::Array>);
    entries.filter_map(|entry| entry.get(0).as_string().zip(entry.get(1).as_string())).collect()
}

pub fn encode(fields: &Fields) -> Result<UrlSearchParams, JsValue> {
    let encoded = UrlSearchParams::new()?;
    fields.iter().for_each(|(name, value)| encoded.append(name, value));
    Ok(encoded)
}

/// Posts `fields`, or without any gets the address.
pub async fn send(address: &str, fields: Option<&Fields>) -> Result<(Response, String), JsValue> {
    let request = RequestInit::new();
    if let Some(fields) = fields {
        request.set_method("POST");
        request.set_body(&encode(fields)?.into());
    }
    let response: Response = JsFuture::from(window().fetch_with_str_and_init(address, &request)).await?.into();
    let body = JsFuture::from(response.text()?).await?.as_string().unwrap_or_default();
    Ok((response, body))
}

/// Calls a server function.
pub async fn call<T: DeserializeOwned>(path: &str, fields: &Fields) -> Result<T, Refusal> {
    let unreachable = |_| Refusal::new(0, "Holdfast cannot be reached. Check the connection and try again.");
    let (response, body) = send(path, Some(fields)).await.map_err(unreachable)?;
    let status = response.status();
    let unreadable = |_| Refusal::new(status, format!("The request was not accepted (HTTP {status})."));
    if response.ok() {
        serde_json::from_str(&body).map_err(unreadable)
    } else {
        Err(serde_json::from_str(&body).unwrap_or_else(unreadable))
    }
}
