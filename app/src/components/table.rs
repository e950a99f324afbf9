use leptos::prelude::*;

use super::{Glyph, Icon, current_location};

pub struct Column {
    title: &'static str,
    class: Option<&'static str>,
    /// The value of the `sort` parameter, and whether the list is in that order now.
    sort: Option<(String, bool)>,
}

impl Column {
    pub fn new(title: &'static str) -> Self {
        Self { title, class: None, sort: None }
    }

    /// Left out on a narrow screen, along with the cells that have the class `wide`.
    pub fn wide(title: &'static str) -> Self {
        Self { class: Some("wide"), ..Self::new(title) }
    }

    pub fn sorts<T: ToString + PartialEq>(self, by: T, current: T) -> Self {
        Self { sort: Some((by.to_string(), by == current)), ..self }
    }

    fn heading(self) -> AnyView {
        let Self { title, class, sort } = self;
        let Some((by, is_current)) = sort else {
            return view! {
                <th scope="col" class=class>
                    {title}
                </th>
            }
            .into_any();
        };
        let location = current_location();
        let is_reversed = location.get("reverse") == "true";
        let (order, glyph) = if is_reversed { ("descending", Glyph::ArrowDown) } else { ("ascending", Glyph::ArrowUp) };
        let reverse = if is_current && !is_reversed { "true" } else { "" };
        let href = location.with("page", "").with("sort", by).with("reverse", reverse).href();
        view! {
            <th scope="col" class=class aria-sort=is_current.then_some(order)>
                <a href=href>{title}{is_current.then(|| view! { <Icon glyph /> })}</a>
            </th>
        }
        .into_any()
    }
}

/// The children are its rows. Give each an `id`, so that it keeps its focus when the list changes.
#[component]
pub fn Table(label: &'static str, columns: Vec<Column>, children: Children) -> impl IntoView {
    view! {
        <table aria-label=label>
            <thead>
                <tr>{columns.into_iter().map(Column::heading).collect_view()}</tr>
            </thead>
            <tbody>{children()}</tbody>
        </table>
    }
}
