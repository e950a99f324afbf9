//! What stands in for content that is absent, forbidden or failed.

use axum::http::StatusCode;
use leptos::prelude::*;

use super::{Glyph, Icon};
use crate::{protocol::Refusal, web::Result};

#[component]
pub fn Empty(
    glyph: Glyph,
    title: &'static str,
    #[prop(into)] detail: String,
    /// What to do about it.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty">
            <span class="emblem">
                <Icon glyph />
            </span>
            <p class="font-medium">{title}</p>
            <p class="max-w-md text-muted">{detail}</p>
            {children.map(|children| view! { <div class="mt-3">{children()}</div> })}
        </div>
    }
}

#[component]
pub fn NoMatch(#[prop(into)] unfiltered: String) -> impl IntoView {
    view! {
        <Empty glyph=Glyph::Search title="Nothing matches" detail="Try other words, or fewer filters.">
            <a class="button" href=unfiltered>
                "Clear filters"
            </a>
        </Empty>
    }
}

pub fn headline(refusal: &Refusal) -> &'static str {
    match refusal.status_code() {
        StatusCode::FORBIDDEN => "You do not have access",
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::SERVICE_UNAVAILABLE => "Not available right now",
        code if code.is_client_error() => "That was not accepted",
        _ => "Something went wrong",
    }
}

#[component]
pub fn Failure(refusal: Refusal, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let glyph = match refusal.status_code() {
        StatusCode::FORBIDDEN => Glyph::Lock,
        StatusCode::NOT_FOUND => Glyph::Search,
        _ => Glyph::Alert,
    };
    let title = headline(&refusal);
    let detail = refusal.field.map_or(refusal.message.clone(), |field| format!("{field}: {}", refusal.message));
    Empty(EmptyProps { glyph, title, detail, children })
}

/// A part of a page that may fail, or be forbidden, by itself.
pub fn or_failure(part: Result<impl IntoView + 'static>) -> AnyView {
    part.map_or_else(|refusal| view! { <Failure refusal /> }.into_any(), IntoAny::into_any)
}
