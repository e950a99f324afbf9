//! What the ledger holds about a plan.

use holdfast_model::{
    ledger::{PlanRecord, ViolationQuery},
    paging::PageRequest,
    report::Format,
    views::PlanDetail,
};
use jiff::Timestamp;
use leptos::prelude::*;
use strum::VariantArray;

use crate::{
    components::*,
    pages::{plans::report::report_link, violations::parts::ViolationItem},
    text::counted,
    web::{Location, Visit},
};

const VIOLATIONS_SHOWN: usize = 5;
const RECORDS_SHOWN: usize = 15;
const SAVED_REPORTS_SHOWN: usize = 5;

pub fn violations(visit: &Visit, id: &str) -> AnyView {
    let query = ViolationQuery { plan: id.to_owned(), ..ViolationQuery::default() };
    let latest = visit.holdfast.violations(&visit.caller, &query, &PageRequest::first(VIOLATIONS_SHOWN));
    let content = or_failure(latest.map_err(Into::into).map(|latest| {
        let items = latest.items.into_iter().map(|violation| view! { <ViolationItem violation /> });
        items_or(items, remark("No attempt has been recorded."))
    }));
    let aside = see_all("All violations", Location::at("/violations").with("plan", id).href());
    view! {
        <Card id="violations" title="Recent violations" aside>
            {content}
        </Card>
    }
    .into_any()
}

pub fn reports(detail: &PlanDetail) -> AnyView {
    let downloads = |saved: Option<Timestamp>| {
        let link = |&format: &Format| {
            let label =
                if format == Format::Markdown { "Markdown".to_owned() } else { format.to_string().to_uppercase() };
            view! { <a href=report_link(&detail.plan.id, format, saved)>{label}</a> }
        };
        let heading = saved.map_or("As of now".into_any(), |at| {
            view! {
                "Saved "
                <Moment at />
            }
            .into_any()
        });
        view! {
            <div>
                <p class="hint with-icon mb-1.5">
                    <Icon glyph=Glyph::Download />
                    <span>{heading}</span>
                </p>
                <div class="segments flex">{Format::VARIANTS.iter().map(link).collect_view()}</div>
            </div>
        }
    };
    let saved = detail.saved_reports.iter().rev().take(SAVED_REPORTS_SHOWN).copied().map(Some);
    let groups = [None].into_iter().chain(saved).map(downloads).collect_view();
    view! {
        <Card id="reports" title="Reports">
            <div class="grid gap-3 p-4">{groups}</div>
        </Card>
    }
    .into_any()
}

pub fn journal(records: &[PlanRecord]) -> AnyView {
    let entry = |record: &PlanRecord| {
        view! {
            <li>
                <p>{record.event.to_string()}</p>
                <p class="hint">{record.actor.to_string()}" · "<Ago at=record.happened_at() /></p>
            </li>
        }
    };
    let mut records: Vec<_> = records.iter().collect();
    records.sort_by_key(|record| record.happened_at());
    let entries = records.iter().copied().rev().take(RECORDS_SHOWN).map(entry).collect_view();
    let earlier = records.len().saturating_sub(RECORDS_SHOWN);
    view! {
        <Card id="journal" title="Journal">
            <ol class="timeline">{entries}</ol>
            {(earlier > 0)
                .then(|| {
                    view! { <p class="hint px-4 pb-4">"The report has "{counted(earlier, "earlier record")}"."</p> }
                })}
        </Card>
    }
    .into_any()
}
