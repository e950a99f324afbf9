use leptos::prelude::*;

use super::{Glyph, Icon, current_location};

/// The page above: its label and address.
pub struct Parent(String, String);

impl<Label: Into<String>, Href: Into<String>> From<(Label, Href)> for Parent {
    fn from((label, href): (Label, Href)) -> Self {
        Self(label.into(), href.into())
    }
}

#[component]
pub fn PageHeader(
    #[prop(into)] title: String,
    #[prop(optional, into)] parent: Option<Parent>,
    /// Under the title.
    #[prop(optional)]
    summary: Option<AnyView>,
    /// The page's buttons.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    view! {
        <header id="page-header" class="page-header">
            <div class="min-w-0">
                {parent
                    .map(|Parent(label, href)| {
                        view! {
                            <a class="quiet-link mb-1 whitespace-normal" href=href>
                                <Icon glyph=Glyph::Left />
                                {label}
                            </a>
                        }
                    })} <h1>{title}</h1> {summary.map(|summary| view! { <div class="summary">{summary}</div> })}
            </div>
            {children.map(|children| view! { <div class="actions">{children()}</div> })}
        </header>
    }
}

/// Links between the views of one thing, as pairs of label and path.
#[component]
pub fn Tabs(label: &'static str, tabs: Vec<(&'static str, String)>) -> impl IntoView {
    let path = current_location().path;
    let tab = |(label, href): (&'static str, String)| {
        let current = (href == path).then_some("page");
        view! {
            <a href=href aria-current=current>
                {label}
            </a>
        }
    };
    view! {
        <nav class="segments" aria-label=label>
            {tabs.into_iter().map(tab).collect_view()}
        </nav>
    }
}
