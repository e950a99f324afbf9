use leptos::prelude::*;

use crate::components::*;

const INBOX: &str = "/notifications";
const MOST_COUNTED: usize = 99;

/// It is part of every page, and so is live, or polled, as the page is.
#[component]
pub fn Bell(unread: usize) -> impl IntoView {
    let label = if unread == 0 { "Notifications".to_owned() } else { format!("Notifications, {unread} unread") };
    let count = if unread > MOST_COUNTED { format!("{MOST_COUNTED}+") } else { unread.to_string() };
    let current = (current_location().path == INBOX).then_some("page");
    view! {
        <a id="bell" class="bell" href=INBOX aria-label=label aria-current=current>
            <Icon glyph=Glyph::Bell />
            {(unread > 0).then(|| view! { <b>{count}</b> })}
        </a>
    }
}
