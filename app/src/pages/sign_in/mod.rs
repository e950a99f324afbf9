mod actions;
mod enroll;
mod login;

pub use actions::SignOut;
use axum::{Router, routing::get};
use holdfast_server::Holdfast;
use leptos::{prelude::*, server_fn::ServerFn};

use self::actions::{BeginEnrollment, BeginSignIn, FinishEnrollment, FinishSignIn};
use crate::{
    components::*,
    islands::Passkey,
    protocol::{Ceremony, PasskeySetup},
};

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/login", get(login::page)).route("/enroll", get(enroll::page))
}

/// The island enables it.
fn passkey_button(holdfast: &Holdfast, ceremony: Ceremony, destination: String) -> AnyView {
    let (label, begin, finish) = match ceremony {
        Ceremony::Enroll => ("Create passkey", BeginEnrollment::PATH, FinishEnrollment::PATH),
        Ceremony::SignIn => ("Sign in with a passkey", BeginSignIn::PATH, FinishSignIn::PATH),
    };
    let public_origin = holdfast.public_url().origin().ascii_serialization();
    let setup =
        PasskeySetup { ceremony, begin_path: begin.into(), finish_path: finish.into(), public_origin, destination };
    view! {
        <button id="passkey" type="button" class="button primary h-10 w-full" disabled>
            <Icon glyph=Glyph::Key />
            {label}
        </button>
        <Passkey setup />
        <noscript>"Passkeys need JavaScript."</noscript>
    }
    .into_any()
}
