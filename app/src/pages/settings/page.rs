use axum::response::Response;
use holdfast_model::{access::Action, resources::Engine, views::SettingsView};
use leptos::{prelude::*, server_fn::ServerFn};

use super::{
    actions::{SetEngine, SetExcludedNamespaces},
    controllers,
};
use crate::{
    components::*,
    shell::{Screen, Section},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Settings), &[], || {
        let SettingsView { config, own_namespace, kyverno_installed } = visit.holdfast.settings(&visit.caller)?;
        let refusal = visit.obstacle(Action::ChangeSettings);
        let (version, address) = (config.cluster.version, visit.holdfast.public_url().to_string());
        let body = view! {
            <PageHeader title="Settings" summary="Changes take effect at once, for everyone".into_any() />
            <dl id="cluster" class="card facts across">
                <Fact term="Kubernetes">{version}</Fact>
                <Fact term="Holdfast">{env!("CARGO_PKG_VERSION")}</Fact>
                <Fact term="Its namespace">{own_namespace}</Fact>
                <Fact term="Public URL">{address}</Fact>
            </dl>
            <div class="grid gap-4 lg:grid-cols-2">
                {engine(config.enforcement.engine, kyverno_installed, refusal.clone())}
                {excluded_namespaces(config.excluded_namespaces.join("\n"), refusal.clone())}
            </div>
            {controllers::card(config.enforcement.trusted_controllers, refusal)}
        };
        Ok(Screen::new("Settings", body))
    })
}

fn engine(current: Engine, kyverno_installed: bool, refusal: Option<String>) -> impl IntoView {
    let is_locked = refusal.is_some();
    let choice = move |engine: Engine, label: &'static str, detail: &'static str, is_available: bool| {
        view! {
            <Choice
                radio=true
                name="engine"
                value=engine.to_string()
                checked=engine == current
                label
                detail
                disabled=is_locked || !is_available
            />
        }
    };
    let native = "The API server’s own admission policies. Nothing to install, and nothing that can be down.";
    let kyverno = if kyverno_installed { "Plans become Kyverno policies." } else { "Not installed in this cluster." };
    view! {
        <Card id="engine" title="Enforcement engine">
            <Form action=SetEngine::PATH class="form p-4">
                <FieldGroup label="Engine" path="engine">
                    <div class="choices">
                        {choice(Engine::Native, "Native", native, true)}
                        {choice(Engine::Kyverno, "Kyverno", kyverno, kyverno_installed)}
                    </div>
                    <p class="hint">"Running plans move over with no gap: the new engine is armed first."</p>
                </FieldGroup>
                <div>
                    <Button label="Save engine" refusal />
                </div>
            </Form>
        </Card>
    }
}

fn excluded_namespaces(value: String, refusal: Option<String>) -> impl IntoView {
    let hint = "One on each line. They are hidden from discovery and refused in plans, as Holdfast’s own always is.";
    view! {
        <Card id="excluded" title="Discovery">
            <Form action=SetExcludedNamespaces::PATH class="form p-4">
                <Field label="Excluded namespaces" path="excludedNamespaces" hint>
                    <TextArea name="namespaces" value />
                </Field>
                <div>
                    <Button label="Save namespaces" refusal />
                </div>
            </Form>
        </Card>
    }
}
