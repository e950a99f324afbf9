//! How one browser shows the dashboard. They are cookies, so that the first paint is already right.

use axum::http::{
    HeaderMap, HeaderValue,
    header::{COOKIE, SET_COOKIE},
};
use holdfast_model::{
    plans::parse_zone,
    resources::{Density, Theme, UserSettings},
};
use holdfast_server::Holdfast;
use jiff::tz::TimeZone;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use serde::de::DeserializeOwned;
use tower_sessions::cookie::{Cookie, SameSite, time::Duration};

use super::actions::provided;
use crate::protocol::{Done, Refusal, ZONE_COOKIE};

const THEME_COOKIE: &str = "holdfast_theme";
const DENSITY_COOKIE: &str = "holdfast_density";

#[derive(Clone, Debug)]
pub struct Preferences {
    pub theme: Theme,
    pub density: Density,
    pub zone: TimeZone,
    pub page_size: usize,
    pub poll_seconds: u32,
}

impl Preferences {
    pub fn read(headers: &HeaderMap, holdfast: &Holdfast) -> Self {
        let UserSettings { theme, density, ui_view_size, fetch_interval_seconds } = holdfast.user_settings();
        let zone = cookie::<String>(headers, ZONE_COOKIE).and_then(|name| parse_zone("zone", &name).ok());
        Self {
            theme: cookie(headers, THEME_COOKIE).unwrap_or(theme),
            density: cookie(headers, DENSITY_COOKIE).unwrap_or(density),
            zone: zone.unwrap_or(TimeZone::UTC),
            page_size: ui_view_size.max(1).unsigned_abs() as usize,
            poll_seconds: fetch_interval_seconds.max(1).unsigned_abs(),
        }
    }
}

fn cookie<T: DeserializeOwned>(headers: &HeaderMap, name: &str) -> Option<T> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name)?;
    serde_json::from_value(cookie.value().into()).ok()
}

#[server(prefix = "/actions", endpoint = "appearance")]
pub async fn set_appearance(theme: Option<Theme>, density: Option<Density>) -> Result<Done, Refusal> {
    let response: ResponseOptions = provided()?;
    let theme = theme.map(|theme| (THEME_COOKIE, theme.to_string()));
    for choice in theme.into_iter().chain(density.map(|density| (DENSITY_COOKIE, density.to_string()))) {
        let cookie = Cookie::build(choice).path("/").same_site(SameSite::Lax).max_age(Duration::days(365));
        if let Ok(line) = HeaderValue::try_from(cookie.to_string()) {
            response.append_header(SET_COOKIE, line);
        }
    }
    Ok(Done::default())
}
