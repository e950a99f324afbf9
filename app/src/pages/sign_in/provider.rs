//! The way to the OpenID provider, and back.

use axum::{
    extract::State,
    http::{HeaderMap, HeaderValue, Uri, header::SET_COOKIE},
    response::{IntoResponse, Redirect, Response},
};
use holdfast_server::{Error, Holdfast, Visitor};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use tower_sessions::cookie::{Cookie, SameSite};

use crate::{
    components::*,
    shell::{Screen, doorstep},
    web::{Location, Preferences, Result, actions::provided, cookie},
};

/// Shows nothing while no provider is set up.
pub fn button(holdfast: &Holdfast, verb: &str, action: &'static str, field: (&'static str, String)) -> Option<AnyView> {
    let (label, (name, value)) = (format!("{verb} with {}", holdfast.provider_name()?), field);
    let form = view! {
        <Form action>
            <Hidden name value />
            <button class="button h-10 w-full">{label}</button>
        </Form>
    };
    Some(form.into_any())
}

/// It ties the provider's answer to this browser.
fn trip_cookie(holdfast: &Holdfast, trip: String) -> Cookie<'static> {
    let is_secure = holdfast.public_url().scheme() == "https";
    let name = if is_secure { "__Host-holdfast_trip" } else { "holdfast_trip" };
    Cookie::build((name, trip)).path("/").http_only(true).secure(is_secure).same_site(SameSite::Lax).build()
}

pub fn remember(holdfast: &Holdfast, trip: String) -> Result<()> {
    if let Ok(line) = HeaderValue::try_from(trip_cookie(holdfast, trip).to_string()) {
        provided::<ResponseOptions>()?.append_header(SET_COOKIE, line);
    }
    Ok(())
}

pub async fn callback(
    State(holdfast): State<Holdfast>,
    visitor: Result<Visitor, Error>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let mut spent = trip_cookie(&holdfast, String::new());
    let trip = cookie(&headers, spent.name()).unwrap_or_default();
    spent.make_removal();
    let finish =
        async || -> Result<_> { Ok(holdfast.finish_oidc(&visitor?, &trip, &Location::of(&uri).parse()?).await?) };
    let response = match finish().await {
        Ok(destination) => Redirect::to(&destination).into_response(),
        Err(refusal) => doorstep(&Preferences::read(&headers, &holdfast), refusal.status_code(), || {
            let body = view! {
                <div class="card form p-6">
                    <h1>"That did not work"</h1>
                    <p role="alert">{refusal.message}"."</p>
                    <Button label="Go back" press=Press::Visit("/login".to_owned()) />
                </div>
            };
            Screen::new("Sign in", body)
        }),
    };
    ([(SET_COOKIE, spent.to_string())], response).into_response()
}
