//! What surrounds every page.

mod account;
mod bell;
mod document;
mod navigation;
mod status;

use axum::{
    Extension,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use holdfast_server::Topic;
use leptos::prelude::*;
pub use navigation::Section;

use self::{account::Account, bell::Bell, navigation::navigation, status::StatusBanners};
use crate::{
    components::*,
    islands::Live,
    protocol::{LiveSetup, Refusal, Reveal},
    web::{Location, Preferences, Result, Visit},
};

/// A page's own part of the document.
pub struct Screen {
    title: String,
    body: AnyView,
    refusal: Option<Refusal>,
}

impl Screen {
    pub fn new(title: impl Into<String>, body: impl IntoView + 'static) -> Self {
        Self { title: title.into(), body: body.into_any(), refusal: None }
    }

    /// For a page that shows the refusal within its own frame.
    pub fn refusing(self, refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..self }
    }
}

impl Visit {
    /// Renders a page, or why it cannot be shown. It refreshes itself when one of `topics` changes.
    pub fn show(&self, section: Option<Section>, topics: &[Topic], page: impl FnOnce() -> Result<Screen>) -> Response {
        let mut reason = None;
        let response = document::render(&self.preferences, || {
            provide_context(Clock { now: self.now, zone: self.preferences.zone.clone() });
            provide_context(self.location.clone());
            let Screen { title, body, refusal } =
                page().unwrap_or_else(|refusal| failure(refusal, Some(&self.location)));
            let code = refusal.as_ref().map_or(StatusCode::OK, Refusal::status_code);
            reason = refusal.map(|refusal| Extension(refusal.reason()));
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
                        {navigation(section, &self.caller)}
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
        });
        (reason, response).into_response()
    }
}

/// Renders a page for someone who is not signed in.
pub fn doorstep(preferences: &Preferences, code: StatusCode, page: impl FnOnce() -> Screen) -> Response {
    document::render(preferences, || {
        let Screen { title, body, .. } = page();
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
    (Extension(refusal.reason()), doorstep(preferences, refusal.status_code(), || failure(refusal, None)))
        .into_response()
}

/// For a form that was sent before the page's scripts had loaded.
pub fn revealed(preferences: &Preferences, Reveal { title, advice, secret }: Reveal, back: String) -> Response {
    doorstep(preferences, StatusCode::OK, || {
        let body = view! {
            <div class="card form p-6">
                <h1>{title.clone()}</h1>
                <p class="text-muted">{advice}</p>
                <code class="secret">{secret}</code>
                <Button label="Done" press=Press::Visit(back) />
            </div>
        };
        Screen::new(title, body)
    })
}

/// `page` is what failed, if asking for it again does no harm.
fn failure(refusal: Refusal, page: Option<&Location>) -> Screen {
    let title = headline(&refusal);
    let (label, address) = match page.filter(|_| refusal.status_code() == StatusCode::SERVICE_UNAVAILABLE) {
        Some(page) => ("Try again", page.href()),
        None => ("Go to the overview", "/".to_owned()),
    };
    let body = view! {
        <h1 class="sr-only">{title}</h1>
        <div class="my-auto">
            <Failure refusal=refusal.clone()>
                <a class="button" href=address>
                    {label}
                </a>
            </Failure>
        </div>
    };
    Screen::new(title, body).refusing(refusal)
}
