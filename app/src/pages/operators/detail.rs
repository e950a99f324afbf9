use axum::{extract::Path, response::Response};
use holdfast_model::{
    operators::{KeptBy, MAX_REFS, OperatorComponent, OperatorDetail, selector_text},
    resources::{ComponentRef, HealthStatus},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use crate::{
    components::*,
    pages::trilio::parts::instance_path,
    shell::{Screen, Section},
    text::{capitalized, counted, number},
    web::{Paged, Visit},
};

pub async fn page(visit: Visit, Path(name): Path<String>) -> Response {
    visit.show(Some(Section::Operators), &[Topic::Operators], || {
        let OperatorDetail { summary, label, selector, mut components } =
            visit.holdfast.operator(&visit.caller, &name)?;
        let fate = fate(summary.kept_by, &label, &components);
        let count = match components.len() {
            MAX_REFS => format!("The first {}", number(MAX_REFS)),
            count => number(count),
        };
        components.sort_by_key(|component| {
            component.health.as_ref().map_or((true, HealthStatus::Healthy), |health| (false, health.status))
        });
        let Paged { items, position } = visit.page_of("page", components);
        let content = match items.is_empty() {
            true => view! {
                <Empty
                    glyph=Glyph::Cube
                    title="No components"
                    detail=format!("Nothing matches {}.", selector_text(&selector))
                />
            }
            .into_any(),
            false => view! {
                <Table
                    label="Components"
                    columns=vec![Column::new("Name"), Column::new("Health"), Column::wide("Conditions")]
                >
                    {items.into_iter().map(row).collect_view()}
                </Table>
            }
            .into_any(),
        };
        let health = view! {
            <Badge look=summary.health.status.look() />
            <span>{summary.health.reason.map(capitalized)}</span>
        };
        let body = view! {
            <PageHeader title=name.clone() parent=("Operators", "/operators") summary=health.into_any() />
            <div class="with-aside">
                <Card id="components" title="Components" aside=view! { <span class="figure">{count}</span> }.into_any()>
                    {content}
                    <Pager position />
                </Card>
                <div class="stack">
                    <Card id="fate" title="If you delete it">
                        <div class="grid grid-cols-1 gap-2 p-4">{fate}</div>
                    </Card>
                    <Card id="selector" title="Selector">
                        <p class="p-4">
                            <code>{selector_text(&selector)}</code>
                        </p>
                    </Card>
                </div>
            </div>
        };
        Ok(Screen::new(name.clone(), body))
    })
}

/// What keeps a deleted Operator coming back.
fn fate(kept_by: KeptBy, label: &str, components: &[OperatorComponent]) -> AnyView {
    match kept_by {
        KeptBy::Nothing => {
            view! { <p>"It stays deleted. Its components stay too: deleting an Operator uninstalls nothing."</p> }
                .into_any()
        }
        KeptBy::TrilioInstance { namespace, name } => view! {
            <p>
                "Holdfast creates it again for as long as the Trilio instance "
                <a class="link" href=instance_path(&format!("{namespace}/{name}"))>
                    {name.clone()}
                </a> " exists. Uninstall that, and it goes too."
            </p>
        }
        .into_any(),
        KeptBy::LabelledComponents => {
            let mut kinds: Vec<String> =
                components.iter().map(|component| kubectl_kind(&component.reference)).collect();
            kinds.sort();
            kinds.dedup();
            view! {
                <p>
                    {format!(
                        "OLM creates it again while any object carries its label, as {} now.",
                        counted(components.len(), "component") + if components.len() == 1 { " does" } else { " do" },
                    )}
                </p>
                <p class="text-muted">
                    "Delete its Subscription and ClusterServiceVersion first. Then take the label off the rest, which is safer than deleting a CRD with all its resources. This lists them:"
                </p>
                <pre class="whitespace-pre-wrap">{format!("kubectl get {} -A -l {label}", kinds.join(","))}</pre>
            }
            .into_any()
        }
    }
}

/// With its group, since other projects have a Subscription too. The text goes into a shell, so it is only a name.
fn kubectl_kind(component: &ComponentRef) -> String {
    let group = component.api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
    let mut kind = format!("{}{group}", component.kind.to_lowercase());
    kind.retain(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
    kind
}

fn row(OperatorComponent { reference, health }: OperatorComponent) -> impl IntoView {
    let ComponentRef { kind, name, namespace, conditions, .. } = reference;
    let place = if namespace.is_empty() { kind } else { format!("{kind} in {namespace}") };
    let conditions = conditions.into_iter().map(|condition| {
        view! {
            <p class="whitespace-nowrap" title=condition.message>
                {format!("{}: {:?}", condition.aspect, condition.status)}
            </p>
        }
    });
    let reason = health.as_ref().and_then(|health| health.reason.clone());
    view! {
        <tr>
            <td>
                {name} <p class="hint">{place}</p>
                {reason.map(|reason| view! { <p class="hint line-clamp-3">{capitalized(reason)}</p> })}
            </td>
            <td>{health.map(|health| view! { <Badge look=health.status.look() /> })}</td>
            <td class="wide hint">{conditions.collect_view()}</td>
        </tr>
    }
}
