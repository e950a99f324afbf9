//! Shows a link or a token once. The next refresh after its dialog closes takes it out of the page.

use wasm_bindgen::prelude::*;
use web_sys::{Event, HtmlDialogElement};

use super::{
    dom::{closest, find, set_text, target},
    toast,
};
use crate::protocol::Reveal;

const SECRET: &str = "#reveal-secret";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "clipboard"], js_name = writeText)]
    async fn write_text(text: &str) -> Result<JsValue, JsValue>;
}

pub fn show(reveal: &Reveal) {
    set_text("#reveal-title", &reveal.title);
    set_text("#reveal-advice", &reveal.advice);
    set_text(SECRET, &reveal.secret);
    _ = find("#reveal").map(|dialog| dialog.unchecked_into::<HtmlDialogElement>().show_modal());
}

pub fn copy(click: &Event) -> Option<()> {
    closest(&target(click)?, "#reveal-copy")?;
    let secret = find(SECRET)?.text_content()?;
    wasm_bindgen_futures::spawn_local(async move {
        toast::show(if write_text(&secret).await.is_ok() { "Copied" } else { "Select the text, and copy it by hand" });
    });
    Some(())
}
