//! One plan: where it stands, what it says, and what has happened under it.

mod controls;
mod exemptions;
mod record;
mod terms;

use axum::{extract::Path, http::StatusCode, response::Response};
use holdfast_model::{
    report::Format,
    resources::{Phase, PlanHealth},
    views::{PlanDetail, PlanView},
};
use holdfast_server::Topic;
use leptos::prelude::*;

use super::{
    covered::Covered,
    parts::{ClockNotes, standing, timing},
    report::report_link,
};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::{capitalized, sentence},
    web::Visit,
};

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    let found = visit.holdfast.plan(&visit.caller, &id);
    // Violations outlive their plan, and link here.
    let is_deleted = found.as_ref().is_err_and(|error| error.status() == StatusCode::NOT_FOUND)
        && visit.holdfast.has_report(&visit.caller, &id);
    visit.show(Some(Section::Plans), &[Topic::Plans, Topic::Violations], || match is_deleted {
        true => Ok(deleted(&id)),
        false => Ok(screen(&visit, &unless_stale(&visit, found?))),
    })
}

/// While the API server is away, nothing can be proven, and the plan's stored health cannot be corrected.
fn unless_stale(visit: &Visit, mut detail: PlanDetail) -> PlanDetail {
    if visit.holdfast.status(&visit.caller).stale_since.is_some() {
        (detail.plan.health, detail.probed_at, detail.attempts_unrecorded) = (PlanHealth::Unknown, None, false);
    }
    detail
}

fn screen(visit: &Visit, detail: &PlanDetail) -> Screen {
    let (plan, terms) = (&detail.plan, detail.plan.effective_terms());
    let summary = view! {
        {standing(plan)}
        <span>{timing(plan)}</span>
    };
    let (controls, objects) = (controls::lifecycle(visit, detail), detail.covered.clone());
    let body = view! {
        <PageHeader title=terms.name.clone() parent=("Plans", "/plans") summary=summary.into_any()>
            {controls}
        </PageHeader>
        {warnings(detail)}
        <div id="plan" class="with-aside">
            <div class="stack">
                {terms::cards(visit, plan)} {exemptions::card(detail)} {record::violations(visit, &plan.id)}
                <Card id="covered" title="Covered objects">
                    <div class="p-4">
                        <Covered objects />
                    </div>
                </Card>
            </div>
            <div class="stack">{enforcement(detail)}{record::reports(detail)}{record::journal(&detail.journal)}</div>
        </div>
    };
    Screen::new(&terms.name, body)
}

fn warnings(detail: &PlanDetail) -> AnyView {
    let PlanView { phase, reason, health, health_detail, .. } = detail.plan.clone();
    let is_waiting = detail.awaits_approval;
    let reason = reason.filter(|_| !is_waiting).map(|reason| {
        let (tone, title) = if phase == Phase::Failed {
            (Tone::Bad, "This plan is not in force")
        } else {
            (Tone::Warn, "This plan needs an edit")
        };
        view! {
            <Banner id="reason" tone title>
                {sentence(&reason)}
            </Banner>
        }
    });
    let ailment = (!health_detail.is_empty()).then(|| {
        let title = if health == PlanHealth::Healthy { "About its enforcement" } else { "Protection is not proven" };
        let tone =
            if matches!(health, PlanHealth::Healthy | PlanHealth::Unknown) { Tone::Accent } else { health.look().tone };
        view! {
            <Banner id="ailment" tone title>
                {health_detail.iter().map(|line| view! { <p>{capitalized(line)}</p> }).collect_view()}
            </Banner>
        }
    });
    view! {
        {is_waiting.then(|| controls::approval(detail))}
        {reason}
        {ailment}
        {detail
            .attempts_unrecorded
            .then(|| {
                view! {
                    <Banner id="unrecorded" tone=Tone::Warn title="Attempts are not being recorded">
                        "The API server cannot reach Holdfast’s witness. "
                        "Enforcement does not depend on it, but violations will be missing. Check "
                        <code>"--witness-url"</code>
                        "."
                    </Banner>
                }
            })}
        <ClockNotes notes=detail.clock_notes.clone() />
    }
    .into_any()
}

fn enforcement(detail: &PlanDetail) -> AnyView {
    let PlanView { id, phase, health, window, rendered_policies, audit, .. } = detail.plan.clone();
    let (engine, probed_at) = (detail.engine, detail.probed_at);
    let start = match phase {
        Phase::Active => audit.started_at.map(|at| ("Started", at)),
        _ => window.filter(|_| phase == Phase::Scheduled).map(|window| ("Starts", window.start)),
    };
    let end = start.and(window).map(|window| ("Ends", window.end));
    let edges = start
        .into_iter()
        .chain(end)
        .map(|(term, at)| {
            view! {
                <Fact term>
                    <Ago at />
                </Fact>
            }
        })
        .collect_view();
    let proof = (phase == Phase::Active).then(|| {
        view! {
            <Fact term="Health">
                <Badge look=health.look() />
                {probed_at.map(|at| view! { <p class="hint mt-1">"Probed with a real request "<Ago at /></p> })}
            </Fact>
        }
    });
    let policies = rendered_policies.iter().map(|policy| {
        let (kind, name) = policy.split_once('/').unwrap_or(("", policy));
        view! {
            <li>
                <p class="hint">{kind.to_owned()}</p>
                <code>{name.to_owned()}</code>
            </li>
        }
    });
    let policies = policies.collect_view();
    view! {
        <Card id="enforcement" title="Enforcement">
            <dl class="facts">
                {proof} {edges} <Fact term="Engine">{capitalized(engine)}</Fact> <Fact term="ID">
                    <code>{id}</code>
                </Fact>
            </dl>
            {(!policies.is_empty())
                .then(|| {
                    view! {
                        <details class="border-t px-4 py-3">
                            <summary>"Deployed objects"</summary>
                            <ul class="mt-2 grid gap-2">{policies}</ul>
                        </details>
                    }
                })}
        </Card>
    }
    .into_any()
}

fn deleted(id: &str) -> Screen {
    let report = report_link(id, Format::Html, None);
    let body = view! {
        <PageHeader title=id parent=("Plans", "/plans") />
        <div class="card">
            <Empty
                glyph=Glyph::File
                title="This plan was deleted"
                detail="It refuses nothing any more. Its record is kept."
            >
                <a class="button" href=report>
                    "Open its report"
                </a>
            </Empty>
        </div>
    };
    Screen::new("Deleted plan", body)
}
