//! Durations and moments as people type them on a command line. What could mean two things is refused.

use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp, ToSpan,
    civil::{Date, DateTime},
    tz::TimeZone,
};

use super::{parse_time, parse_zone};
use crate::FieldError;

const LONGEST: SignedDuration = SignedDuration::from_hours(10 * 366 * 24);

/// Such as `90m`, `2h30m`, `1.5h` or `3 days`. A day is 24 hours.
pub fn parse_duration(field: &str, text: &str) -> Result<SignedDuration, FieldError> {
    let text = text.trim();
    let refuse = |why: &str| FieldError::new(field, format!("{text:?} {why}"));
    if text.contains(':') {
        return Err(refuse("could be hours and minutes, or minutes and seconds; write it as 1h30m"));
    }
    if text.ends_with(|last: char| last.is_ascii_digit()) {
        return Err(refuse("has a number without a unit; add s, m, h, d or w"));
    }
    if text.chars().filter(char::is_ascii_alphabetic).eq(['M']) {
        return Err(refuse("could be minutes or months; write m for minutes, or count the days"));
    }
    let span: Span = text.to_lowercase().parse().map_err(|_| refuse("is not a duration such as 90m, 2h30m or 3d"))?;
    if span.get_years() != 0 || span.get_months() != 0 {
        return Err(refuse("has no fixed length, as months and years differ; count the days"));
    }
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let fitting = duration.filter(|duration| (SignedDuration::from_secs(1)..=LONGEST).contains(duration));
    fitting.ok_or_else(|| refuse("must be between a second and ten years"))
}

/// Such as `2027-03-01 18:00 Europe/Berlin`, `2027-03-01 18:00 +01:00` or RFC 3339.
/// `zone` is for a time that names none.
pub fn parse_moment(field: &str, text: &str, zone: Option<&TimeZone>) -> Result<Timestamp, FieldError> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let text = words.join(" ");
    let refuse = |why: &str| FieldError::new(field, format!("{text:?} {why}"));
    let (local, own_zone) = match words[..] {
        [ref local @ .., offset] if !local.is_empty() && offset.starts_with(['+', '-']) => {
            (local.join(" ") + offset, None)
        }
        [ref local @ .., name] if !local.is_empty() && name.starts_with(char::is_alphabetic) => {
            (local.join(" "), Some(name))
        }
        _ => (text.clone(), None),
    };
    let day = local.split([' ', 'T', 't']).next().unwrap_or_default();
    if day.parse::<Date>().is_err() && day.contains(['/', '.']) {
        return Err(refuse("could have the day or the month first; write it as 2027-03-01 18:00"));
    }
    if day == local && day.parse::<Date>().is_ok() {
        return Err(refuse("could be the start or the end of that day; add a time such as 18:00"));
    }
    if let Ok(exact) = local.parse::<Timestamp>() {
        // With a zone in brackets, the two have to agree.
        let agrees = own_zone.is_none() && (!local.contains('[') || local.parse::<jiff::Zoned>().is_ok());
        return if agrees { Ok(exact) } else { Err(refuse("has both an offset and a zone; give one")) };
    }
    if local.parse::<DateTime>().is_err() || local.contains('[') {
        return Err(refuse("is not a time such as 2027-03-01 18:00 Europe/Berlin"));
    }
    let own_zone = own_zone.map(|name| parse_place(field, name)).transpose()?;
    let zone =
        own_zone.as_ref().or(zone).ok_or_else(|| refuse("has no time zone; add one such as Europe/Berlin or UTC"))?;
    parse_time(field, &local, zone)
}

/// As [`parse_moment`], and also such as `Fri 16:00`, which is the first such time after `after`.
pub fn parse_coming(
    field: &str,
    text: &str,
    zone: Option<&TimeZone>,
    after: Timestamp,
) -> Result<Timestamp, FieldError> {
    let (day, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    let is_that_day =
        |date: &Date| ["%a", "%A"].iter().any(|form| day.eq_ignore_ascii_case(&date.strftime(form).to_string()));
    // The zone's date is within a day of UTC's.
    let today = TimeZone::UTC.to_datetime(after).date();
    for date in today.yesterday().unwrap_or(today).series(1.day()).take(10).filter(is_that_day) {
        let moment = parse_moment(field, &format!("{date} {rest}"), zone)?;
        if moment > after {
            return Ok(moment);
        }
    }
    parse_moment(field, text, zone)
}

/// A zone by its place. IST is Indian, Irish and Israeli, and CET is not what Berlin has in summer.
pub fn parse_place(field: &str, name: &str) -> Result<TimeZone, FieldError> {
    match name.trim().to_uppercase().as_str() {
        "UTC" | "GMT" | "Z" => Ok(TimeZone::UTC),
        "AM" | "PM" => Err(FieldError::new(field, "use the 24-hour clock, as in 2027-03-01 18:00 UTC")),
        short if (2..=5).contains(&short.len()) && short.chars().all(char::is_alphabetic) => Err(FieldError::new(
            field,
            format!(
                "the abbreviation {short} can stand for several offsets; name a zone such as Europe/Berlin, or UTC"
            ),
        )),
        _ => parse_zone(field, name),
    }
}
