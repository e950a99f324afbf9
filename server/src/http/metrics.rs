//! `/metrics`. It is open to strangers, so it holds counts and no names.

use axum::{extract::State, response::IntoResponse};
use holdfast_model::{
    access::Reach,
    resources::{HealthStatus, Phase},
};
use http::{StatusCode, header};
use prometheus_client::{
    encoding::text::encode,
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};
use strum::VariantArray;

use crate::Holdfast;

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
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
