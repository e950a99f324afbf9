//! When a plan is in force.

use std::ops::Range;

use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{DateTime, Time},
    tz::TimeZone,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lifecycle::LEAD_TIME;
use super::{clock_change, format_time, parse_zone};
use crate::{
    FieldError,
    resources::{Terms, TimeMode, WeeklyWindow},
};

const MINUTES_A_DAY: i64 = 24 * 60;
const MINUTES_A_WEEK: i64 = 7 * MINUTES_A_DAY;
const A_YEAR: SignedDuration = SignedDuration::from_hours(366 * 24);

/// The years 0 to 8999. RFC 3339 has none before, and much later ones leave no room to count on from.
pub const CALENDAR: Range<Timestamp> = Timestamp::constant(-62_167_219_200, 0)..Timestamp::constant(221_845_392_000, 0);

/// From `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Window {
    /// Policies are deployed just before a window and removed just after it, which would show 16:00 as 15:59.
    pub fn as_scheduled(self, now: Timestamp) -> Self {
        let on_the_minute = |at: Timestamp| {
            let minute = at.round(jiff::Unit::Minute).unwrap_or(at).min(now);
            if at != now && minute.duration_since(at).abs() <= LEAD_TIME { minute } else { at }
        };
        Self { start: on_the_minute(self.start), end: on_the_minute(self.end) }
    }

    /// Whether its policies are due, provided that it has not ended.
    pub fn is_armed(&self, now: Timestamp) -> bool {
        now >= self.start - LEAD_TIME
    }

    /// Those that overlap the period, in order. Windows that touch become one.
    pub fn merged(mut all: Vec<Self>, from: Timestamp, to: Timestamp) -> Vec<Self> {
        all.sort();
        all.dedup_by(|next, open| {
            let touches = next.start <= open.end;
            if touches {
                open.end = open.end.max(next.end);
            }
            touches
        });
        all.retain(|window| window.end > from && window.start < to);
        all
    }
}

#[derive(Clone, Debug)]
pub enum Schedule {
    Permanent,
    Once(Window),
    Weekly { zone: TimeZone, spans: Vec<WeekSpan> },
}

/// Minutes on the local clock since Monday 00:00. The end may lie in the next week.
#[derive(Clone, Copy, Debug)]
pub struct WeekSpan {
    start: i64,
    end: i64,
}

impl Schedule {
    pub fn of(terms: &Terms) -> Result<Self, FieldError> {
        match (terms.time_mode, terms.time_range, &terms.recurrence) {
            (TimeMode::Permanent, None, None) => Ok(Self::Permanent),
            (TimeMode::TimeRange, Some(range), None) if range.end_at <= range.start_at => {
                Err(FieldError::new("timeRange.endAt", "must be after the start"))
            }
            (TimeMode::TimeRange, Some(range), None) => {
                Ok(Self::Once(Window { start: range.start_at, end: range.end_at }))
            }
            (TimeMode::Recurring, None, Some(recurrence)) => {
                let zone = parse_zone("recurrence.timeZone", &recurrence.time_zone)?;
                Ok(Self::Weekly { zone, spans: week_spans(&recurrence.windows)? })
            }
            _ => Err(FieldError::new(
                "timeMode",
                "time_range needs timeRange, recurring needs recurrence, permanent neither",
            )),
        }
    }

    /// The zone in which its times are shown.
    pub fn zone(&self) -> TimeZone {
        match self {
            Self::Weekly { zone, .. } => zone.clone(),
            Self::Permanent | Self::Once(_) => TimeZone::UTC,
        }
    }

    /// The window that is open at `now`, or else the next.
    pub fn window_at(&self, now: Timestamp) -> Option<Window> {
        match self {
            Self::Once(window) => Some(*window).filter(|window| window.end > now),
            _ => self.windows(now, now + SignedDuration::from_hours(8 * 24)).first().copied(),
        }
    }

    /// The whole windows that overlap the period, in order.
    pub fn windows(&self, from: Timestamp, to: Timestamp) -> Vec<Window> {
        let all = match self {
            Self::Permanent => Vec::new(),
            Self::Once(window) => vec![*window],
            // A skipped or repeated time is read the way that makes the window longer.
            Self::Weekly { zone, spans } => local_edges(zone, spans, from, to)
                .filter_map(|(start, end)| {
                    let start = zone.to_ambiguous_timestamp(start).earlier().ok()?;
                    Some(Window { start, end: zone.to_ambiguous_timestamp(end).later().ok()? })
                })
                .collect(),
        };
        Window::merged(all, from, to)
    }

    /// The edges within a year that fall on a skipped or repeated local time, and what is done about each.
    pub fn clock_notes(&self, now: Timestamp) -> Vec<String> {
        let Self::Weekly { zone, spans } = self else { return Vec::new() };
        let mut notes = Vec::new();
        for (start, end) in local_edges(zone, spans, now, now + A_YEAR) {
            let opens = (start, "opens", zone.to_ambiguous_timestamp(start).earlier());
            let closes = (end, "closes", zone.to_ambiguous_timestamp(end).later());
            for (local, verb, instant) in [opens, closes] {
                if let (Some(oddity), Some(instant)) = (clock_change(local, zone), instant.ok().filter(|at| *at > now))
                {
                    notes.push(format!("{oddity}: the window {verb} at {}.", format_time(instant, zone)));
                }
            }
        }
        notes
    }
}

/// Local starts and ends, with two weeks to spare on either side so that windows which touch are seen whole.
fn local_edges(
    zone: &TimeZone,
    spans: &[WeekSpan],
    from: Timestamp,
    to: Timestamp,
) -> impl Iterator<Item = (DateTime, DateTime)> {
    let day = zone.to_datetime(from).date();
    let first_monday = day.saturating_sub((i64::from(day.weekday().to_monday_zero_offset()) + 14).days());
    let last_day = zone.to_datetime(to).date().saturating_add(14.days());
    first_monday.series(1.week()).take_while(move |monday| *monday <= last_day).flat_map(move |monday| {
        let at = move |minute: i64| DateTime::from(monday).saturating_add(SignedDuration::from_mins(minute));
        spans.iter().map(move |span| (at(span.start), at(span.end)))
    })
}

fn week_spans(windows: &[WeeklyWindow]) -> Result<Vec<WeekSpan>, FieldError> {
    let refuse = |message: String| FieldError::new("recurrence.windows", message);
    let minute = |day, text: &str| match Time::strptime("%H:%M", text) {
        Ok(time) => Ok(day as i64 * MINUTES_A_DAY + i64::from(time.hour()) * 60 + i64::from(time.minute())),
        Err(_) => Err(refuse(format!("{text:?} is not a time of day such as 16:00"))),
    };
    let mut spans = Vec::new();
    for window in windows {
        let (start, end) = (minute(window.start_day, &window.start_time)?, minute(window.end_day, &window.end_time)?);
        // 22:00 to 06:00 on one day is far more often a slip than a wish to freeze for 152 hours.
        if window.start_day == window.end_day && end <= start {
            let WeeklyWindow { start_day, start_time, end_time, .. } = window;
            return Err(refuse(format!(
                "{start_day} {start_time} to {end_time} ends before it starts; name the next day"
            )));
        }
        spans.push(WeekSpan { start, end: if end > start { end } else { end + MINUTES_A_WEEK } });
    }
    let covered =
        |minute: i64| spans.iter().any(|span| (minute - span.start).rem_euclid(MINUTES_A_WEEK) < span.end - span.start);
    if spans.is_empty() {
        Err(refuse("add at least one window".to_owned()))
    } else if spans.iter().all(|span| covered(span.end)) {
        Err(refuse("these cover the whole week; use a permanent plan".to_owned()))
    } else {
        Ok(spans)
    }
}
