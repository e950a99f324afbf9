use axum::response::Response;
use holdfast_model::{
    ledger::{Outcome, Violation, ViolationQuery},
    paging::PageRequest,
    resources::Template,
    views::PlanQuery,
};
use holdfast_server::Topic;
use leptos::prelude::*;
use serde::Deserialize;
use strum::VariantArray;

use super::{
    Period, chart,
    parts::{repeats, user_of},
};
use crate::{
    components::*,
    pages::plans::parts::plan_path,
    shell::{Screen, Section},
    text::capitalized,
    web::{Paged, Result, Visit},
};

const PLANS_OFFERED: usize = 50;

#[derive(Deserialize)]
struct Span {
    period: Option<Period>,
}

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Violations), &[Topic::Violations], || {
        let Span { period } = visit.location.parse()?;
        let mut query: ViolationQuery = visit.location.parse()?;
        query.since = period.map(|period| period.start(visit.now)).or(query.since);
        let Paged { items, position } =
            visit.paged(|paging| visit.holdfast.violations(&visit.caller, &query, paging))?;
        let content = if position.total > 0 {
            let period = period.map_or_else(|| period_of_all(&visit, &query), Ok)?;
            let columns = vec![
                Column::new("Attempt"),
                Column::wide("Who"),
                Column::wide("Plan"),
                Column::wide("When"),
                Column::new("Outcome"),
            ];
            view! {
                {chart(&visit, &query, period, 96)?}
                <div class="border-t">
                    <Table label="Violations" columns>
                        {items.into_iter().map(row).collect_view()}
                    </Table>
                </div>
                <Pager position />
            }
            .into_any()
        } else if query == ViolationQuery::default() {
            let detail = "When someone tries a change that a plan forbids, it shows here at once.";
            view! { <Empty glyph=Glyph::Shield title="No violations" detail /> }.into_any()
        } else {
            view! { <NoMatch unfiltered="/violations" /> }.into_any()
        };
        let body = view! {
            <PageHeader title="Violations" summary="Every attempt at a change that a plan forbids".into_any() />
            {filters(&visit)}
            <div id="list" class="card">
                {content}
            </div>
        };
        Ok(Screen::new("Violations", body))
    })
}

fn period_of_all(visit: &Visit, query: &ViolationQuery) -> Result<Period> {
    let earliest = visit.holdfast.earliest_violation(&visit.caller, query)?;
    Ok(Period::reaching(earliest.unwrap_or(visit.now), visit.now))
}

/// Someone who may see only violations gets no suggestions.
fn filters(Visit { holdfast, caller, .. }: &Visit) -> AnyView {
    let suggestions = holdfast.namespaces(caller, NAMESPACE_SUGGESTIONS).unwrap_or_default();
    let plans = holdfast.plans(caller, &PlanQuery::default(), &PageRequest::first(PLANS_OFFERED));
    let plans = plans.into_iter().flat_map(|page| page.items).map(|plan| (plan.id, plan.terms.name)).collect();
    view! {
        <Filters>
            <SearchBox label="Search users and objects" />
            <NamespaceFilter suggestions />
            <FilterSelect name="plan" label="Plan" any="Any plan" options=plans />
            <FilterSelect
                name="template"
                label="Rule"
                any="Any rule"
                options=options(Template::VARIANTS, |template| template.title())
            />
            <FilterSelect
                name="outcome"
                label="Outcome"
                any="Any outcome"
                options=options(Outcome::VARIANTS, |outcome| outcome.look().label)
            />
            <FilterSelect
                name="period"
                label="Period"
                any="Any time"
                options=options(Period::VARIANTS, |period| period.label())
            />
        </Filters>
    }
    .into_any()
}

fn row(violation: Violation) -> impl IntoView {
    let Violation { attempt, first_at, last_at, .. } = &violation;
    view! {
        <tr id=format!("violation-{}", violation.id)>
            <td>
                <p class="font-medium">{capitalized(attempt.action())}</p>
                <p class="hint">{attempt.template.map(Template::title)}</p>
                <p class="hint narrow">
                    {format!("{} · {} · ", user_of(attempt), attempt.plan_name)}<Ago at=*last_at />
                </p>
            </td>
            <td class="wide">{user_of(attempt)}</td>
            <td class="wide">
                <a class="link" href=plan_path(&attempt.plan_id)>
                    {attempt.plan_name.clone()}
                </a>
            </td>
            <td class="wide figure">
                <Ago at=*last_at />
                {repeats(&violation)
                    .map(|repeats| view! { <p class="hint">{repeats}", first "<Ago at=*first_at /></p> })}
            </td>
            <td>
                <Badge look=attempt.outcome.look() />
            </td>
        </tr>
    }
}
