use js_sys::{Array, Date, Intl::DateTimeFormat, Object, Reflect};
use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::HtmlDocument;

use super::dom::{find, find_in, sleep};
use crate::{protocol::ZONE_COOKIE, relative_time::relative_time};

const TICK_MS: i32 = 10_000;

/// Tells the server in which zone to show times.
pub fn share_zone() {
    let options = DateTimeFormat::new(&Array::new(), &Object::new()).resolved_options();
    if let Some(zone) = Reflect::get(&options, &"timeZone".into()).ok().and_then(|zone| zone.as_string()) {
        let cookie = format!("{ZONE_COOKIE}={zone}; Path=/; Max-Age=31536000; SameSite=Lax");
        _ = document().unchecked_ref::<HtmlDocument>().set_cookie(&cookie);
    }
}

/// Goes by the server's clock, since the browser's may be wrong.
pub async fn keep_times_fresh(server_second: i64) {
    let browser_second = || (Date::now() / 1000.0) as i64;
    let skew = server_second - browser_second();
    while let Some(app) = find("#app") {
        for time in find_in(&app, "time[data-relative]") {
            let second = (Date::parse(&time.get_attribute("datetime").unwrap_or_default()) / 1000.0) as i64;
            time.set_text_content(Some(&relative_time(second - browser_second() - skew)));
        }
        sleep(TICK_MS).await;
    }
}
