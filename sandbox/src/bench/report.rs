use std::{fmt, time::Duration};

#[derive(Clone, Copy)]
pub enum Figure {
    Milliseconds(f64),
    Mebibytes(f64),
    PercentOfCore(f64),
    Count(f64),
}

#[derive(Clone, Copy)]
pub enum Target {
    TimesBaseline(f64),
    AtMost(Figure),
}

/// One line of the report.
pub struct Row {
    pub what: String,
    pub figure: Figure,
    pub baseline_name: String,
    pub baseline: Figure,
    pub target: Option<Target>,
}

impl Figure {
    pub fn bytes(bytes: u64) -> Self {
        Self::Mebibytes(bytes as f64 / f64::from(1 << 20))
    }

    pub fn value(self) -> f64 {
        let (Self::Milliseconds(value) | Self::Mebibytes(value) | Self::PercentOfCore(value) | Self::Count(value)) =
            self;
        value
    }
}

impl From<Duration> for Figure {
    fn from(duration: Duration) -> Self {
        Self::Milliseconds(duration.as_secs_f64() * 1000.0)
    }
}

impl Row {
    pub fn new(what: &str, figure: impl Into<Figure>, baseline_name: &str, baseline: impl Into<Figure>) -> Self {
        let (what, baseline_name) = (what.to_owned(), baseline_name.to_owned());
        Self { what, figure: figure.into(), baseline_name, baseline: baseline.into(), target: None }
    }

    pub fn aiming_at(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }
}

pub fn print(title: &str, rows: &[Row]) {
    println!("\n{title}");
    rows.iter().for_each(|row| println!("  {row}"));
    println!();
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Milliseconds(value) => format!("{value:.2} ms"),
            Self::Mebibytes(value) => format!("{value:.1} MiB"),
            Self::PercentOfCore(value) => format!("{value:.1} %"),
            Self::Count(value) => value.to_string(),
        })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, figure, baseline_name, baseline, target } = self;
        let ratio = match baseline.value() {
            positive if positive > 0.0 => format!("{:.2}x", figure.value() / positive),
            _ => "-".to_owned(),
        };
        write!(formatter, "{what:<40} {figure:>11} | {baseline_name:<30} {baseline:>11} | {ratio:>7}")?;
        let (wording, limit) = match target {
            None => return Ok(()),
            Some(Target::TimesBaseline(factor)) => (format!("{factor}x"), factor * baseline.value()),
            Some(Target::AtMost(limit)) => (limit.to_string(), limit.value()),
        };
        write!(formatter, " | target {wording}: {}", if figure.value() <= limit { "met" } else { "MISSED" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_over_its_target_is_reported_as_missed() {
        let line = |figure, target| {
            Row::new("", Figure::Mebibytes(figure), "", Figure::Mebibytes(10.0)).aiming_at(target).to_string()
        };
        assert!(line(20.0, Target::TimesBaseline(2.0)).ends_with("met"));
        assert!(line(20.1, Target::TimesBaseline(2.0)).ends_with("MISSED"));
        assert!(line(48.1, Target::AtMost(Figure::Mebibytes(48.0))).ends_with("MISSED"));
    }
}
