use axum::response::Response;
use holdfast_model::{
    access::Action,
    resources::{Density, EnforcementSettings, Engine, Theme, UserSettings},
    views::SettingsView,
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::{
    actions::{SetDashboard, SetEngine, SetExcludedNamespaces, SetSnapshots},
    controllers, joins,
    parts::{SettingsCard, header},
};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::capitalized,
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Settings), &[], || {
        let SettingsView { config, own_namespace, kyverno_installed } = visit.holdfast.settings(&visit.caller)?;
        let refusal = visit.obstacle(Action::ChangeSettings);
        let (version, address) = (config.cluster.version, visit.holdfast.origin());
        let body = view! {
            {header()}
            <dl id="cluster" class="card facts across">
                <Fact term="Kubernetes">{version}</Fact>
                <Fact term="Holdfast">{env!("CARGO_PKG_VERSION")}</Fact>
                <Fact term="Its namespace">{own_namespace}</Fact>
                <Fact term="Public URL">{address}</Fact>
            </dl>
            <div id="forms" class="grid gap-4 lg:grid-cols-2">
                {engine(&config.enforcement, kyverno_installed, refusal.clone())}
                {dashboard(config.user_settings, refusal.clone())}
                {excluded_namespaces(config.excluded_namespaces.join("\n"), refusal.clone())}
                {snapshots(config.snapshots.max_per_app, refusal.clone())}
            </div>
            {joins::card(config.joined_applications, refusal.clone())}
            {controllers::card(config.enforcement.trusted_controllers, refusal)}
        };
        Ok(Screen::new("Settings", body))
    })
}

fn engine(settings: &EnforcementSettings, kyverno_installed: bool, refusal: Option<String>) -> AnyView {
    let EnforcementSettings { engine: current, legacy_kyverno_policies: is_legacy, .. } = *settings;
    let choice = move |engine: Engine, label: &'static str, detail: &'static str, is_available: bool| {
        let (checked, disabled) = (engine == current, !is_available && engine != current);
        view! { <Choice radio=true name="engine" value=engine.to_string() checked label detail disabled /> }
    };
    let native = "The API server’s own admission policies. Nothing to install, and nothing that can be down.";
    let kyverno = if kyverno_installed { "Plans become Kyverno policies." } else { "Not installed in this cluster." };
    view! {
        <SettingsCard id="engine" title="Enforcement engine" action=SetEngine::PATH save="Save engine" refusal>
            <FieldGroup label="Engine" path="enforcement.engine">
                <div class="choices">
                    {choice(Engine::Native, "Native", native, true)}
                    {choice(Engine::Kyverno, "Kyverno", kyverno, kyverno_installed)}
                </div>
                <p class="hint">"Running plans move over with no gap: the new engine is armed first."</p>
            </FieldGroup>
            <Choice
                name="legacy"
                value="true"
                checked=is_legacy
                label="Under Kyverno, use its deprecated Policy kind"
            />
        </SettingsCard>
    }
    .into_any()
}

fn dashboard(settings: UserSettings, refusal: Option<String>) -> AnyView {
    let themes = options(Theme::VARIANTS, |theme| capitalized(theme));
    let densities = options(Density::VARIANTS, |density| capitalized(density));
    view! {
        <SettingsCard id="dashboard" title="Dashboard defaults" action=SetDashboard::PATH save="Save defaults" refusal>
            <div class="grid gap-4 sm:grid-cols-2">
                <Field label="Theme">
                    <Select name="theme" options=themes value=settings.theme.to_string() />
                </Field>
                <Field label="Density">
                    <Select name="density" options=densities value=settings.density.to_string() />
                </Field>
                <Field label="Rows on a page" path="userSettings.uiViewSize">
                    <Input name="rows" kind="number" value=settings.ui_view_size.to_string() />
                </Field>
                <Field
                    label="Seconds between polls"
                    path="userSettings.fetchIntervalSeconds"
                    hint="While live updates are offline."
                >
                    <Input name="seconds" kind="number" value=settings.fetch_interval_seconds.to_string() />
                </Field>
            </div>
            <p class="hint">"People can choose their own theme, density and rows on their profile page."</p>
        </SettingsCard>
    }
    .into_any()
}

fn excluded_namespaces(value: String, refusal: Option<String>) -> AnyView {
    let hint = "One on each line. They are hidden from discovery and refused in plans, as Holdfast’s own always is.";
    view! {
        <SettingsCard id="excluded" title="Discovery" action=SetExcludedNamespaces::PATH save="Save namespaces" refusal>
            <Field label="Excluded namespaces" path="excludedNamespaces" hint>
                <TextArea name="namespaces" value />
            </Field>
        </SettingsCard>
    }
    .into_any()
}

fn snapshots(kept: i32, refusal: Option<String>) -> AnyView {
    let hint = "Lowering it removes older snapshots for good. Pinned ones and the last healthy one stay.";
    view! {
        <SettingsCard id="history" title="History" action=SetSnapshots::PATH save="Save history" refusal>
            <Field label="Snapshots kept for each application" path="snapshots.maxPerApp" hint>
                <Input name="kept" kind="number" value=kept.to_string() />
            </Field>
        </SettingsCard>
    }
    .into_any()
}
