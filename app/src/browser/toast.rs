use leptos::prelude::{document, window};
use wasm_bindgen_futures::spawn_local;
use web_sys::Storage;

use super::dom::{find, sleep};

const SHOWN_MS: i32 = 5000;
const STORAGE_KEY: &str = "holdfast-toast";

pub fn show(text: &str) {
    let Some((region, toast)) = find("#toasts").zip(document().create_element("p").ok()) else { return };
    toast.set_text_content(Some(text));
    _ = region.append_child(&toast);
    spawn_local(async move {
        sleep(SHOWN_MS).await;
        toast.remove();
    });
}

/// Keeps a toast for the next page.
pub fn carry(text: &str) {
    if let Some(storage) = storage() {
        _ = storage.set_item(STORAGE_KEY, text);
    }
}

pub fn show_carried() {
    if let Some(storage) = storage()
        && let Ok(Some(text)) = storage.get_item(STORAGE_KEY)
    {
        _ = storage.remove_item(STORAGE_KEY);
        show(&text);
    }
}

fn storage() -> Option<Storage> {
    window().session_storage().ok().flatten()
}
