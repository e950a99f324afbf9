//! The steps that are filled in. A control's path is that of its field in the spec.

use holdfast_model::{
    resources::LogLevel,
    trilio::{COMPONENTS, Draft, OTHER_FIELDS, RESOURCE_GROUPS, RESOURCE_NAMES, VERSION_FIELD, WizardStep},
};
use leptos::prelude::*;
use strum::VariantNames;

use super::{Stand, step_title};
use crate::components::*;

const AFFINITY: &str = "nodeAffinity:\n  requiredDuringSchedulingIgnoredDuringExecution:\n    nodeSelectorTerms:\n      - matchExpressions: [{ key: backup, operator: Exists }]";

pub fn card(stand: Stand, draft: &Draft, namespaces: Vec<String>) -> AnyView {
    let (lead, controls) = match stand.step {
        WizardStep::Scope => {
            ("Where Trilio runs, and what it may back up.", scope(draft, stand.editing.is_none().then_some(namespaces)))
        }
        WizardStep::Resources => {
            ("What is left empty keeps the chart’s default. The examples are Trilio’s suggestions.", resources(draft))
        }
        WizardStep::Scheduling => ("Which nodes Trilio’s pods may run on. All of it is optional.", scheduling(draft)),
        WizardStep::Ingress => ("How Trilio’s own dashboard is reached. All of it is optional.", ingress(draft)),
        WizardStep::Components => (
            "Chart values for each component, as YAML. What is left empty keeps the chart’s defaults.",
            components(draft),
        ),
        _ => ("Anything else for the chart, as YAML.", values(draft)),
    };
    view! {
        <Card id="step" title=step_title(stand.step)>
            <div class="form p-4">
                <p class="text-muted">{lead}</p>
                {controls}
            </div>
        </Card>
    }
    .into_any()
}

fn name_of(path: &str) -> String {
    format!("fields[{path}]")
}

fn field(path: &str, label: &'static str, hint: Option<&'static str>, control: AnyView) -> AnyView {
    Field(FieldProps { label, path: Some(path.to_owned()), hint, children: Box::new(|| control) }).into_any()
}

fn line(
    draft: &Draft,
    path: &str,
    label: &'static str,
    placeholder: &'static str,
    hint: Option<&'static str>,
) -> AnyView {
    field(path, label, hint, view! { <Input name=name_of(path) value=draft.text(path) placeholder /> }.into_any())
}

fn yaml(
    draft: &Draft,
    path: &str,
    label: &'static str,
    placeholder: &'static str,
    hint: Option<&'static str>,
) -> AnyView {
    let control = view! { <TextArea name=name_of(path) value=draft.text(path) placeholder /> };
    view! { <div class="as-code">{field(path, label, hint, control.into_any())}</div> }.into_any()
}

fn select(draft: &Draft, path: &str, label: &'static str, hint: Option<&'static str>, options: Options) -> AnyView {
    field(path, label, hint, view! { <Select name=name_of(path) options value=draft.text(path) /> }.into_any())
}

fn two_columns(controls: impl IntoView + 'static) -> AnyView {
    view! { <div class="grid gap-4 sm:grid-cols-2">{controls}</div> }.into_any()
}

/// An instance keeps its name and namespace, so an edit has no `namespaces` to choose from.
fn scope(draft: &Draft, namespaces: Option<Vec<String>>) -> AnyView {
    let identity = namespaces.map(|mut namespaces| {
        let chosen = draft.text("metadata.namespace");
        namespaces.extend((!namespaces.contains(&chosen)).then_some(chosen));
        two_columns([
            line(draft, "metadata.name", "Name", "", None),
            select(
                draft,
                "metadata.namespace",
                "Namespace",
                Some("An Admin allows more in Trilio’s settings."),
                options(&namespaces, String::clone),
            ),
        ])
    });
    let choice = |value: &'static str, label: &'static str, detail: &'static str| {
        let checked = draft.text("applicationScope") == value;
        view! { <Choice radio=true name="fields[applicationScope]" value checked label detail /> }
    };
    let choices = (
        choice("Cluster", "Cluster", "Backs up every namespace. It must be the only instance."),
        choice("Namespaced", "Namespaced", "Backs up its own namespace alone."),
    );
    let levels = [(String::new(), "The chart’s default".to_owned())]
        .into_iter()
        .chain(options(LogLevel::VARIANTS, |level| *level));
    let rest = two_columns([
        line(
            draft,
            VERSION_FIELD,
            "Version",
            "latest",
            Some("Of the chart, such as 5.0.0. Left empty, each change also moves to the newest."),
        ),
        line(
            draft,
            "tvkInstanceName",
            "Instance name",
            "",
            Some("Shown in Trilio’s dashboard, and unique among instances."),
        ),
        select(draft, "logLevel", "Log level", None, levels.collect()),
    ]);
    view! {
        {identity}
        <FieldGroup label="Scope" path="applicationScope">
            <div class="choices sm:grid-cols-2">{choices}</div>
        </FieldGroup>
        {rest}
    }
    .into_any()
}

fn resources(draft: &Draft) -> AnyView {
    const NONE: [&str; 3] = [""; 3];
    let groups = [
        ("Requests of data jobs", ["1", "2Gi", ""]),
        ("Limits of data jobs", NONE),
        ("Requests of metadata jobs", ["200m", "800Mi", ""]),
        ("Limits of metadata jobs", NONE),
        ("Limits of Deployments", NONE),
    ];
    let group = |(path, (title, examples)): (&str, (&'static str, [&'static str; 3]))| {
        let amounts = RESOURCE_NAMES.into_iter().zip(["CPU", "Memory", "Storage"]).zip(examples);
        let amounts =
            amounts.map(|((name, label), example)| line(draft, &format!("{path}.{name}"), label, example, None));
        view! {
            <fieldset class="border-t pt-3">
                <legend class="float-left mb-2 w-full font-semibold md:w-52">{title}</legend>
                <div class="grid grid-cols-3 gap-3 max-md:clear-left">{amounts.collect_view()}</div>
            </fieldset>
        }
    };
    RESOURCE_GROUPS.into_iter().zip(groups).map(group).collect_view().into_any()
}

fn scheduling(draft: &Draft) -> AnyView {
    [
        yaml(
            draft,
            "nodeSelector",
            "Node selector",
            "kubernetes.io/os: linux",
            Some("One label on each line, as key: value or key=value."),
        ),
        yaml(draft, "affinity", "Affinity", AFFINITY, Some("YAML, as in a Pod.")),
        yaml(
            draft,
            "tolerations",
            "Tolerations",
            "- key: backup\n  operator: Exists\n  effect: NoSchedule",
            Some("A YAML list, as in a Pod."),
        ),
    ]
    .into_any()
}

fn ingress(draft: &Draft) -> AnyView {
    let own_controller = Some("Counts only when the component ingress-controller has enabled: false.");
    let names = two_columns([
        line(draft, "ingressConfig.host", "Host", "trilio.example.com", None),
        line(
            draft,
            "ingressConfig.tlsSecretName",
            "TLS Secret",
            "",
            Some("It must exist in the instance’s namespace already."),
        ),
        line(draft, "ingressConfig.ingressClass", "Ingress class", "nginx", own_controller),
    ]);
    [
        names,
        yaml(
            draft,
            "ingressConfig.annotations",
            "Annotations",
            "cert-manager.io/cluster-issuer: letsencrypt",
            own_controller,
        ),
    ]
    .into_any()
}

fn components(draft: &Draft) -> AnyView {
    two_columns(COMPONENTS.map(|name| {
        let example = match name {
            "ingress-controller" => "enabled: true\nservice:\n  type: NodePort",
            _ => "resources:\n  requests:\n    memory: 400Mi",
        };
        yaml(draft, &format!("componentConfiguration.{name}"), name, example, None)
    }))
}

fn values(draft: &Draft) -> AnyView {
    let stored =
        "The fields of the other steps win over these. They are stored in the resource, for anyone who may read it.";
    let others = "Those of later Trilio versions, and the deprecated ones. They are kept as they are.";
    [
        yaml(draft, "helmValues", "Extra Helm values", "name: value", Some(stored)),
        yaml(draft, OTHER_FIELDS, "Other fields of the spec", "pauseSchedule: false", Some(others)),
    ]
    .into_any()
}
