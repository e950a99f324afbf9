//! The HTML document, and the headers that go with it.

use axum::{
    http::{
        StatusCode,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS},
    },
    response::{Html, IntoResponse, Response},
};
use leptos::{nonce::Nonce, prelude::*};

use super::Screen;
use crate::{
    islands::Forms,
    web::{Preferences, assets},
};

/// cargo-leptos' `output-name`.
const BUNDLE: &str = "holdfast";
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// `content` runs inside the reactive owner, so it can provide and use context.
pub fn render(preferences: &Preferences, content: impl FnOnce() -> (StatusCode, Screen)) -> Response {
    let nonce = Nonce::new();
    let policy = format!("{POLICY}; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'");
    let (code, html) = Owner::new_root(None).with(|| {
        provide_context(nonce);
        let (code, Screen { title, body, .. }) = content();
        let root = assets::root();
        let document = view! {
            <!DOCTYPE html>
            <html lang="en" data-theme=preferences.theme.to_string() data-density=preferences.density.to_string()>
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{format!("{title} · Holdfast")}</title>
                    <link rel="icon" href=format!("{root}/favicon.svg") />
                    <link rel="stylesheet" href=format!("{root}/pkg/{BUNDLE}.css") />
                    <HydrationScripts options=LeptosOptions::builder().output_name(BUNDLE).build() islands=true root />
                </head>
                <body>
                    <Forms />
                    {body}
                </body>
            </html>
        };
        // Leptos marks the end of every list of children, even inside <title>. Only hydration would read the marks.
        (code, document.to_html().replace("<!>", ""))
    });
    let headers = [
        (CONTENT_SECURITY_POLICY, policy.as_str()),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
    ];
    (code, headers, Html(html)).into_response()
}
