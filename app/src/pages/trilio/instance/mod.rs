//! One instance, live from its install to its end.

mod cards;
mod controls;

use axum::{extract::Path, response::Response};
use holdfast_model::{
    resources::HealthStatus,
    trilio::{InstanceDetail, InstanceState, Keeper},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use super::parts::{download, warnings};
use crate::{
    components::*,
    pages::{applications::parts::application_path, operators::operator_path},
    shell::{Screen, Section},
    text::sentence,
    web::Visit,
};

pub async fn page(visit: Visit, Path((namespace, name)): Path<(String, String)>) -> Response {
    let key = format!("{namespace}/{name}");
    visit.show(Some(Section::Trilio), &[Topic::Trilio, Topic::Applications, Topic::Operators], || {
        let detail = visit.holdfast.trilio_instance(&visit.caller, &key)?;
        let health = detail.summary.health.as_ref().map(|health| view! { <Badge look=health.status.look() /> });
        let summary = view! {
            <Badge look=detail.summary.state.look() />
            {health}
            <span>{namespace}</span>
        };
        let controls = controls::buttons(&visit, &key, &detail);
        let (progress, facts) = (progress(&detail), facts(&detail));
        let body = view! {
            <PageHeader title=name.clone() parent=("Trilio", "/trilio") summary=summary.into_any()>
                {controls}
            </PageHeader>
            {progress}
            {warnings(detail.warnings)}
            {facts}
            <div class="grid items-start gap-4 xl:grid-cols-2">
                {cards::components(detail.components)} {cards::conditions(detail.conditions)}
            </div>
            {cards::manifests(&detail.manifest, detail.rendered)}
        };
        Ok(Screen::new(name, body))
    })
}

pub async fn export(visit: Visit, Path((namespace, name)): Path<(String, String)>) -> Response {
    download(
        &visit,
        visit.holdfast.export_trilio_instance(&visit.caller, &format!("{namespace}/{name}")).map_err(Into::into),
    )
}

/// What is happening, until the instance is deployed.
fn progress(detail: &InstanceDetail) -> Option<AnyView> {
    let InstanceDetail { summary, .. } = detail;
    let title = match summary.state {
        InstanceState::Deployed => return None,
        InstanceState::Waiting | InstanceState::Installing => "Trilio is being installed",
        InstanceState::Upgrading => "The release is being upgraded",
        InstanceState::Uninstalling => "Trilio is being uninstalled",
        InstanceState::Failed | InstanceState::Refused if summary.revision.is_some() => "The release stays as it was",
        InstanceState::Failed | InstanceState::Refused => "Trilio is not installed",
    };
    // Not by pods: through an upgrade the old ones stay ready.
    let workloads = detail.components.iter().filter_map(|component| component.health.as_ref());
    let (ready, all) =
        (workloads.clone().filter(|health| health.status == HealthStatus::Healthy).count(), workloads.count());
    let bar = (all > 0 && matches!(summary.state, InstanceState::Installing | InstanceState::Upgrading)).then(|| {
        view! {
            <p class="flex flex-wrap items-center gap-x-3">
                <progress value=ready max=all aria-label="Workloads that are ready"></progress>
                {format!("{ready} of {all} workloads are ready")}
            </p>
        }
    });
    let message = summary.message.as_deref().map(sentence);
    let banner = view! {
        <Banner id="progress" tone=summary.state.look().tone title>
            <p>{message}</p>
            {bar}
        </Banner>
    };
    Some(banner.into_any())
}

fn facts(detail: &InstanceDetail) -> AnyView {
    let InstanceDetail { summary, release, application_id, operator, .. } = detail.clone();
    let keeper = match summary.keeper {
        Keeper::Holdfast => "Holdfast".to_owned(),
        Keeper::TrilioOperator { deployment } => format!("Trilio’s operator, {deployment}"),
        Keeper::OtherHoldfast { namespace } => format!("The Holdfast in {namespace}"),
        Keeper::Nobody => "Nobody".to_owned(),
    };
    let release = match application_id {
        Some(id) => view! {
            <a class="link" href=application_path(&id)>
                {release}
            </a>
        }
        .into_any(),
        None => release.into_any(),
    };
    let operator = operator.map(|name| {
        view! {
            <Fact term="Operator">
                <a class="link" href=operator_path(&name)>
                    {name.clone()}
                </a>
            </Fact>
        }
    });
    view! {
        <dl id="facts" class="card facts across gap-y-3">
            <Fact term="Version">{summary.version.unwrap_or("–".to_owned())}</Fact>
            <Fact term="Revision">{summary.revision.map_or("–".to_owned(), |revision| revision.to_string())}</Fact>
            <Fact term="Scope">{summary.scope.to_string()}</Fact>
            <Fact term="Helm release">{release}</Fact>
            <Fact term="Managed by">{keeper}</Fact>
            {operator}
        </dl>
    }
    .into_any()
}
