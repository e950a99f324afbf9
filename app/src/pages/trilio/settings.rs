use axum::response::Response;
use holdfast_model::{access::Action, resources::TrilioSettings, trilio::TrilioSetup};
use holdfast_server::Topic;
use leptos::{prelude::*, server_fn::ServerFn};

use super::actions::{ConfigureTrilio, InstallTrilioCrd};
use crate::{
    components::*,
    shell::{Screen, Section},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Trilio), &[Topic::Trilio], || {
        let TrilioSetup { settings, default_chart, crd_installed, trilio_operator } =
            visit.holdfast.trilio_setup(&visit.caller)?;
        let refusal = visit.obstacle(Action::ManageTrilio);
        let operator = trilio_operator.map(|deployment| {
            view! {
                <Banner id="operator" tone=Tone::Accent title="Trilio’s own operator is installed">
                    {format!(
                        "{deployment} installs the chart. Holdfast only writes the resource and shows its status.",
                    )}
                </Banner>
            }
        });
        let body = view! {
            <PageHeader title="Trilio settings" parent=("Trilio", "/trilio") />
            {operator}
            <div class="with-aside">
                {installs(settings, default_chart, refusal.clone().or(visit.obstacle(Action::ChangeSettings)))}
                {crd(crd_installed, refusal)}
            </div>
        };
        Ok(Screen::new("Trilio settings", body))
    })
}

fn installs(settings: TrilioSettings, default_chart: Option<String>, refusal: Option<String>) -> impl IntoView {
    let TrilioSettings { chart, namespaces, timeout_seconds } = settings;
    let sources =
        "A repository that holds k8s-triliovault, an oci:// reference, or a folder or archive on Holdfast’s machine.";
    let trust = "One on each line. Whoever may write a TrilioVaultManager in one has the chart installed with Holdfast’s rights.";
    view! {
        <Card id="installs" title="Installs">
            <Form action=ConfigureTrilio::PATH class="form p-4">
                <Field label="Chart" path="chart" hint=sources>
                    <Input
                        name="chart"
                        value=chart
                        placeholder="https://charts.k8strilio.net/trilio-stable/k8s-triliovault"
                    />
                </Field>
                {default_chart
                    .map(|chart| view! { <p class="hint -mt-3">"Left empty, it is "<code>{chart}</code>"."</p> })}
                <Field label="Allowed namespaces" path="namespaces" hint=trust>
                    <TextArea name="namespaces" value=namespaces.join("\n") />
                </Field>
                <Field
                    label="Timeout in seconds"
                    path="timeoutSeconds"
                    hint="An upgrade that is not ready by then is rolled back."
                >
                    <Input name="timeout" kind="number" value=timeout_seconds.to_string() />
                </Field>
                <div>
                    <Button label="Save settings" emphasis=Emphasis::Primary refusal />
                </div>
            </Form>
        </Card>
    }
}

fn crd(is_installed: bool, refusal: Option<String>) -> impl IntoView {
    let content = match is_installed {
        true => remark("The cluster has the TrilioVaultManager CRD. Holdfast never replaces it."),
        false => view! {
            <Form action=InstallTrilioCrd::PATH class="form p-4">
                <p class="text-muted">
                    "The wizard adds the TrilioVaultManager CRD when it installs. For kubectl or GitOps, add it now."
                </p>
                <div>
                    <Button label="Install the CRD" refusal />
                </div>
            </Form>
        }
        .into_any(),
    };
    view! {
        <Card id="crd" title="Custom resource">
            {content}
        </Card>
    }
}
