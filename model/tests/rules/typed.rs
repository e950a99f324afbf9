use holdfast_model::plans::{parse_coming, parse_duration, parse_moment, parse_place};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn a_duration_is_read_as_typed_or_refused_with_the_reason() {
    let minutes =
        [("90m", 90), ("2h30m", 150), (" 2H 30M\r\n", 150), ("1.5h", 90), ("45 minutes", 45), ("1w2d", 12960)];
    for (text, minutes) in minutes {
        assert_eq!(parse_duration("--for", text), Ok(SignedDuration::from_mins(minutes)), "{text}");
    }
    for (text, reason) in [
        ("90", "without a unit"),
        ("2h30", "without a unit"),
        ("1:30", "hours and minutes, or minutes and seconds"),
        ("1M", "minutes or months"),
        ("1 month", "no fixed length"),
        ("0m", "between a second and"),
        ("-2h", "between a second and"),
        ("99999d", "between a second and"),
        ("soon", "not a duration"),
        ("", "not a duration"),
    ] {
        let error = parse_duration("--for", text).unwrap_err().to_string();
        assert!(error.starts_with("--for: ") && error.contains(reason), "{text}: {error}");
    }
}

#[test]
fn a_time_is_read_with_its_zone_or_refused_with_the_reason() {
    let berlin = parse_place("--zone", "europe/berlin").unwrap();
    for (text, zone) in [
        ("2027-03-01 18:00 Europe/Berlin", None),
        (" 2027-03-01  18:00 ", Some(&berlin)),
        ("2027-03-01 17:00 utc", Some(&berlin)),
        ("2027-03-01 12:00 -05:00", Some(&berlin)),
        ("2027-03-01 18:00 +0100", None),
        ("2027-03-01T17:00:00Z", None),
        ("2027-03-01T18:00+01:00[Europe/Berlin]", None),
    ] {
        assert_eq!(parse_moment("--until", text, zone), Ok(at("2027-03-01T17:00Z")), "{text}");
    }
    for (text, reason) in [
        ("2027-03-01 18:00", "no time zone"),
        ("2027-03-01 18:00 IST", "abbreviation"),
        ("2027-07-01 18:00 CET", "abbreviation"),
        ("2027-03-01 18:00 Europe/Berlim", "not an IANA time zone"),
        ("03/01/2027 18:00 UTC", "day or the month first"),
        ("2027-03-01 UTC", "start or the end of that day"),
        ("2027-03-28 02:30 Europe/Berlin", "is skipped"),
        ("2027-10-31 02:30 Europe/Berlin", "comes twice"),
        ("2027-03-01 18:00+05:00 Europe/Berlin", "both an offset and a zone"),
        ("2027-03-01 6:00 pm", "not a time"),
        ("2027-03-01 06:00 PM", "24-hour"),
        ("2027-02-30 18:00 UTC", "not a time"),
        ("18:00 UTC", "not a time"),
    ] {
        let error = parse_moment("--until", text, None).unwrap_err().to_string();
        assert!(error.contains(reason), "{text}: {error}");
    }
}

#[test]
fn a_weekday_means_the_next_such_time_in_its_zone() {
    let friday_noon = at("2027-03-05T12:00Z");
    for (text, expected) in [
        ("Fri 16:00 Europe/Berlin", "2027-03-05T15:00Z"),
        ("friday 12:00 UTC", "2027-03-12T12:00Z"),
        ("MON 08:00 UTC", "2027-03-08T08:00Z"),
        ("Sat 00:30 Pacific/Kiritimati", "2027-03-12T10:30Z"),
        ("2027-01-01 08:00 UTC", "2027-01-01T08:00Z"),
    ] {
        assert_eq!(parse_coming("--from", text, None, friday_noon), Ok(at(expected)), "{text}");
    }
    for (text, reason) in [("Fri", "add a time"), ("Fri 16:00", "no time zone"), ("Fry 16:00 UTC", "not a time")] {
        let error = parse_coming("--from", text, None, friday_noon).unwrap_err().to_string();
        assert!(error.contains(reason), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_duration_is_the_sum_of_its_parts(days in 0..400i64, hours in 0..100i64, minutes in 1..1000i64) {
        let sum = SignedDuration::from_mins((days * 24 + hours) * 60 + minutes);
        prop_assert_eq!(parse_duration("", &format!("{days}d{hours}h{minutes}m")), Ok(sum));
    }

    #[test]
    fn a_local_time_names_its_moment_unless_it_comes_twice(
        minute in 29_900_000..31_000_000i64,
        zone in prop::sample::select(vec!["Europe/Berlin", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe"]),
    ) {
        let moment = Timestamp::from_second(minute * 60).unwrap();
        match parse_moment("", &format!("{} {zone}", moment.in_tz(zone).unwrap().strftime("%F %R")), None) {
            Ok(read) => prop_assert_eq!(read, moment),
            Err(error) => prop_assert!(error.message.contains("comes twice")),
        }
    }
}
