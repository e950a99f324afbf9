//! Forms work without this, by loading a page. With it they work in place:
//!
//! - a form that posts to a server function shows the refusal or the result;
//! - `form[data-filter]` puts its fields into the address as they are typed;
//! - `form[data-draft]` is rendered again as it is typed, and when one of its other buttons is pressed.

use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Element, Event, HtmlDialogElement, HtmlFormElement, KeyboardEvent, SubmitEvent};

use super::{
    clock,
    dom::{closest, find, focus, listen, set_attribute, target},
    http::{self, Fields},
    problems, refresh, reveal, toast, upload,
};
use crate::protocol::{ACTIONS_PATH, Done};

const BUSY: &str = "aria-busy";

pub fn start() {
    listen(&document(), "submit", |event| _ = submitted(event.unchecked_ref()));
    listen(&document(), "input", |event| _ = edited(&event));
    listen(&document(), "close", |event| _ = dismissed(&event));
    listen(&document(), "keydown", |event| _ = search_on_slash(&event));
    // The back button can bring a page back as it was left: in the middle of an action.
    listen(&window(), "pageshow", |_| busy_form().iter().for_each(|form| set_attribute(form, BUSY, None)));
    upload::start();
    listen(&document(), "click", |event| _ = reveal::copy(&event));
    clock::share_zone();
    toast::show_carried();
}

pub fn busy_form() -> Option<Element> {
    find("form[aria-busy]")
}

fn submitted(event: &SubmitEvent) -> Option<()> {
    let form: HtmlFormElement = target(event)?.dyn_into().ok()?;
    event.prevent_default();
    if form.has_attribute("data-filter") {
        return apply_filter(&form);
    }
    if form.has_attribute(BUSY) {
        return None;
    }
    let of_button = |name| event.submitter()?.get_attribute(name);
    let path = of_button("formaction").or_else(|| form.get_attribute("action"))?;
    let pressed = Fields::from_iter(of_button("name").zip(of_button("value")));
    set_attribute(&form, BUSY, Some("true"));
    spawn_local(async move {
        if path.starts_with(ACTIONS_PATH) {
            act(&form, &path, pressed).await;
        } else {
            refresh::with_step(pressed).await;
            set_attribute(&form, BUSY, None);
        }
    });
    Some(())
}

async fn act(form: &HtmlFormElement, path: &str, pressed: Fields) {
    problems::clear(form);
    refresh::supersede();
    match http::call(path, &[http::fields_of(form), pressed].concat()).await {
        Ok(Done { destination: Some(destination), toast, .. }) => {
            toast.iter().for_each(|text| toast::carry(text));
            _ = window().location().assign(&destination);
            return;
        }
        Ok(Done { destination: None, toast, reveal }) => {
            if let Some(dialog) = closest(form, "dialog") {
                dialog.unchecked_ref::<HtmlDialogElement>().close();
            }
            refresh::now().await;
            form.reset();
            toast.iter().for_each(|text| toast::show(text));
            reveal.iter().for_each(reveal::show);
        }
        Err(refusal) => {
            problems::show(form, &refusal);
            // Live updates were held back meanwhile.
            spawn_local(refresh::now());
        }
    }
    set_attribute(form, BUSY, None);
}

fn edited(event: &Event) -> Option<()> {
    let control = target(event)?;
    if let Some(field) = closest(&control, "[data-field]") {
        problems::clear(&field);
    }
    let form = closest(&control, "form")?;
    if form.has_attribute("data-filter") {
        apply_filter(form.unchecked_ref())?;
    } else if form.has_attribute("data-draft") {
        refresh::after_typing();
    }
    Some(())
}

/// A dialog stood still while it was open, and now catches up.
fn dismissed(event: &Event) -> Option<()> {
    problems::clear(&target(event)?);
    busy_form().is_none().then(|| spawn_local(refresh::now()))
}

fn apply_filter(form: &HtmlFormElement) -> Option<()> {
    let mut fields = http::fields_of(form);
    fields.retain(|(_, value)| !value.is_empty());
    let query = String::from(http::encode(&fields).ok()?.to_string());
    let address = if query.is_empty() { window().location().pathname().ok()? } else { format!("?{query}") };
    window().history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(&address)).ok()?;
    refresh::after_typing();
    Some(())
}

fn search_on_slash(event: &Event) -> Option<()> {
    let is_typing = closest(&target(event)?, "input, textarea, select, dialog").is_some();
    if !is_typing && event.dyn_ref::<KeyboardEvent>()?.key() == "/" {
        focus(&find("form[data-filter] [type=search]")?);
        event.prevent_default();
    }
    Some(())
}
