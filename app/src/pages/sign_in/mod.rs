mod actions;
mod enroll;
mod login;
mod provider;

pub use actions::{BeginLink, SignOut};
use axum::{Router, routing::get};
use holdfast_server::{Holdfast, OIDC_CALLBACK_PATH};
use leptos::{prelude::*, server_fn::ServerFn};

use self::actions::{BeginAnotherPasskey, BeginEnrollment, BeginSignIn, FinishEnrollment, FinishSignIn};
use crate::{
    components::*,
    islands::Passkey,
    protocol::{Ceremony, PasskeySetup},
};

pub fn routes() -> Router<Holdfast> {
    Router::new()
        .route("/login", get(login::page))
        .route("/enroll", get(enroll::page))
        .route(OIDC_CALLBACK_PATH, get(provider::callback))
}

/// The island enables it.
pub fn passkey_button(holdfast: &Holdfast, ceremony: Ceremony, destination: String) -> AnyView {
    let (label, begin, finish) = match ceremony {
        Ceremony::Enroll => ("Create passkey", BeginEnrollment::PATH, FinishEnrollment::PATH),
        Ceremony::Add => ("Add a passkey", BeginAnotherPasskey::PATH, FinishEnrollment::PATH),
        Ceremony::SignIn => ("Sign in with a passkey", BeginSignIn::PATH, FinishSignIn::PATH),
    };
    let public_origin = holdfast.origin();
    let class = if ceremony == Ceremony::Add { "button" } else { "button primary h-10 w-full" };
    let setup =
        PasskeySetup { ceremony, begin_path: begin.into(), finish_path: finish.into(), public_origin, destination };
    view! {
        <button id="passkey" type="button" class=class disabled>
            <Icon glyph=Glyph::Key />
            {label}
        </button>
        <Passkey setup />
        <noscript>"Passkeys need JavaScript."</noscript>
    }
    .into_any()
}
