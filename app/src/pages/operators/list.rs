use axum::response::Response;
use holdfast_model::{
    access::Action,
    operators::{KeptBy, OperatorMode, OperatorSummary},
};
use holdfast_server::Topic;
use leptos::{prelude::*, server_fn::ServerFn};

use super::operator_path;
use crate::{
    components::*,
    protocol::{Done, Refusal},
    shell::{Screen, Section},
    text::{capitalized, number},
    web::{Visit, actions::signed_in},
};

#[server(prefix = "/actions", endpoint = "operators/crd")]
pub async fn install_operator_crd() -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.install_operator_crd(&caller).await?;
    Ok(Done::saying("CRD installed"))
}

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Operators), &[Topic::Operators], || {
        let (mode, search) = (visit.holdfast.operator_mode(&visit.caller)?, visit.location.get("q"));
        let operators = visit.paged(|paging| visit.holdfast.operators(&visit.caller, search, paging))?;
        let columns =
            vec![Column::new("Name"), Column::new("Health"), Column::wide("Components"), Column::wide("If deleted")];
        let blank = search.is_empty().then(|| {
            let detail = "An Operator gathers the objects that carry the label operators.coreos.com/<its name>.";
            view! { <Empty glyph=Glyph::Turning title="No Operators yet" detail /> }.into_any()
        });
        let content = match mode {
            OperatorMode::Off => list_card(switched_off(visit.obstacle(Action::ManageOperators))),
            _ => view! {
                <Filters>
                    <SearchBox label="Search operators" />
                </Filters>
                {table_card("Operators", columns, operators, row, blank)}
            }
            .into_any(),
        };
        let summary = match mode {
            OperatorMode::Olm => "OLM keeps these, and Holdfast only reads them",
            _ => "Each operator’s components, and how they are doing",
        };
        let body = view! {
            <PageHeader title="Operators" summary=summary.into_any() />
            {content}
        };
        Ok(Screen::new("Operators", body))
    })
}

fn switched_off(refusal: Option<String>) -> AnyView {
    let detail = "OLM brings the Operator CRD. Without OLM, Holdfast can install it and keep the Operators itself.";
    view! {
        <Empty glyph=Glyph::Turning title="This cluster has no Operator CRD" detail>
            <Form action=InstallOperatorCrd::PATH class="form justify-items-center">
                <Button label="Install the CRD" refusal />
            </Form>
        </Empty>
    }
    .into_any()
}

fn row(OperatorSummary { name, health, component_count, kept_by, .. }: OperatorSummary) -> impl IntoView {
    let fate = match kept_by {
        KeptBy::Nothing => "Stays deleted",
        KeptBy::LabelledComponents => "OLM brings it back",
        KeptBy::TrilioInstance { .. } => "Its Trilio instance brings it back",
    };
    view! {
        <tr id=format!("operator-{name}")>
            <td>
                <a class="name" href=operator_path(&name)>
                    {name.clone()}
                </a>
                {health.reason.map(|reason| view! { <p class="hint line-clamp-2 max-w-lg">{capitalized(reason)}</p> })}
            </td>
            <td>
                <Badge look=health.status.look() />
            </td>
            <td class="wide figure">{number(component_count)}</td>
            <td class="wide text-muted">{fate}</td>
        </tr>
    }
}
