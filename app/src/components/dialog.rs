use leptos::prelude::*;

use super::{Button, Emphasis, Glyph, Press, Problem};

/// A button that asks before it acts. The children say what will happen, and hold the form's fields.
#[component]
pub fn Dialog(
    #[prop(into)] id: String,
    /// On the button that opens it.
    label: &'static str,
    #[prop(optional)] opener: Emphasis,
    #[prop(optional, into)] glyph: Option<Glyph>,
    #[prop(optional_no_strip)] refusal: Option<String>,
    #[prop(into)] title: String,
    action: &'static str,
    /// On the button that acts, where that differs from `label`.
    #[prop(optional)]
    confirm: Option<&'static str>,
    /// It removes something, or lifts a protection.
    #[prop(optional)]
    danger: bool,
    children: Children,
) -> impl IntoView {
    let emphasis = if danger { Emphasis::Danger } else { Emphasis::Primary };
    let dialog = refusal.is_none().then(|| {
        view! {
            <dialog id=id.clone() aria-label=title.clone()>
                <form method="post" action=action class="form">
                    <h2>{title.clone()}</h2>
                    {children()}
                    <Problem />
                    <footer>
                        <button type="button" class="button" command="close" commandfor=id.clone()>
                            "Go back"
                        </button>
                        <Button label=confirm.unwrap_or(label) emphasis />
                    </footer>
                </form>
            </dialog>
        }
    });
    view! {
        <Button label press=Press::Open(id) emphasis=opener glyph refusal />
        {dialog}
    }
}

/// Where the browser shows a link or a token that an action has made. A page with such an action needs one.
#[component]
pub fn RevealDialog() -> impl IntoView {
    view! {
        <dialog id="reveal" aria-labelledby="reveal-title">
            <form class="form">
                <h2 id="reveal-title"></h2>
                <p id="reveal-advice"></p>
                <code id="reveal-secret" class="secret"></code>
                <footer>
                    <button id="reveal-copy" type="button" class="button primary">
                        "Copy"
                    </button>
                    <button type="button" class="button" command="close" commandfor="reveal">
                        "Done"
                    </button>
                </footer>
            </form>
        </dialog>
    }
}
