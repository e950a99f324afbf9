//! Times are written by the server, in the viewer's zone, and always name that zone.

use jiff::{Timestamp, tz::TimeZone};
use leptos::prelude::*;

use crate::relative_time::relative_time;

#[derive(Clone)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: TimeZone,
}

pub fn clock() -> Clock {
    use_context().unwrap_or(Clock { now: Timestamp::UNIX_EPOCH, zone: TimeZone::UTC })
}

pub fn zone_name(zone: &TimeZone) -> String {
    zone.iana_name().unwrap_or("UTC").to_owned()
}

fn exact(at: Timestamp, zone: &TimeZone) -> String {
    at.to_zoned(zone.clone()).strftime("%Y-%m-%d %H:%M:%S %:Q (%:z)").to_string()
}

/// Such as "5 min ago" or "in 3 days", with the exact time on hover.
#[component]
pub fn Ago(at: Timestamp) -> impl IntoView {
    let Clock { now, zone } = clock();
    view! {
        <time datetime=format!("{at:.0}") title=exact(at, &zone) data-relative="">
            {relative_time(at.as_second() - now.as_second())}
        </time>
    }
}

/// Such as "Fri 8 Jan, 16:00 CET".
pub fn moment_text(at: Timestamp, zone: &TimeZone) -> String {
    let local = at.to_zoned(zone.clone());
    let is_this_year = local.year() == clock().now.to_zoned(zone.clone()).year();
    local.strftime(if is_this_year { "%a %-d %b, %H:%M %Z" } else { "%a %-d %b %Y, %H:%M %Z" }).to_string()
}

#[component]
pub fn Moment(
    at: Timestamp,
    /// By default the viewer's, which is on hover either way.
    #[prop(optional)]
    zone: Option<TimeZone>,
) -> impl IntoView {
    let viewer = clock();
    let text = moment_text(at, zone.as_ref().unwrap_or(&viewer.zone));
    view! {
        <time datetime=format!("{at:.0}") title=exact(at, &viewer.zone)>
            {text}
        </time>
    }
}

/// A `<datalist>` with the ID `zones`.
#[component]
pub fn ZoneSuggestions() -> impl IntoView {
    let mut names: Vec<String> = jiff::tz::db().available().map(|name| name.to_string()).collect();
    names.retain(|name| name == "UTC" || (name.contains('/') && !name.starts_with("Etc/")));
    names.sort_unstable();
    view! {
        <datalist id="zones">
            {names.into_iter().map(|name| view! { <option value=name></option> }).collect_view()}
        </datalist>
    }
}
