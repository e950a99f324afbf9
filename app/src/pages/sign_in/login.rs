use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Redirect, Response},
};
use holdfast_model::access::Caller;
use holdfast_server::{Error, Holdfast};
use leptos::{prelude::*, server_fn::ServerFn};

use super::{actions::BeginProviderSignIn, passkey_button, provider};
use crate::{
    protocol::Ceremony,
    shell::{Screen, doorstep},
    web::{Location, Preferences, local_address},
};

pub async fn page(
    State(holdfast): State<Holdfast>,
    caller: Result<Caller, Error>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let next = local_address(Location::of(&uri).get("next"));
    if caller.is_ok() {
        return Redirect::to(&next).into_response();
    }
    doorstep(&Preferences::read(&headers, &holdfast), StatusCode::OK, || {
        let body = view! {
            <div class="card form p-6">
                <div>
                    <h1>"Sign in"</h1>
                    <p class="mt-1 text-muted">"See what runs in this cluster, and keep it as it is."</p>
                </div>
                {passkey_button(&holdfast, Ceremony::SignIn, next.clone())}
                {provider::button(&holdfast, "Sign in", BeginProviderSignIn::PATH, ("next", next))}
            </div>
            <div class="grid gap-2 px-1 text-muted">
                <p>
                    "New here, or lost your passkey? Ask an Admin for a link. Whoever has the cluster’s kubeconfig can print one:"
                </p>
                <pre class="whitespace-pre-wrap">"holdfast admin enroll --email you@example.com"</pre>
            </div>
        };
        Screen::new("Sign in", body)
    })
}
