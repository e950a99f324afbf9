//! What surrounds every page.

mod account;
mod bell;
mod document;
mod navigation;
mod status;

use axum::{http::StatusCode, response::Response};
use holdfast_server::Topic;
use leptos::prelude::*;
pub use navigation::Section;

use self::{account::Account, bell::Bell, navigation::Navigation, status::StatusBanners};
use crate::{
    components::*,
    islands::Live,
    protocol::{LiveSetup, Refusal},
    web::{Preferences, Result, Visit},
};

/// A page's own part of the document.
pub struct Screen {
    title: String,
    body: AnyView,
}

impl Screen {
    pub fn new(title: impl Into<String>, body: impl IntoView + 'static) -> Self {
        Self { title: title.into(), body: body.into_any() }
    }
}

impl Visit {
    /// Renders a page, or why it cannot be shown. It refreshes itself when one of `topics` changes.
    pub fn show(&self, section: Option<Section>, topics: &[Topic], page: impl FnOnce() -> Result<Screen>) -> Response {
        document::render(&self.preferences, || {
            provide_context(Clock { now: self.now, zone: self.preferences.zone.clone() });
            provide_context(self.location.clone());
            let (code, Screen { title, body }) = match page() {
                Ok(screen) => (StatusCode::OK, screen),
                Err(refusal) => (refusal.status_code(), failure(refusal)),
            };
            let setup = LiveSetup {
                topics: topics.iter().chain(&[Topic::System, Topic::Notifications]).map(ToString::to_string).collect(),
                poll_seconds: self.preferences.poll_seconds,
                now_second: self.now.as_second(),
            };
            let frame = view! {
                <div id="app" class="shell">
                    <a class="skip-link" href="#content">
                        "Skip to content"
                    </a>
                    <header class="sidebar">
                        <a class="brand" href="/">
                            <Logo />
                            "Holdfast"
                        </a>
                        <Bell unread=self.holdfast.unread_count(&self.caller) />
                        <Navigation current=section />
                        <Account username=self.caller.username.clone() preferences=self.preferences.clone() />
                    </header>
                    <main id="content">
                        <StatusBanners status=self.holdfast.status(&self.caller) />
                        {body}
                    </main>
                </div>
                <Live setup />
            };
            (code, Screen::new(title, frame))
        })
    }
}

/// Renders a page for someone who is not signed in.
pub fn doorstep(preferences: &Preferences, code: StatusCode, page: impl FnOnce() -> Screen) -> Response {
    document::render(preferences, || {
        let Screen { title, body } = page();
        let frame = view! {
            <main class="doorstep">
                <p class="brand">
                    <Logo />
                    "Holdfast"
                </p>
                {body}
            </main>
        };
        (code, Screen::new(title, frame))
    })
}

/// Renders a refusal where there is no page to put it on.
pub fn refused(preferences: &Preferences, refusal: Refusal) -> Response {
    doorstep(preferences, refusal.status_code(), || failure(refusal))
}

fn failure(refusal: Refusal) -> Screen {
    let title = headline(&refusal);
    let body = view! {
        <h1 class="sr-only">{title}</h1>
        <div class="my-auto">
            <Failure refusal>
                <a class="button" href="/">
                    "Go to the overview"
                </a>
            </Failure>
        </div>
    };
    Screen::new(title, body)
}
