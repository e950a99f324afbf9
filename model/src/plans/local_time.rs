//! Times as people type them.

use jiff::{
    Timestamp,
    civil::DateTime,
    tz::{AmbiguousOffset, TimeZone},
};

use crate::FieldError;

pub fn parse_zone(field: &str, name: &str) -> Result<TimeZone, FieldError> {
    TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        FieldError::new(field, format!("{name:?} is not an IANA time zone, such as Europe/Berlin or UTC"))
    })
}

/// Reads `2027-03-01 18:00` in `zone`, or an RFC 3339 time that carries its own offset.
/// A local time that a daylight-saving change skips or repeats is refused, not guessed.
pub fn parse_time(field: &str, text: &str, zone: &TimeZone) -> Result<Timestamp, FieldError> {
    let text = text.trim();
    if let Ok(exact) = text.parse() {
        return Ok(exact);
    }
    let refuse = |message| FieldError::new(field, message);
    let local: DateTime =
        text.parse().map_err(|_| refuse(format!("{text:?} is not a time such as 2027-03-01 18:00")))?;
    if let Some(oddity) = clock_change(local, zone) {
        return Err(refuse(format!("{oddity}; choose another time, or give it in UTC")));
    }
    zone.to_timestamp(local).map_err(|error| refuse(error.to_string()))
}

/// Says so when a daylight-saving change skips or repeats `local`.
pub(super) fn clock_change(local: DateTime, zone: &TimeZone) -> Option<String> {
    let fate = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { .. } => return None,
        AmbiguousOffset::Gap { .. } => "is skipped",
        AmbiguousOffset::Fold { .. } => "comes twice",
    };
    Some(format!("{} {fate} in {}", local.strftime("%H:%M on %Y-%m-%d"), zone.iana_name().unwrap_or("that zone")))
}

/// Such as `2027-03-01 18:00 CET`, with seconds only where there are any.
pub fn format_time(time: Timestamp, zone: &TimeZone) -> String {
    let local = time.to_zoned(zone.clone());
    local.strftime(if local.second() == 0 { "%Y-%m-%d %H:%M %Z" } else { "%Y-%m-%d %H:%M:%S %Z" }).to_string()
}
