use std::sync::Arc;

use axum::{
    extract::Path,
    response::{IntoResponse, Redirect, Response},
};
use holdfast_model::{
    access::Action,
    ai::Subject,
    discovery::Application,
    resources::Phase,
    views::{ApplicationDetail, PlanView},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use super::{graph, members, parts::readiness};
use crate::{
    components::*,
    pages::{
        ai::summary,
        history::{
            incident,
            parts::{application_tabs, history_path},
            rollbacks,
        },
        plans::parts::PlanItem,
    },
    shell::{Screen, Section},
    web::{Location, Visit},
};

const PLANS_SHOWN: usize = 10;

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    let history = visit.holdfast.history(&visit.caller, &id).await.ok();
    let detail = visit.holdfast.application(&visit.caller, &id);
    if detail.is_err() && history.as_ref().is_some_and(|history| history.deleted_at.is_some()) {
        return Redirect::to(&history_path(&id)).into_response();
    }
    let incident_summary = summary::read(&visit, &id, Subject::Incident).await;
    let own_summary = summary::read(&visit, &id, Subject::Application).await;
    let topics = [Topic::Applications, Topic::History, Topic::Plans, Topic::Summaries];
    visit.show(Some(Section::Applications), &topics, || {
        let ApplicationDetail { application, graph, plans } = detail?;
        let incident = history.as_ref().and_then(|history| incident::current(&visit, history));
        let look = application.health.status.look();
        let reason = application.health.reason.clone().filter(|_| incident.is_none());
        let body = view! {
            {header(&visit, &application)}
            {history.as_ref().and_then(|history| rollbacks::latest(&visit, history))}
            {incident}
            {incident_summary.map(summary::card)}
            {reason
                .map(|reason| {
                    view! {
                        <Banner id="reason" tone=look.tone title=look.label>
                            {reason}
                        </Banner>
                    }
                })}
            {facts(application.clone())}
            {own_summary.map(summary::card)}
            {plans_card(plans)}
            {graph::card(&graph, &visit.location)}
            {members::resources(&visit, &graph)}
            {members::pods(&visit, &graph)}
        };
        Ok(Screen::new(&*application.name, body))
    })
}

fn header(visit: &Visit, application: &Application) -> AnyView {
    let press = Press::Visit(Location::at("/plans/new").with("application", &application.id).href());
    let refusal = visit.obstacle_on(Action::WritePlans, &application.id);
    let tabs = application_tabs(&application.id);
    let summary = view! {
        <Badge look=application.health.status.look() />
        <code>{application.id.clone()}</code>
    }
    .into_any();
    view! {
        <PageHeader title=&*application.name parent=("Applications", "/applications") summary>
            {tabs}
            <Button label="Freeze" glyph=Glyph::Snowflake emphasis=Emphasis::Primary press refusal />
        </PageHeader>
    }
    .into_any()
}

fn facts(application: Arc<Application>) -> impl IntoView {
    let Application { signal, changed_at, .. } = *application;
    let (ready, namespaces) = (readiness(&application.health), application.namespaces.join(", "));
    view! {
        <dl id="facts" class="card facts across">
            <Fact term="Replicas ready">{ready}</Fact>
            <Fact term="Namespace">{namespaces}</Fact>
            <Fact term="Grouped by">{signal.to_string()}</Fact>
            <Fact term="Changed">{changed_at.map_or("–".into_any(), |at| view! { <Ago at /> }.into_any())}</Fact>
        </dl>
    }
}

fn plans_card(mut plans: Vec<PlanView>) -> impl IntoView {
    plans.sort_by_key(|plan| plan.phase);
    // Old plans make way for the rest of the page; running and coming ones never do.
    plans.truncate(plans.iter().filter(|plan| plan.phase <= Phase::Scheduled).count().max(PLANS_SHOWN));
    (!plans.is_empty()).then(|| {
        view! {
            <Card id="plans" title="Plans">
                <ul class="items">{plans.into_iter().map(|plan| view! { <PlanItem plan /> }).collect_view()}</ul>
            </Card>
        }
    })
}
