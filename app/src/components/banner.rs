use leptos::prelude::*;

use super::{Glyph, Icon, Tone};

#[component]
pub fn Banner(id: &'static str, tone: Tone, #[prop(into)] title: String, children: Children) -> impl IntoView {
    let glyph = if matches!(tone, Tone::Warn | Tone::Bad) { Glyph::Alert } else { Glyph::Info };
    view! {
        <div id=id class=format!("banner {}", tone.class())>
            <Icon glyph />
            <div class="min-w-0 grow">
                <p class="font-medium">{title}</p>
                <div class="text-muted">{children()}</div>
            </div>
        </div>
    }
}
