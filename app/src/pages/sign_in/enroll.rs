//! The link's token is in the fragment, which only the browser sees.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use holdfast_server::Holdfast;
use leptos::{prelude::*, server_fn::ServerFn};

use super::{actions::BeginProviderEnrollment, passkey_button, provider};
use crate::{
    protocol::Ceremony,
    shell::{Screen, doorstep},
    web::Preferences,
};

pub async fn page(State(holdfast): State<Holdfast>, headers: HeaderMap) -> Response {
    doorstep(&Preferences::read(&headers, &holdfast), StatusCode::OK, || {
        let body = view! {
            <div class="card form p-6">
                <div>
                    <h1>"Welcome to Holdfast"</h1>
                    <p class="mt-1 text-muted">
                        "Create a passkey on this device, and you are signed in. "
                        "There is no password, and this link works once."
                    </p>
                </div>
                {passkey_button(&holdfast, Ceremony::Enroll, "/".to_owned())}
                {provider::button(&holdfast, "Continue", BeginProviderEnrollment::PATH, ("link", String::new()))}
            </div>
            <p class="text-center text-muted">
                "Have one already? "<a class="link" href="/login">
                    "Sign in"
                </a>
            </p>
        };
        Screen::new("Create a passkey", body)
    })
}
