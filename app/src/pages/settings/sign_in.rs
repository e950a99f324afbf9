use axum::response::Response;
use holdfast_model::{access::Action, resources::OidcSettings};
use holdfast_server::OIDC_CALLBACK_PATH;
use leptos::{prelude::*, server_fn::ServerFn};

use super::{
    actions::{SetProvider, SetSessions},
    parts::{SettingsCard, header},
};
use crate::{
    components::*,
    pages::access::choices::grantable_roles,
    shell::{Screen, Section},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Settings), &[], || {
        let (config, refusal) =
            (visit.holdfast.settings(&visit.caller)?.config, visit.obstacle(Action::ChangeSettings));
        let hours = config.sessions.lifetime_hours.to_string();
        let body = view! {
            {header()}
            <div id="columns" class="with-aside">
                {provider(&visit, config.oidc, refusal.clone())}
                <SettingsCard id="sessions" title="Sessions" action=SetSessions::PATH save="Save sessions" refusal>
                    <Field
                        label="Hours that a session lasts"
                        path="sessions.lifetimeHours"
                        hint="For sign-ins from now on."
                    >
                        <Input name="hours" kind="number" value=hours />
                    </Field>
                </SettingsCard>
            </div>
        };
        Ok(Screen::new("Sign-in settings", body))
    })
}

fn provider(visit: &Visit, oidc: OidcSettings, refusal: Option<String>) -> AnyView {
    let OidcSettings { enabled, google_client_id, issuer, allowed_domains, default_role } = oidc;
    let (callback, role) = (visit.holdfast.origin() + OIDC_CALLBACK_PATH, default_role.unwrap_or_default());
    let roles = with_current("None", grantable_roles(visit).map(|role| (role.id, role.terms.name)).collect(), &role);
    let secret_hint = "Kept in a Secret and never shown. Leave it empty to keep it; a new issuer needs it again.";
    let domain_hint = "People from these need no invitation. For Google, the account must belong to that Workspace.";
    view! {
        <SettingsCard
            id="provider"
            title="Google, or another OpenID provider"
            action=SetProvider::PATH
            save="Save provider"
            refusal
        >
            <Choice name="enabled" value="true" checked=enabled label="Let people sign in with it" />
            <div class="field">
                <p class="label">"Redirect URI to register there"</p>
                <code class="secret">{callback}</code>
            </div>
            <Field label="Issuer" path="oidc.issuer">
                <Input name="issuer" value=issuer />
            </Field>
            <Field label="Client ID" path="oidc.googleClientID">
                <Input name="client_id" value=google_client_id />
            </Field>
            <Field label="Client secret" hint=secret_hint>
                <Input name="client_secret" kind="password" />
            </Field>
            <div class="grid gap-4 sm:grid-cols-2">
                <Field label="Allowed domains" path="oidc.allowedDomains" hint=domain_hint>
                    <Input name="domains" value=allowed_domains.join(", ") placeholder="None: invitations only" />
                </Field>
                <Field label="Their role" path="oidc.defaultRole">
                    <Select name="default_role" options=roles value=role />
                </Field>
            </div>
        </SettingsCard>
    }
    .into_any()
}
