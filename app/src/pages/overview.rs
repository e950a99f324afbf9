//! What is broken, what is frozen until when, and what changed last.

use axum::response::Response;
use holdfast_model::{
    discovery::{ApplicationQuery, ApplicationSort},
    history::{ChangeQuery, Timeline},
    ledger::ViolationQuery,
    paging::PageRequest,
    resources::{HealthStatus, Phase},
    views::{ApplicationCounts, ApplicationRow, PlanQuery},
};
use holdfast_server::Topic;
use leptos::prelude::*;
use strum::VariantArray;

use super::{
    applications::parts::{AbsentKinds, ApplicationItem, no_applications},
    history::parts::cycle_list,
    plans::parts::{PlanItem, new_plan_button},
    violations::{Period, chart, parts::ViolationItem},
};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::{counted, number},
    web::{Location, Result, Visit},
};

const ITEMS: usize = 5;

pub async fn page(visit: Visit) -> Response {
    let latest = visit.holdfast.timeline(&visit.caller, &ChangeQuery::default(), &PageRequest::first(ITEMS)).await;
    visit.show(Some(Section::Overview), &[Topic::Applications, Topic::History, Topic::Plans, Topic::Violations], || {
        let status = visit.holdfast.status(&visit.caller);
        let counts = visit.holdfast.application_counts(&visit.caller).ok();
        let extent = counts.as_ref().map(|counts| {
            format!("{} in {} · ", counted(counts.total, "application"), counted(counts.namespaces, "namespace"))
        });
        let summary = format!("{}Kubernetes {}", extent.unwrap_or_default(), status.cluster_version).into_any();
        let new_plan = new_plan_button(&visit);
        let [broken, frozen, attempts] = [broken, frozen, attempts].map(|part| or_failure(part(&visit)));
        let changed = or_failure(latest.map(changed).map_err(Into::into));
        let body = view! {
            <PageHeader title="Overview" summary>
                {new_plan}
            </PageHeader>
            {counts.filter(|counts| counts.total > 0).map(health_tiles)}
            <div id="answers" class="grid gap-4 lg:grid-cols-2">
                <Card id="broken" title="Needs attention" aside=see_all("All by health", "/applications?sort=health")>
                    {broken}
                </Card>
                <Card id="frozen" title="Freezes" aside=see_all("All plans", "/plans")>
                    {frozen}
                </Card>
                <Card id="changed" title="Changed last" aside=see_all("All changes", "/changes")>
                    {changed}
                </Card>
                <Card id="attempts" title="Recent violations" aside=see_all("All violations", "/violations")>
                    {attempts}
                </Card>
            </div>
            <AbsentKinds status />
        };
        Ok(Screen::new("Overview", body))
    })
}

fn health_tiles(counts: ApplicationCounts) -> impl IntoView {
    let tile = |health: &HealthStatus| {
        let count = counts.by_health.get(health).copied().unwrap_or(0);
        let Look { tone, glyph, label } = health.look();
        let tone = if count == 0 { Tone::Neutral } else { tone };
        (count > 0 || *health != HealthStatus::Unknown).then(|| {
            view! {
                <a class=tone.class() href=Location::at("/applications").with("health", health).href()>
                    <span>
                        <Icon glyph />
                        {label}
                    </span>
                    " "
                    <strong>{number(count)}</strong>
                </a>
            }
        })
    };
    let tiles = HealthStatus::VARIANTS.iter().map(tile).collect_view();
    view! {
        <nav id="health" class="tiles card" aria-label="Applications by health">
            {tiles}
        </nav>
    }
}

fn broken(visit: &Visit) -> Result<AnyView> {
    let query = ApplicationQuery { sort: ApplicationSort::Health, ..ApplicationQuery::default() };
    let mut rows = visit.holdfast.applications(&visit.caller, &query, &PageRequest::first(ITEMS))?.items;
    if rows.is_empty() {
        return Ok(no_applications(visit));
    }
    rows.retain(|row| row.application.health.status != HealthStatus::Healthy);
    let item = |ApplicationRow { application, .. }| {
        let (look, detail) = (application.health.status.look(), application.health.reason.clone());
        view! {
            <ApplicationItem application detail>
                <Badge look />
            </ApplicationItem>
        }
    };
    let blank = view! { <Empty glyph=Glyph::Check title="Nothing is broken" detail="Every application is healthy." /> };
    Ok(items_or(rows.into_iter().map(item), blank.into_any()))
}

fn frozen(visit: &Visit) -> Result<AnyView> {
    let mut plans = visit.holdfast.plans(&visit.caller, &PlanQuery::default(), &PageRequest::first(ITEMS))?.items;
    plans.retain(|plan| plan.phase <= Phase::Scheduled);
    let detail = "A plan refuses chosen changes to applications or namespaces, now or on a schedule.";
    let blank = view! { <Empty glyph=Glyph::Snowflake title="Nothing is frozen" detail /> }.into_any();
    Ok(items_or(plans.into_iter().map(|plan| view! { <PlanItem plan /> }), blank))
}

fn changed(Timeline { items, .. }: Timeline) -> AnyView {
    if items.is_empty() {
        let detail = "The latest changes to applications show here.";
        return view! { <Empty glyph=Glyph::Clock title="No changes yet" detail /> }.into_any();
    }
    cycle_list(items, true)
}

fn attempts(visit: &Visit) -> Result<AnyView> {
    let query = ViolationQuery { since: Some(Period::Day.start(visit.now)), ..ViolationQuery::default() };
    let latest = visit.holdfast.violations(&visit.caller, &query, &PageRequest::first(3))?.items;
    if latest.is_empty() {
        return Ok(view! {
            <Empty
                glyph=Glyph::Shield
                title="None in the last 24 hours"
                detail="Changes that a plan forbids show here, with who tried them."
            />
        }
        .into_any());
    }
    let chart = chart(visit, &query, Period::Day, 44)?;
    let items = latest.into_iter().map(|violation| view! { <ViolationItem violation /> }).collect_view();
    Ok(view! {
        {chart}
        <ul class="items border-t">{items}</ul>
    }
    .into_any())
}
