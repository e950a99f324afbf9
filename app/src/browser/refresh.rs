//! Has the server render the page again, and shows the result in place.
//!
//! A page with a `form[data-draft]` is rendered from that form, so what the user has entered is part of it.

use std::cell::{Cell, RefCell};

use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DomParser, HtmlFormElement, SupportedType};

use super::{
    dom::{find, sleep},
    http::{self, Fields},
    morph::{morph, morph_attributes},
};

const TYPING_PAUSE_MS: i32 = 150;

thread_local! {
    /// Only the latest request may change the page.
    static LATEST: Cell<u32> = const { Cell::new(0) };
    /// The draft's button that was pressed. It goes with every request until an answer has been shown.
    static STEP: RefCell<Fields> = const { RefCell::new(Vec::new()) };
}

/// A failure leaves the page as it is; the live stream is what reports being offline.
pub async fn now() {
    _ = render(supersede()).await;
}

pub fn after_typing() {
    let turn = supersede();
    spawn_local(async move {
        sleep(TYPING_PAUSE_MS).await;
        if turn == LATEST.get() {
            _ = render(turn).await;
        }
    });
}

pub async fn with_step(step: Fields) {
    STEP.set(step);
    now().await;
}

/// Discards the answers that are on their way.
pub fn supersede() -> u32 {
    LATEST.set(LATEST.get().wrapping_add(1));
    LATEST.get()
}

async fn render(turn: u32) -> Result<(), JsValue> {
    let location = window().location();
    let draft = find("form[data-draft]").map(JsCast::unchecked_into::<HtmlFormElement>);
    let fields = draft.as_ref().map(|form| [http::fields_of(form), STEP.with_borrow(Clone::clone)].concat());
    let (response, html) = http::send(&location.href()?, fields.as_ref()).await?;
    if turn != LATEST.get() {
        return Ok(());
    }
    if response.redirected() {
        return location.assign(&response.url());
    }
    show(&html)?;
    if let Some(draft) = draft.filter(|_| !STEP.take().is_empty()) {
        // A step changes values, and controls that the user has touched show new ones only after a reset.
        draft.reset();
    }
    Ok(())
}

fn show(html: &str) -> Result<(), JsValue> {
    let fresh = DomParser::new()?.parse_from_string(html, SupportedType::TextHtml)?;
    // A proxy's error page has no #app.
    if let Some((old, new)) = find("#app").zip(fresh.get_element_by_id("app")) {
        morph(&old, &new);
        document().set_title(&fresh.title());
        if let Some((old, new)) = document().document_element().zip(fresh.document_element()) {
            morph_attributes(&old, &new);
        }
    }
    Ok(())
}
