//! Shared, so that the browser keeps a time fresh in the words that the server chose.

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Such as "5 min ago" or "in 3 days".
pub fn relative_time(seconds_ahead: i64) -> String {
    let distance = seconds_ahead.unsigned_abs();
    let (unit, name) = match distance {
        0..45 if seconds_ahead > 5 => return "in under a minute".to_owned(),
        0..45 => return "just now".to_owned(),
        _ if distance < HOUR - MINUTE / 2 => (MINUTE, "min"),
        _ if distance < 2 * DAY => (HOUR, "h"),
        _ if distance < 90 * DAY => (DAY, "days"),
        _ if distance < 730 * DAY => (30 * DAY, "months"),
        _ => (365 * DAY, "years"),
    };
    let count = (distance + unit / 2) / unit;
    if seconds_ahead > 0 { format!("in {count} {name}") } else { format!("{count} {name} ago") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_to_the_nearest_unit() {
        let said = [-10, 30, -45, 1799, -3590, 3 * 86_400].map(relative_time);
        assert_eq!(said, ["just now", "in under a minute", "1 min ago", "in 30 min", "1 h ago", "in 3 days"]);
    }
}
