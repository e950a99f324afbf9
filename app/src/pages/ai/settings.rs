use axum::response::Response;
use holdfast_model::{
    access::Action,
    ai::AiSettingsView,
    resources::{AiProvider, AiSettings},
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::{
    actions::{RemoveAiKey, SetAiSettings},
    preview,
};
use crate::{
    components::*,
    pages::settings::parts::{SettingsCard, tabs},
    shell::{Screen, Section},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    let (view, preview) = tokio::join!(visit.holdfast.ai_settings(&visit.caller), preview::read(&visit));
    visit.show(Some(Section::Settings), &[], || {
        let AiSettingsView { settings, has_key, problem } = view?;
        let refusal = visit.obstacle(Action::ChangeSettings);
        let problem = problem.map(|problem| {
            view! {
                <Banner id="ai-problem" tone=Tone::Warn title="No summary can be written">
                    {problem}
                </Banner>
            }
        });
        let summary = "A language model describes applications, changes and incidents. It decides nothing".into_any();
        let body = view! {
            <PageHeader title="Settings" summary />
            {tabs()}
            {problem}
            <div id="columns" class="grid items-start gap-4 lg:grid-cols-[24rem_minmax(0,1fr)]">
                {form(settings, has_key, refusal)}
                {preview::card(preview)}
            </div>
        };
        Ok(Screen::new("AI summaries", body))
    })
}

fn provider_choice(provider: AiProvider, current: Option<AiProvider>) -> AnyView {
    let label = match provider {
        AiProvider::Anthropic => "Anthropic",
        AiProvider::Gemini => "Gemini",
        AiProvider::OpenAi => "OpenAI, or compatible such as Ollama",
    };
    let detail = format!("{} at {}", provider.default_model(), provider.own_address());
    let checked = current == Some(provider);
    view! { <Choice radio=true name="provider" value=provider.to_string() checked label detail /> }.into_any()
}

fn form(settings: AiSettings, has_key: bool, refusal: Option<String>) -> AnyView {
    let AiSettings { enabled, provider, model, address, requests_per_hour, timeout_seconds, .. } = settings;
    let providers = AiProvider::VARIANTS.iter().map(|&own| provider_choice(own, provider)).collect_view();
    let key_hint = match has_key {
        true => "One is stored. Leave this empty to keep it. A new address needs it entered again.",
        false => "None is stored for this address. It is kept in a Secret, and never shown again.",
    };
    let aside = has_key.then(|| key_remover(refusal.clone())).into_any();
    view! {
        <SettingsCard id="provider" title="Provider" action=SetAiSettings::PATH save="Save" refusal aside>
            <Choice
                name="enabled"
                value="true"
                checked=enabled
                label="Write summaries"
                detail="Each is asked for when a page first needs it."
            />
            <FieldGroup label="Provider" path="provider">
                <div class="choices">{providers}</div>
            </FieldGroup>
            <Field label="Address" path="address" hint="Leave it empty for the provider’s own.">
                <Input name="address" value=address placeholder="http://ollama:11434/v1" />
            </Field>
            <Field label="Model" path="model" hint="Leave it empty for the one named above.">
                <Input name="model" value=model />
            </Field>
            <Field label="API key" path="apiKey" hint=key_hint>
                <Input name="api_key" kind="password" />
            </Field>
            <div class="grid grid-cols-2 gap-4">
                <Field label="Requests an hour" path="requestsPerHour">
                    <Input name="requests_per_hour" kind="number" value=requests_per_hour.to_string() />
                </Field>
                <Field label="Time-out in seconds" path="timeoutSeconds">
                    <Input name="timeout_seconds" kind="number" value=timeout_seconds.to_string() />
                </Field>
            </div>
        </SettingsCard>
    }
    .into_any()
}

fn key_remover(refusal: Option<String>) -> AnyView {
    view! {
        <Dialog
            id="remove-key"
            label="Remove key"
            refusal
            title="Remove the API key?"
            action=RemoveAiKey::PATH
            confirm="Remove"
            danger=true
        >
            <p>"Its Secret is deleted. Summaries that are written already stay."</p>
        </Dialog>
    }
    .into_any()
}
