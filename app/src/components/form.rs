use leptos::prelude::*;

/// Posts to a server function.
#[component]
pub fn Form(action: &'static str, #[prop(default = "form")] class: &'static str, children: Children) -> impl IntoView {
    view! {
        <form method="post" action=action class=class>
            {children()}
            <Problem />
        </form>
    }
}

/// Where the browser puts a refusal.
#[component]
pub fn Problem() -> impl IntoView {
    view! { <p class="problem" role="alert"></p> }
}

#[component]
pub fn Hidden(name: &'static str, #[prop(into)] value: String) -> impl IntoView {
    view! { <input type="hidden" name=name value=value /> }
}
