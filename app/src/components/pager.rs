use leptos::prelude::*;

use super::current_location;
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
