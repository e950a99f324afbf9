//! Controls whose state is the page's address.

use leptos::prelude::*;

use super::{Glyph, Hidden, Icon, Options, Select, with_current};
use crate::web::Location;

pub fn current_location() -> Location {
    use_context().unwrap_or_default()
}

#[component]
pub fn Filters(
    /// Parameters that filtering leaves as they are, such as the sort order.
    #[prop(optional)]
    keep: &'static [&'static str],
    children: Children,
) -> impl IntoView {
    let location = current_location();
    view! {
        <form id="filters" class="filters" role="search" data-filter="">
            {children()}
            {keep.iter().map(|&name| view! { <Hidden name value=location.get(name) /> }).collect_view()}
            <button class="apply button">"Apply"</button>
        </form>
    }
}

#[component]
pub fn SearchBox(
    label: &'static str,
    #[prop(default = "q")] name: &'static str,
    /// By default, what the address says.
    #[prop(optional, into)]
    value: Option<String>,
) -> impl IntoView {
    let value = value.unwrap_or_else(|| current_location().get(name).to_owned());
    view! {
        <span class="search">
            <Icon glyph=Glyph::Search />
            <input type="search" name=name value=value placeholder=label aria-label=label autocomplete="off" />
        </span>
    }
}

/// `any` labels the choice that does not filter.
#[component]
pub fn FilterSelect(name: &'static str, label: &'static str, any: &'static str, options: Options) -> impl IntoView {
    let value = current_location().get(name).to_owned();
    let options = with_current(any, options, &value);
    view! { <Select name label options value /> }
}

/// Typed rather than chosen, since a cluster can have more namespaces than a list should hold.
#[component]
pub fn NamespaceFilter(suggestions: Vec<std::sync::Arc<str>>) -> impl IntoView {
    let value = current_location().get("namespace").to_owned();
    view! {
        <input
            name="namespace"
            value=value
            list="namespaces"
            placeholder="Any namespace"
            aria-label="Namespace"
            autocomplete="off"
        />
        <datalist id="namespaces">
            {suggestions.into_iter().map(|namespace| view! { <option value=namespace></option> }).collect_view()}
        </datalist>
    }
}

pub const NAMESPACE_SUGGESTIONS: usize = 50;
