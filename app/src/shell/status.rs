//! Says when what a page shows is incomplete or old, and tells participants of broken glass.

use holdfast_model::views::{BrokenGlass, Notice, NoticeKind, SystemStatus};
use leptos::prelude::*;

use crate::{components::*, text::number};

const NOTICES_SHOWN: usize = 5;

#[component]
pub fn StatusBanners(status: SystemStatus) -> impl IntoView {
    let SystemStatus { ready, stale_since, mut notices, broken_glass, .. } = status;
    // While the whole cluster is out of reach, each part of it need not say so.
    let is_redundant = |kind| kind == NoticeKind::Unavailable && stale_since.is_some();
    notices.retain(|notice| notice.kind != NoticeKind::Absent && !is_redundant(notice.kind));
    let folded = notices.split_off(NOTICES_SHOWN.min(notices.len()));
    view! {
        {stale_since
            .map(|at| {
                view! {
                    <Banner id="stale" tone=Tone::Bad title="The cluster cannot be reached">
                        "It last answered on "
                        <Moment at />
                        ". This page is as of then, and nothing can be saved until it is back."
                    </Banner>
                }
            })}
        {(!broken_glass.is_empty())
            .then(|| {
                view! {
                    <Banner id="broken-glass" tone=Tone::Warn title="Glass was broken on a plan that concerns you">
                        <ul>{broken_glass.into_iter().map(breakage).collect_view()}</ul>
                    </Banner>
                }
            })}
        {(!ready)
            .then(|| {
                view! {
                    <Banner id="loading" tone=Tone::Accent title="Still reading the cluster">
                        "Lists are incomplete, and fill in as objects arrive."
                    </Banner>
                }
            })}
        {(!notices.is_empty())
            .then(|| {
                view! {
                    <Banner id="notices" tone=Tone::Warn title="Holdfast is working without part of the cluster">
                        <ul>{notices.into_iter().map(notice).collect_view()}</ul>
                        {(!folded.is_empty())
                            .then(|| {
                                view! {
                                    <details>
                                        <summary>{number(folded.len())}" more"</summary>
                                        <ul>{folded.into_iter().map(notice).collect_view()}</ul>
                                    </details>
                                }
                            })}
                    </Banner>
                }
            })}
    }
}

fn breakage(BrokenGlass { plan_id, plan_name, by, at, reason }: BrokenGlass) -> impl IntoView {
    view! {
        <li>
            <a class="font-medium text-ink underline" href=format!("/plans/{plan_id}")>
                {plan_name}
            </a>
            {format!(", by {by} ")}
            <Ago at />
            {format!(": {reason}")}
        </li>
    }
}

fn notice(Notice { kind, subject, detail }: Notice) -> impl IntoView {
    let state = match kind {
        NoticeKind::Absent => "is not served",
        NoticeKind::Forbidden => "is forbidden",
        NoticeKind::Unavailable => "is unavailable",
        NoticeKind::Malformed => "is malformed",
    };
    view! {
        <li>
            <span class="font-medium text-ink">{subject}</span>
            {format!(" {state}: {detail}")}
        </li>
    }
}
