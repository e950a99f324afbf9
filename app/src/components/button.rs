use leptos::prelude::*;

use super::{Glyph, Icon};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Emphasis {
    #[default]
    Plain,
    Primary,
    Danger,
}

/// What pressing a button does.
pub enum Press {
    Submit,
    Visit(String),
    /// Opens the dialog with this ID.
    Open(String),
}

#[component]
pub fn Button(
    label: &'static str,
    #[prop(default = Press::Submit)] press: Press,
    #[prop(optional)] emphasis: Emphasis,
    #[prop(optional_no_strip, into)] glyph: Option<Glyph>,
    /// Why the caller may not use it. It stays focusable, so that the keyboard reaches the reason too.
    #[prop(optional_no_strip)]
    refusal: Option<String>,
) -> impl IntoView {
    let class = match emphasis {
        Emphasis::Plain => "button",
        Emphasis::Primary => "button primary",
        Emphasis::Danger => "button danger",
    };
    let content = (glyph.map(|glyph| view! { <Icon glyph /> }), label);
    match (refusal, press) {
        (Some(reason), _) => view! {
            <span class="explained" data-reason=reason.clone()>
                <button type="button" class="button" aria-disabled="true" aria-description=reason.clone()>
                    {content}
                </button>
            </span>
        }
        .into_any(),
        (None, Press::Submit) => view! { <button class=class>{content}</button> }.into_any(),
        (None, Press::Visit(href)) => view! {
            <a class=class href=href>
                {content}
            </a>
        }
        .into_any(),
        (None, Press::Open(dialog)) => view! {
            <button type="button" class=class command="show-modal" commandfor=dialog>
                {content}
            </button>
        }
        .into_any(),
    }
}
