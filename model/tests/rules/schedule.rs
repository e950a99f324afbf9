use holdfast_model::{
    plans::{Schedule, Window, parse_time, parse_zone},
    resources::Day,
};
use jiff::{SignedDuration, ToSpan};
use proptest::prelude::*;
use serde_json::json;
use strum::VariantArray;

use crate::support::*;

/// Windows are written as `Friday 16:00 Monday 08:00`.
fn weekly(zone: &str, windows: &[&str]) -> Result<Schedule, String> {
    let windows = windows.iter().map(|window| {
        let parts: Vec<&str> = window.split(' ').collect();
        json!({ "startDay": parts[0], "startTime": parts[1], "endDay": parts[2], "endTime": parts[3] })
    });
    let recurrence = json!({ "timeZone": zone, "windows": windows.collect::<Vec<_>>() });
    Schedule::of(&terms(json!({ "timeMode": "recurring", "recurrence": recurrence })))
        .map_err(|error| error.to_string())
}

fn window(start: &str, end: &str) -> Option<Window> {
    Some(Window { start: at(start), end: at(end) })
}

#[test]
fn a_run_is_shown_by_its_window_but_one_begun_by_hand_is_not_rounded() {
    let shown = |start, end| window(start, end).map(|run| run.as_scheduled(at("2027-03-29T12:00:01Z")));
    assert_eq!(
        shown("2027-03-26T23:59:57.6Z", "2027-03-29T00:00:00.4Z"),
        window("2027-03-27T00:00Z", "2027-03-29T00:00Z")
    );
    assert_eq!(
        shown("2027-03-26T23:59:40Z", "2027-03-29T12:00:01Z"),
        window("2027-03-26T23:59:40Z", "2027-03-29T12:00:01Z")
    );
}

#[test]
fn a_weekend_across_a_clock_change_keeps_its_local_edges() {
    let weekend = weekly("Europe/Berlin", &["Friday 16:00 Monday 08:00"]).unwrap();
    assert_eq!(weekend.window_at(at("2027-03-28T12:00Z")), window("2027-03-26T15:00Z", "2027-03-29T06:00Z"));
    assert_eq!(weekend.window_at(at("2027-03-29T06:00Z")), window("2027-04-02T14:00Z", "2027-04-05T06:00Z"));
    assert!(weekend.clock_notes(start()).is_empty());
}

#[test]
fn skipped_and_repeated_edges_widen_the_window_and_are_pointed_out() {
    let night = weekly("Europe/Berlin", &["Sunday 02:15 Sunday 02:45"]).unwrap();
    assert_eq!(night.window_at(at("2027-03-27T00:00Z")), window("2027-03-28T00:15Z", "2027-03-28T01:45Z"));
    assert_eq!(night.window_at(at("2027-10-30T00:00Z")), window("2027-10-31T00:15Z", "2027-10-31T01:45Z"));
    let notes = night.clock_notes(start());
    assert_eq!(notes.len(), 4);
    assert_eq!(notes[0], "02:15 on 2027-03-28 is skipped in Europe/Berlin: the window opens at 2027-03-28 01:15 CET.");
    assert!(notes[3].contains("comes twice"));
}

#[test]
fn windows_that_touch_are_one_and_nonsense_is_refused() {
    let joined = weekly("utc", &["Sunday 20:00 Monday 00:00", "Monday 00:00 Monday 06:00"]).unwrap();
    assert_eq!(joined.window_at(start()), window("2027-01-03T20:00Z", "2027-01-04T06:00Z"));
    assert!(weekly("UTC", &["Monday 22:00 Monday 06:00"]).unwrap_err().contains("ends before it starts"));
    assert!(
        weekly("UTC", &["Monday 00:00 Friday 00:00", "Friday 00:00 Monday 00:00"]).unwrap_err().contains("whole week")
    );
    assert!(weekly("CEST", &["Monday 00:00 Friday 00:00"]).unwrap_err().contains("not an IANA time zone"));
}

#[test]
fn typed_times_are_read_in_their_zone_and_never_guessed() {
    let berlin = parse_zone("zone", " europe/berlin ").unwrap();
    let read = |text| parse_time("at", text, &berlin).map_err(|error| error.message);
    for text in ["2027-03-01 18:00", " 2027-03-01T18:00:00\r\n", "2027-03-01T17:00Z", "2027-03-01 12:00-05:00"] {
        assert_eq!(read(text), Ok(at("2027-03-01T17:00Z")), "{text}");
    }
    for (text, cause) in
        [("2027-03-28 02:30", "is skipped"), ("2027-10-31 02:30", "comes twice"), ("01/03/2027", "is not a time")]
    {
        assert!(read(text).unwrap_err().contains(cause), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    /// Edges are at 05:00 or later, clear of every clock change in these zones.
    #[test]
    fn a_plan_is_in_force_exactly_when_the_local_clock_is_inside_a_window(
        zone in prop::sample::select(vec!["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"]),
        spans in prop::collection::vec((0..7usize, 5..24usize, 1..3usize, 5..24usize), 1..3),
        minutes in 0..366 * 24 * 60i64,
    ) {
        let day = |number: usize| Day::VARIANTS[number % 7];
        let texts: Vec<String> = spans.iter().map(|&(first, from, days, to)| format!("{} {from}:00 {} {to}:00", day(first), day(first + days))).collect();
        let schedule = weekly(zone, &texts.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
        let now = start() + SignedDuration::from_mins(minutes);
        let local = now.in_tz(zone).unwrap();
        let hour = local.weekday().to_monday_zero_offset() as usize * 24 + local.hour() as usize;
        let inside = spans.iter().any(|&(first, from, days, to)| (hour + 168 - (first * 24 + from)) % 168 < days * 24 + to - from);
        let window = schedule.window_at(now).unwrap();
        prop_assert_eq!(window.start <= now, inside);
        prop_assert!(window.end > now && window.start < now + 169.hours());
    }
}
