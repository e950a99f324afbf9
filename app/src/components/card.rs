use leptos::prelude::*;

/// A titled region of a page.
#[component]
pub fn Card(
    id: &'static str,
    title: &'static str,
    /// Beside the title: a count, a link or a button.
    #[prop(optional)]
    aside: Option<AnyView>,
    children: Children,
) -> impl IntoView {
    view! {
        <section id=id class="card" aria-label=title>
            <header>
                <h2>{title}</h2>
                {aside}
            </header>
            {children()}
        </section>
    }
}

/// A card's link to the whole list.
pub fn see_all(label: &'static str, href: impl Into<String>) -> AnyView {
    view! {
        <a class="quiet-link" href=href.into()>
            {label}
        </a>
    }
    .into_any()
}

/// One entry of a `<dl>`.
#[component]
pub fn Fact(term: &'static str, children: Children) -> impl IntoView {
    view! {
        <div>
            <dt>{term}</dt>
            <dd>{children()}</dd>
        </div>
    }
}
