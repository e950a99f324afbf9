//! How the dashboard is shown to one person.

use axum::http::{HeaderMap, header::COOKIE};
use holdfast_model::{
    plans::parse_zone,
    resources::{self, Density, Theme, UserSettings},
};
use holdfast_server::Holdfast;
use jiff::tz::TimeZone;
use tower_sessions::cookie::Cookie;

use crate::protocol::ZONE_COOKIE;

#[derive(Clone, Debug)]
pub struct Preferences {
    pub theme: Theme,
    pub density: Density,
    pub zone: TimeZone,
    pub page_size: usize,
    pub poll_seconds: u32,
}

impl Preferences {
    /// The defaults, in the browser's time zone.
    pub fn read(headers: &HeaderMap, holdfast: &Holdfast) -> Self {
        let UserSettings { theme, density, ui_view_size, fetch_interval_seconds } = holdfast.user_settings();
        let zone = cookie(headers, ZONE_COOKIE).and_then(|name| parse_zone("zone", &name).ok());
        Self {
            theme,
            density,
            zone: zone.unwrap_or(TimeZone::UTC),
            page_size: ui_view_size.max(1).unsigned_abs() as usize,
            poll_seconds: fetch_interval_seconds.max(1).unsigned_abs(),
        }
    }

    pub fn overridden_by(self, own: resources::Preferences) -> Self {
        Self {
            theme: own.theme.unwrap_or(self.theme),
            density: own.density.unwrap_or(self.density),
            page_size: own.ui_view_size.map_or(self.page_size, |size| size.max(1).unsigned_abs() as usize),
            ..self
        }
    }
}

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name)?;
    Some(cookie.value().to_owned())
}
