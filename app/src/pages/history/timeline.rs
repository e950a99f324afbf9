//! The filtered, paged list of cycles that both timelines show.

use holdfast_model::{
    history::{ChangeQuery, Timeline},
    paging::PageRequest,
    resources::ChangeClass,
};
use leptos::prelude::*;
use serde::Deserialize;
use strum::VariantArray;

use super::parts::cycle_list;
use crate::{
    components::*,
    pages::violations::Period,
    web::{Result, Visit},
};

#[derive(Deserialize)]
struct Span {
    period: Option<Period>,
    cursor: Option<String>,
}

/// What the address asks for: of one application, or with none of the cluster.
pub async fn read(visit: &Visit, application: Option<&str>) -> Result<Timeline> {
    let (Span { period, cursor }, mut query): (_, ChangeQuery) = (visit.location.parse()?, visit.location.parse()?);
    query.since = period.map(|period| period.start(visit.now)).or(query.since);
    query.application = application.map_or(query.application, str::to_owned);
    let paging = PageRequest { cursor, ..PageRequest::first(visit.preferences.page_size) };
    Ok(visit.holdfast.timeline(&visit.caller, &query, &paging).await?)
}

pub fn filters(visit: &Visit, of_cluster: bool) -> AnyView {
    let namespace = of_cluster.then(|| {
        let suggestions = visit.holdfast.namespaces(&visit.caller, NAMESPACE_SUGGESTIONS).unwrap_or_default();
        view! { <NamespaceFilter suggestions /> }
    });
    let classes = options(ChangeClass::VARIANTS, |class| class.look().label);
    let periods = options(Period::VARIANTS, |period| period.label());
    view! {
        <Filters>
            <SearchBox label="Search authors" name="author" />
            {namespace}
            <FilterSelect name="class" label="Class" any="All but autoscaling" options=classes />
            <FilterSelect name="period" label="Period" any="Any time" options=periods />
        </Filters>
    }
    .into_any()
}

pub fn list(visit: &Visit, Timeline { items, next_cursor }: Timeline, of_cluster: bool) -> AnyView {
    let location = &visit.location;
    if items.is_empty() && location.href() == location.path {
        let detail = "Every change shows here as it happens: what, who, and what it broke.";
        return view! { <Empty glyph=Glyph::Clock title="No changes yet" detail /> }.into_any();
    }
    if items.is_empty() {
        return no_match();
    }
    (cycle_list(items, of_cluster), view! { <CursorPager next_cursor /> }).into_any()
}
