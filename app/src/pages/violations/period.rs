use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::Deserialize;
use strum::{Display, VariantArray};

/// How far back the violations page looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
    Year,
}

impl Period {
    pub fn label(self) -> &'static str {
        match self {
            Self::Hour => "Last hour",
            Self::Day => "Last 24 hours",
            Self::Week => "Last 7 days",
            Self::Month => "Last 30 days",
            Self::Year => "Last year",
        }
    }

    /// How many bars its chart has, and how long each is.
    pub fn bars(self) -> (i32, SignedDuration) {
        match self {
            Self::Hour => (60, SignedDuration::from_mins(1)),
            Self::Day => (48, SignedDuration::from_mins(30)),
            Self::Week => (56, SignedDuration::from_hours(3)),
            Self::Month => (60, SignedDuration::from_hours(12)),
            Self::Year => (73, SignedDuration::from_hours(5 * 24)),
        }
    }

    /// Bars lie on a fixed grid, so that the chart does not shift with every refresh. The last one holds `now`.
    pub fn end(self, now: Timestamp) -> Timestamp {
        let step = self.bars().1.as_secs();
        Timestamp::from_second((now.as_second() / step + 1) * step).unwrap_or(now)
    }

    pub fn start(self, now: Timestamp) -> Timestamp {
        let (count, step) = self.bars();
        self.end(now) - step * count
    }

    /// The shortest that reaches back to `oldest`.
    pub fn reaching(oldest: Timestamp, now: Timestamp) -> Self {
        Self::VARIANTS.iter().copied().find(|period| period.start(now) <= oldest).unwrap_or(Self::Year)
    }

    pub fn tick(self, at: Timestamp, zone: &TimeZone) -> String {
        let format = if matches!(self, Self::Hour | Self::Day) { "%H:%M" } else { "%-d %b" };
        at.to_zoned(zone.clone()).strftime(format).to_string()
    }
}
