//! The only components that run in the browser. Each is one empty element, so any build of the WASM hydrates it.
#![cfg_attr(not(feature = "hydrate"), allow(unused_variables, reason = "only the browser reads an island's setup"))]

use leptos::prelude::*;

#[cfg(feature = "hydrate")]
use crate::browser;
use crate::protocol::{LiveSetup, PasskeySetup};

/// Sends every form of the page without leaving it, and shows toasts.
#[island]
pub fn Forms() -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::forms::start();
    view! { <div id="toasts" role="status"></div> }
}

/// Keeps the page and its times current.
#[island]
pub fn Live(setup: LiveSetup) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::live::start(setup);
    view! { <div id="offline" role="status"></div> }
}

/// Runs a passkey ceremony when the button `#passkey` is pressed.
#[island]
pub fn Passkey(setup: PasskeySetup) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::passkey::start(setup);
    view! { <p id="passkey-problem" class="problem" role="alert"></p> }
}
