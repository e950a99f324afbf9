use axum::response::Response;
use holdfast_model::{
    access::Action,
    trilio::{InstanceState, InstanceSummary, WizardStep},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use super::{
    parts::{SETTINGS_PATH, instance_path},
    wizard::{self, step_path},
};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::sentence,
    web::Visit,
};

/// Until there is an instance, whoever may install one gets the wizard.
pub async fn page(visit: Visit) -> Response {
    let instances = visit.paged(|paging| visit.holdfast.trilio_instances(&visit.caller, paging));
    let refusal = visit.obstacle(Action::ManageTrilio);
    if refusal.is_none() && instances.as_ref().is_ok_and(|instances| instances.items.is_empty()) {
        return wizard::start(&visit).await;
    }
    visit.show(Some(Section::Trilio), &[Topic::Trilio, Topic::Applications], || {
        let columns = vec![Column::new("Name"), Column::new("State"), Column::wide("Scope"), Column::wide("Version")];
        let detail = "Trilio backs up applications and their volumes. An Admin can install it from here.";
        let blank = view! { <Empty glyph=Glyph::Disk title="Trilio is not installed" detail /> }.into_any();
        let list = table_card("Instances", columns, instances?, row, Some(blank));
        let body = view! {
            <PageHeader title="Trilio" summary="Backups of applications and their volumes".into_any()>
                <Button label="Settings" glyph=Glyph::Sliders press=Press::Visit(SETTINGS_PATH.to_owned()) />
                <Button
                    label="New instance"
                    glyph=Glyph::Plus
                    emphasis=Emphasis::Primary
                    press=Press::Visit(step_path(None, WizardStep::Preflight))
                    refusal
                />
            </PageHeader>
            {list}
        };
        Ok(Screen::new("Trilio", body))
    })
}

fn row(instance: InstanceSummary) -> impl IntoView {
    let InstanceSummary { namespace, name, scope, state, message, version, health, .. } = instance;
    let key = format!("{namespace}/{name}");
    let message = message.filter(|_| state != InstanceState::Deployed);
    view! {
        <tr id=format!("instance-{key}")>
            <td>
                <a class="name mr-1" href=instance_path(&key)>
                    {name}
                </a>
                " "
                <span class="inline-block text-muted">{namespace}</span>
                {message.map(|message| view! { <p class="hint line-clamp-2">{sentence(&message)}</p> })}
            </td>
            <td>
                <span class="badges">
                    <Badge look=state.look() />
                    {health.map(|health| view! { <Badge look=health.status.look() /> })}
                </span>
            </td>
            <td class="wide">{scope.to_string()}</td>
            <td class="wide figure">{version.unwrap_or("–".to_owned())}</td>
        </tr>
    }
}
