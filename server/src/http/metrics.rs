//! `/metrics`. It is open to strangers, so it holds counts and no names.

use axum::{extract::State, response::IntoResponse};
use holdfast_model::{
    access::Reach,
    resources::{HealthStatus, Phase, PlanHealth},
    views::NoticeKind,
};
use http::{StatusCode, header};
use kube::ResourceExt;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};
use strum::VariantArray;

use crate::{Holdfast, live::open_streams};

pub async fn render(State(holdfast): State<Holdfast>) -> Result<impl IntoResponse, StatusCode> {
    let mut registry = Registry::with_prefix("holdfast");
    let mut counts = |name, help, label: &'static str, counts: Vec<(String, usize)>| {
        let family = Family::<[(&str, String); 1], Gauge>::default();
        for (value, count) in counts {
            family.get_or_create(&[(label, value)]).set(count as i64);
        }
        registry.register(name, help, family);
    };
    let by_health = holdfast.discovery.index.read().catalog().counts(&Reach::EVERYWHERE).by_health;
    let applications =
        HealthStatus::VARIANTS.iter().map(|health| (health.to_string(), by_health.get(health).copied().unwrap_or(0)));
    counts("applications", "Applications by health", "health", applications.collect());
    let plans = holdfast.exporter.plans.list();
    let by_phase = Phase::VARIANTS
        .iter()
        .map(|phase| (phase.to_string(), plans.iter().filter(|plan| plan.phase() == *phase).count()));
    counts("plans", "Plans by phase", "phase", by_phase.collect());
    let notices = holdfast.notices.list();
    let by_kind = [NoticeKind::Forbidden, NoticeKind::Unavailable, NoticeKind::Malformed]
        .map(|kind| (format!("{kind:?}").to_lowercase(), notices.iter().filter(|notice| notice.kind == kind).count()));
    counts("problems", "What Holdfast cannot read or write at present", "kind", by_kind.into());
    counts("build_info", "Always 1", "version", vec![(env!("CARGO_PKG_VERSION").to_owned(), 1)]);

    let active = || plans.iter().filter(|plan| plan.phase() == Phase::Active);
    let unproven = active().filter(|plan| matches!(plan.spec.health, Some(PlanHealth::Degraded | PlanHealth::Drifted)));
    let unproven = unproven.chain(plans.iter().filter(|plan| plan.phase() == Phase::Failed));
    let unwitnessed = active().filter(|plan| holdfast.ledger.journal(&plan.name_any(), |it| it.witness_lost));
    let is_leading = holdfast.is_leader() && holdfast.plans.is_started();
    let is_in_contact = holdfast.heartbeat.stale_since().is_none();
    for (name, help, value) in [
        ("ready", "1 once the application list is complete", holdfast.is_ready().into()),
        ("leading", "1 on the replica that opens and closes windows", is_leading.into()),
        ("api_server_reachable", "0 while the API server does not answer", is_in_contact.into()),
        ("plans_unproven", "Plans that are failed, degraded or drifted", unproven.count()),
        ("plans_unwitnessed", "Active plans whose attempts are not being recorded", unwitnessed.count()),
        ("live_streams", "Open live streams", open_streams()),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
