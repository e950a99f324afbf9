//! Violations over time, as stacked bars. Widths are percentages, so it fits any screen without scaling its text.

use holdfast_model::{
    ledger::{Bucket, Outcome, ViolationQuery},
    plans::format_time,
};
use jiff::tz::TimeZone;
use leptos::prelude::*;
use strum::VariantArray;

use super::Period;
use crate::{
    components::*,
    text::number,
    web::{Result, Visit},
};

const AXIS_HEIGHT: u32 = 20;
const TICKS: usize = 4;
/// One attempt stays visible beside thousands.
const LEAST_BAR_HEIGHT: f64 = 2.0;

fn count(bucket: &Bucket, outcome: Outcome) -> usize {
    (match outcome {
        Outcome::Refused => bucket.refused,
        Outcome::Audited => bucket.audited,
        Outcome::Exempted => bucket.exempted,
    }) as usize
}

fn total(bucket: &Bucket) -> usize {
    Outcome::VARIANTS.iter().map(|&outcome| count(bucket, outcome)).sum()
}

pub fn chart(visit: &Visit, query: &ViolationQuery, period: Period, height: u32) -> Result<AnyView> {
    let Visit { holdfast, caller, now, preferences, .. } = visit;
    let buckets =
        holdfast.violation_chart(caller, query, period.start(*now), period.end(*now), period.bars().0 as usize)?;
    let peak = buckets.iter().map(total).max().unwrap_or(0);
    let scale = Scale { slot: 100.0 / buckets.len() as f64, floor: f64::from(height), peak };
    let bars = buckets.iter().enumerate().filter(|(_, bucket)| total(bucket) > 0);
    let bars = bars.map(|(index, bucket)| scale.bar(index, bucket, &preferences.zone)).collect_view();
    let ticks = buckets.iter().enumerate().step_by(buckets.len().div_ceil(TICKS).max(1)).map(|(index, bucket)| {
        view! {
            <text x=scale.across(index as f64) y=height + 15>
                {period.tick(bucket.start, &preferences.zone)}
            </text>
        }
    });
    let legend = Outcome::VARIANTS.iter().map(|&outcome| {
        let Look { tone, glyph, label } = outcome.look();
        let sum = buckets.iter().map(|bucket| count(bucket, outcome)).sum();
        view! {
            <span class=tone.class()>
                <Icon glyph />
                <strong>{number(sum)}</strong>
                " "
                {label.to_lowercase()}
            </span>
        }
    });
    let extent = format!("{} · {}", period.label(), zone_name(&preferences.zone));
    let figure = view! {
        <figure id="chart" class="chart">
            <figcaption>{legend.collect_view()}<span class="hint ml-auto">{extent}</span></figcaption>
            <svg
                width="100%"
                height=height + AXIS_HEIGHT
                role="img"
                aria-label=format!("Violations over time, at most {peak} in a bar")
            >
                <line class="peak" x2="100%" y1="0.5" y2="0.5" />
                <text y="14">{number(peak.max(1))}</text>
                <line x2="100%" y1=scale.floor + 0.5 y2=scale.floor + 0.5 />
                {bars}
                {ticks.collect_view()}
                <text x="100%" y=height + 15 text-anchor="end">
                    "now"
                </text>
            </svg>
        </figure>
    };
    Ok(figure.into_any())
}

struct Scale {
    /// The share of the width that one bucket has, in percent.
    slot: f64,
    floor: f64,
    peak: usize,
}

impl Scale {
    fn across(&self, slots: f64) -> String {
        format!("{:.2}%", slots * self.slot)
    }

    fn bar(&self, index: usize, bucket: &Bucket, zone: &TimeZone) -> AnyView {
        let (mut top, mut parts, mut words) = (self.floor, Vec::new(), Vec::new());
        for &outcome in Outcome::VARIANTS.iter().filter(|&&outcome| count(bucket, outcome) > 0) {
            let height = (self.floor * count(bucket, outcome) as f64 / self.peak as f64).max(LEAST_BAR_HEIGHT).round();
            top -= height;
            let class = format!("{outcome} {}", outcome.look().tone.class());
            let (x, width) = (self.across(index as f64 + 0.15), self.across(0.7));
            parts.push(view! { <rect class=class x=x width=width y=top height=height rx="1.5" /> });
            words.push(format!("{} {outcome}", number(count(bucket, outcome))));
        }
        view! {
            <g>
                <title>{format!("From {}: {}", format_time(bucket.start, zone), words.join(", "))}</title>
                {parts}
            </g>
        }
        .into_any()
    }
}
