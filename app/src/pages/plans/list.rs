use axum::response::Response;
use holdfast_model::{
    resources::Phase,
    views::{PlanQuery, PlanView},
};
use holdfast_server::Topic;
use leptos::prelude::*;
use strum::VariantArray;

use super::parts::{plan_path, plans_header, rules_in_brief, scope_in_brief, standing, timing};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::{capitalized, sentence},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Plans), &[Topic::Plans], || {
        let query: PlanQuery = visit.location.parse()?;
        let plans = visit.paged(|paging| visit.holdfast.plans(&visit.caller, &query, paging))?;
        let columns = vec![
            Column::new("Name"),
            Column::new("State"),
            Column::wide("When"),
            Column::wide("Refuses"),
            Column::wide("Severity"),
        ];
        let blank = (query.q.is_empty() && query.namespace.is_empty() && query.phase.is_none()).then(|| {
            let detail = "Freeze an application before a sale or a release, from here or with kubectl.";
            view! { <Empty glyph=Glyph::Snowflake title="No plans yet" detail /> }.into_any()
        });
        let body = view! {
            {plans_header(&visit)}
            <Filters>
                <SearchBox label="Search plans" />
                <FilterSelect
                    name="phase"
                    label="State"
                    any="Any state"
                    options=options(Phase::VARIANTS, |phase| phase.look().label)
                />
            </Filters>
            {table_card("Plans", columns, plans, row, blank)}
        };
        Ok(Screen::new("Plans", body))
    })
}

fn row(plan: PlanView) -> impl IntoView {
    let terms = plan.effective_terms();
    let reason = plan.reason.as_deref().filter(|_| plan.phase != Phase::PendingApproval).map(sentence);
    view! {
        <tr id=format!("plan-{}", plan.id)>
            <td>
                <a class="name" href=plan_path(&plan.id)>
                    {terms.name.clone()}
                </a>
                <p class="hint narrow">{timing(&plan)}</p>
                {reason.map(|reason| view! { <p class="hint line-clamp-2 max-w-xs">{reason}</p> })}
            </td>
            <td>{standing(&plan)}</td>
            <td class="wide figure">{timing(&plan)}</td>
            <td class="wide">{rules_in_brief(terms)}<p class="hint">{scope_in_brief(&terms.scope)}</p></td>
            <td class="wide figure">{capitalized(terms.severity)}</td>
        </tr>
    }
}
