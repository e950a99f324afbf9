//! The signed-in person's own account.

use axum::{Router, response::Response, routing::get};
use holdfast_model::resources::{Density, Preferences, Theme};
use holdfast_server::{Holdfast, Topic};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::access::users::{ways_in, why};
use crate::{
    components::*,
    protocol::{Done, Refusal},
    shell::Screen,
    text::{capitalized, typed_number},
    web::{Visit, actions::signed_in},
};

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/profile", get(page))
}

/// One switch of the account menu.
#[server(prefix = "/actions", endpoint = "appearance")]
pub async fn set_appearance(theme: Option<Theme>, density: Option<Density>) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let own = holdfast.preferences(&caller);
    let chosen = Preferences { theme: theme.or(own.theme), density: density.or(own.density), ..own };
    holdfast.set_preferences(&caller, chosen).await?;
    Ok(Done::default())
}

#[server(prefix = "/actions", endpoint = "preferences")]
pub async fn save_preferences(
    theme: Option<Theme>,
    density: Option<Density>,
    rows: Option<String>,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let ui_view_size = rows.map(|rows| typed_number("preferences.uiViewSize", &rows)).transpose()?;
    holdfast.set_preferences(&caller, Preferences { theme, density, ui_view_size }).await?;
    Ok(Done::saying("Preferences saved"))
}

async fn page(visit: Visit) -> Response {
    visit.show(None, &[Topic::Access], || {
        let account = visit.holdfast.account(&visit.caller, &visit.caller.user_id)?;
        let rights = why::button(&account.user.id, "What you may do");
        let body = view! {
            <PageHeader title="Your profile" summary=account.user.username.clone().into_any()>
                {rights}
            </PageHeader>
            <div id="columns" class="with-aside">
                <div class="stack">{ways_in::cards(&visit, &account)}</div>
                {preferences(&visit, account.preferences)}
            </div>
            <RevealDialog />
        };
        Ok(Screen::new("Your profile", body))
    })
}

fn choice<T: VariantArray + std::fmt::Display>(name: &'static str, own: Option<T>, default: T) -> AnyView {
    let options = with_current(&format!("Default ({default})"), options(T::VARIANTS, |value| capitalized(value)), "");
    view! { <Select name options value=own.map(|own| own.to_string()).unwrap_or_default() /> }.into_any()
}

fn preferences(visit: &Visit, own: Preferences) -> AnyView {
    let defaults = visit.holdfast.user_settings();
    let (theme, density) =
        (choice("theme", own.theme, defaults.theme), choice("density", own.density, defaults.density));
    let (rows, placeholder) =
        (own.ui_view_size.map(|rows| rows.to_string()), format!("Default ({})", defaults.ui_view_size));
    view! {
        <Card id="preferences" title="Preferences">
            <Form action=SavePreferences::PATH class="form p-4">
                <Field label="Theme">{theme}</Field>
                <Field label="Density">{density}</Field>
                <Field label="Rows on a page" path="preferences.uiViewSize">
                    <input type="number" name="rows" value=rows placeholder=placeholder />
                </Field>
                <div>
                    <Button label="Save preferences" />
                </div>
            </Form>
        </Card>
    }
    .into_any()
}
