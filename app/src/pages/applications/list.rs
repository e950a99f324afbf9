use axum::response::Response;
use holdfast_model::{
    discovery::{ApplicationQuery, ApplicationSort},
    resources::HealthStatus,
    views::ApplicationRow,
};
use holdfast_server::Topic;
use leptos::prelude::*;
use strum::VariantArray;

use super::parts::{AbsentKinds, application_path, no_applications, readiness};
use crate::{
    components::*,
    pages::plans::parts::Protection,
    shell::{Screen, Section},
    text::{counted, number},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    visit.show(Some(Section::Applications), &[Topic::Applications, Topic::Plans], || {
        let Visit { holdfast, caller, location, .. } = &visit;
        let query: ApplicationQuery = location.parse()?;
        let applications = visit.paged(|paging| holdfast.applications(caller, &query, paging))?;
        let all = holdfast.application_counts(caller)?.total;
        let suggestions = holdfast.namespaces(caller, NAMESPACE_SUGGESTIONS)?;
        let summary = match applications.position.total {
            shown if shown == all => counted(all, "application"),
            shown => format!("{} of {}", number(shown), counted(all, "application")),
        };
        let blank = (all == 0).then(|| no_applications(&visit));
        let protection = options(&[true, false], |&protected| if protected { "Under a plan" } else { "Under no plan" });
        let body = view! {
            <PageHeader title="Applications" summary=summary.into_any() />
            <Filters keep=&["sort", "reverse"]>
                <SearchBox label="Search applications" />
                <NamespaceFilter suggestions />
                <FilterSelect
                    name="health"
                    label="Health"
                    any="Any health"
                    options=options(HealthStatus::VARIANTS, |health| health.look().label)
                />
                <FilterSelect name="protected" label="Protection" any="Any protection" options=protection />
            </Filters>
            {table_card("Applications", columns(query.sort), applications, row, blank)}
            <AbsentKinds status=holdfast.status(caller) />
        };
        Ok(Screen::new("Applications", body))
    })
}

fn columns(current: ApplicationSort) -> Vec<Column> {
    vec![
        Column::new("Name").sorts(ApplicationSort::Name, current),
        Column::wide("Namespace").sorts(ApplicationSort::Namespace, current),
        Column::new("Health").sorts(ApplicationSort::Health, current),
        Column::wide("Ready"),
        Column::wide("Resources"),
        Column::new("Plan"),
        Column::wide("Changed").sorts(ApplicationSort::Changed, current),
    ]
}

fn row(ApplicationRow { application, plans }: ApplicationRow) -> impl IntoView {
    let namespaces = application.namespaces.join(", ");
    view! {
        <tr id=format!("application-{}", application.id)>
            <td>
                <a class="name" href=application_path(&application.id)>
                    {application.name.clone()}
                </a>
                <p class="hint narrow">{namespaces.clone()}</p>
            </td>
            <td class="wide text-muted">{namespaces}</td>
            <td title=application.health.reason.clone()>
                <Badge look=application.health.status.look() />
            </td>
            <td class="wide figure">{readiness(&application.health)}</td>
            <td class="wide figure">{number(application.resources.len())}</td>
            <td>
                <Protection plans />
            </td>
            <td class="wide figure">{application.changed_at.map(|at| view! { <Ago at /> })}</td>
        </tr>
    }
}
