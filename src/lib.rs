//! The WASM entry point.
#![cfg(feature = "hydrate")]

// Links the islands, which nothing here names.
use holdfast_app as _;

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
