//! The cards and lists that hold rows, and what they show when there are none.

use leptos::prelude::*;

use super::{Column, NoMatch, Pager, Table, current_location};
use crate::web::Paged;

/// The one card of a list page.
pub fn list_card(content: AnyView) -> AnyView {
    view! {
        <div id="list" class="card">
            {content}
        </div>
    }
    .into_any()
}

/// A list page's table. With no rows it shows `blank`, which is `None` when the filters are to blame.
pub fn table_card<T, Row: IntoView + 'static>(
    label: &'static str,
    columns: Vec<Column>,
    Paged { items, position }: Paged<T>,
    row: fn(T) -> Row,
    blank: Option<AnyView>,
) -> AnyView {
    if items.is_empty() {
        return list_card(blank.unwrap_or_else(no_match));
    }
    let rows = items.into_iter().map(row).collect_view();
    let table = view! {
        <Table label columns>
            {rows}
        </Table>
        <Pager position />
    };
    list_card(table.into_any())
}

/// Offers this page without its filters.
pub fn no_match() -> AnyView {
    view! { <NoMatch unfiltered=current_location().path /> }.into_any()
}

/// A sentence in place of a card's content.
pub fn remark(text: &'static str) -> AnyView {
    view! { <p class="p-4 text-muted">{text}</p> }.into_any()
}

/// The items, which are `<li>`, or `blank` when there are none.
pub fn items_or(items: impl IntoIterator<Item = impl IntoView + 'static>, blank: AnyView) -> AnyView {
    let items = Vec::from_iter(items);
    if items.is_empty() { blank } else { view! { <ul class="items">{items}</ul> }.into_any() }
}
