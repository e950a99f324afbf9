//! The browser's half of a WebAuthn ceremony.

use js_sys::{Error, JSON, Object, Reflect};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::{
    dom::{find, listen, set_attribute, set_text},
    http,
};
use crate::protocol::{Ceremony, Challenge, Done, PasskeySetup, Refusal};

const PROBLEM: &str = "#passkey-problem";

// web-sys has the JSON forms only among its unstable APIs.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = PublicKeyCredential, js_name = parseCreationOptionsFromJSON)]
    fn parse_creation_options(json: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = PublicKeyCredential, js_name = parseRequestOptionsFromJSON)]
    fn parse_request_options(json: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["navigator", "credentials"])]
    async fn create(options: &Object) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["navigator", "credentials"])]
    async fn get(options: &Object) -> Result<JsValue, JsValue>;
}

pub fn start(setup: PasskeySetup) {
    if let Some(field) = find("input[name=link]") {
        set_attribute(&field, "value", Some(&link_token()));
    }
    let Some(button) = find("#passkey") else { return };
    let (origin, public) = (window().origin(), &setup.public_origin);
    if origin != *public {
        let advice = "Open it there, or start Holdfast with another --public-url.";
        return set_text(PROBLEM, &format!("This page is at {origin}, but passkeys work only at {public}. {advice}"));
    }
    set_attribute(&button, "disabled", None);
    listen(&button.clone(), "click", move |_| {
        let (setup, button) = (setup.clone(), button.clone());
        set_attribute(&button, "disabled", Some(""));
        set_text(PROBLEM, "");
        spawn_local(async move {
            match perform(&setup).await {
                // Replacing takes the enrolment token out of the history.
                Ok(_) => _ = window().location().replace(&setup.destination),
                Err(refusal) => {
                    set_text(PROBLEM, &refusal.message);
                    set_attribute(&button, "disabled", None);
                }
            }
        });
    });
}

fn link_token() -> String {
    window().location().hash().unwrap_or_default().trim_start_matches('#').to_owned()
}

async fn perform(setup: &PasskeySetup) -> Result<Done, Refusal> {
    let challenge: Challenge = http::call(&setup.begin_path, &vec![("token".to_owned(), link_token())]).await?;
    let credential = ask_authenticator(setup.ceremony, &challenge.options).await.map_err(explain)?;
    let answer = vec![("ceremony".to_owned(), challenge.id), ("credential".to_owned(), credential)];
    http::call(&setup.finish_path, &answer).await
}

async fn ask_authenticator(ceremony: Ceremony, options: &str) -> Result<String, JsValue> {
    let json = JSON::parse(options)?;
    let wrap = |public_key: JsValue| {
        let request = Object::new();
        Reflect::set(&request, &"publicKey".into(), &public_key).map(|_| request)
    };
    let credential = match ceremony {
        Ceremony::Enroll | Ceremony::Add => create(&wrap(parse_creation_options(&json)?)?).await?,
        Ceremony::SignIn => get(&wrap(parse_request_options(&json)?)?).await?,
    };
    Ok(JSON::stringify(&credential)?.into())
}

fn explain(error: JsValue) -> Refusal {
    let error: Error = error.unchecked_into();
    let message = match String::from(error.name()).as_str() {
        "NotAllowedError" => "No passkey was used: the prompt was closed or timed out.".to_owned(),
        "InvalidStateError" => "This device already has a passkey for you.".to_owned(),
        "ReferenceError" | "TypeError" => "Passkeys need a current browser, and HTTPS or localhost.".to_owned(),
        _ => error.message().into(),
    };
    Refusal::new(0, message)
}
