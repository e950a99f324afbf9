use leptos::prelude::*;

use super::{Button, Press, current_location};
use crate::{text::number, web::Position};

/// Shows nothing for a list that fits on one page.
#[component]
pub fn Pager(
    position: Position,
    /// The ID of the card to stay at, on a page with several lists.
    #[prop(optional)]
    anchor: Option<&'static str>,
) -> impl IntoView {
    let Position { parameter, page, size, total } = position;
    let last = total.min(page * size);
    let link = |label: &'static str, target: Option<usize>| match target {
        Some(page) => {
            let href = current_location().with(parameter, page).href()
                + &anchor.map(|id| format!("#{id}")).unwrap_or_default();
            view! {
                <a class="button" href=href>
                    {label}
                </a>
            }
            .into_any()
        }
        None => view! {
            <button class="button" disabled>
                {label}
            </button>
        }
        .into_any(),
    };
    (total > size).then(|| {
        view! {
            <nav class="pager" aria-label=format!("Pages of {}", anchor.unwrap_or("the list"))>
                <p>{format!("{}–{} of {}", number(position.skipped() + 1), number(last), number(total))}</p>
                {link("Previous", (page > 1).then(|| page - 1))}
                {link("Next", (last < total).then_some(page + 1))}
            </nav>
        }
    })
}

/// For a list that runs from the newest entry back, and has no count.
#[component]
pub fn CursorPager(next_cursor: Option<String>) -> impl IntoView {
    let location = current_location();
    let link = |label, cursor: &str| {
        let press = Press::Visit(location.clone().with("cursor", cursor).href());
        view! { <Button label press /> }
    };
    let newest = (!location.get("cursor").is_empty()).then(|| link("Newest", ""));
    let older = next_cursor.map(|cursor| link("Older", &cursor));
    (newest.is_some() || older.is_some()).then(|| {
        view! {
            <nav class="pager justify-end" aria-label="Pages of the list">
                {newest}
                {older}
            </nav>
        }
    })
}
