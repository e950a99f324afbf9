//! Forms are sent as text, so a chosen file is read into the textarea of its form.

use leptos::prelude::document;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, Event};

use super::{
    dom::{closest, find_in, listen, target},
    problems,
};
use crate::protocol::Refusal;

/// As much as a request may hold.
const MAX_BYTES: f64 = 1_048_576.0;

pub fn start() {
    listen(&document(), "change", |event| _ = chosen(&event));
}

fn chosen(event: &Event) -> Option<()> {
    let input = closest(&target(event)?, "input[type=file]")?;
    let files = js_sys::Reflect::get(&input, &"files".into()).ok()?;
    let file: Blob = js_sys::Reflect::get_u32(&files, 0).ok()?.dyn_into().ok()?;
    let form = closest(&input, "form")?;
    let textarea = find_in(&form, "textarea").into_iter().next()?;
    problems::clear(&form);
    if file.size() > MAX_BYTES {
        problems::show(&form, &Refusal::new(0, "That file is too large."));
        return None;
    }
    spawn_local(async move {
        match JsFuture::from(file.text()).await {
            Ok(text) => _ = js_sys::Reflect::set(&textarea, &"value".into(), &text),
            Err(_) => problems::show(&form, &Refusal::new(0, "That file cannot be read.")),
        }
    });
    Some(())
}
