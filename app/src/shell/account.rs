//! Who is signed in, and the menu for their appearance settings and signing out.

use holdfast_model::resources::{Density, Theme};
use leptos::{prelude::*, server_fn::ServerFn};

use crate::{
    components::*,
    pages::{API_REFERENCE, SetAppearance, SignOut},
    text::capitalized,
    web::Preferences,
};

#[component]
pub fn Account(username: String, preferences: Preferences) -> impl IntoView {
    let initial: String = username.chars().take(1).flat_map(char::to_uppercase).collect();
    let Preferences { theme, density, zone, .. } = preferences;
    view! {
        <div class="account">
            <p class="live-mark">"Live"</p>
            <button type="button" popovertarget="account-menu">
                <span class="avatar" aria-hidden="true">
                    {initial}
                </span>
                <span class="sr-only">"Account: "</span>
                <span class="truncate max-lg:sr-only">{username}</span>
            </button>
            <div id="account-menu" class="account-menu" popover="auto">
                <Form action=SetAppearance::PATH>
                    {switch("theme", &[Theme::System, Theme::Light, Theme::Dark], theme)}
                    {switch("density", &[Density::Comfortable, Density::Compact], density)}
                </Form>
                <p class="hint">"Times are in "{zone_name(&zone)}"."</p>
                <a class="button" href="/profile">
                    <Icon glyph=Glyph::Person />
                    "Your profile"
                </a>
                <a class="button" href=API_REFERENCE>
                    <Icon glyph=Glyph::File />
                    "API reference"
                </a>
                <Form action=SignOut::PATH>
                    <button class="button">
                        <Icon glyph=Glyph::Exit />
                        "Sign out"
                    </button>
                </Form>
            </div>
        </div>
    }
}

fn switch<T: ToString + PartialEq>(name: &'static str, choices: &[T], current: T) -> AnyView {
    let button = |choice: &T| {
        let (value, pressed) = (choice.to_string(), (*choice == current).to_string());
        let label = capitalized(&value);
        view! {
            <button name=name value=value aria-pressed=pressed>
                {label}
            </button>
        }
    };
    view! {
        <fieldset>
            <legend class="label mb-1.5">{capitalized(name)}</legend>
            <div class="segments flex">{choices.iter().map(button).collect_view()}</div>
        </fieldset>
    }
    .into_any()
}
