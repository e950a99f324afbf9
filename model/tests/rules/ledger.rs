use holdfast_model::{
    access::Actor,
    access::Reach,
    ledger::{
        Attempt, ChainReader, Entry, Head, Journal, Outcome, PlanEvent, PlanRecord, Source, Target, ViolationQuery,
        Violations,
    },
    paging::PageRequest,
    plans::Window,
    report::{Format, Report},
};
use jiff::ToSpan;
use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

fn attempt(user: &str, source: Source) -> Attempt {
    Attempt {
        plan_id: "p".into(),
        plan_name: "Sale".into(),
        plan_uid: "u".into(),
        template: None,
        outcome: Outcome::Refused,
        user: Some(user.into()),
        operation: None,
        target: Target { kind: "Deployment".into(), namespace: "shop".into(), name: "web".into(), subresource: None },
        source,
    }
}

#[test]
fn kyverno_adds_only_what_nobody_has_recorded() {
    let mut violations = Violations::default();
    let mut is_news =
        |source, seconds: i64| violations.record(attempt("a", source), start() + seconds.seconds()).is_some();
    assert!(is_news(Source::Witness, 0));
    assert!(!is_news(Source::KyvernoEvent, 1));
    assert!(is_news(Source::KyvernoEvent, 600));
    assert!(!is_news(Source::KyvernoEvent, 600), "the same Event, read again");
    assert!(!is_news(Source::PolicyReport, 601));
    assert!(is_news(Source::KyvernoEvent, 605));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn runs_merge_and_no_attempt_is_lost(attempts in prop::collection::vec(("[ab]", 0..120i64), 1..60)) {
        let (mut violations, mut replayed, mut now) = (Violations::default(), Violations::default(), start());
        for (user, pause) in &attempts {
            now += pause.minutes();
            replayed.put(violations.record(attempt(user, Source::Witness), now).unwrap().clone());
        }
        let rows: Vec<_> = violations.iter().collect();
        prop_assert_eq!(&rows, &replayed.iter().collect::<Vec<_>>());
        prop_assert_eq!(rows.iter().map(|row| row.count).sum::<u64>(), attempts.len() as u64);
        let chart = violations.chart(&ViolationQuery::default(), &Reach::EVERYWHERE, start(), now, 7);
        prop_assert_eq!(chart.iter().map(|bucket| bucket.refused).sum::<u64>(), attempts.len() as u64);
        for (position, row) in rows.iter().enumerate() {
            prop_assert!(rows[..position].iter().all(|earlier| earlier.attempt != row.attempt || earlier.last_at + 1.hour() < row.first_at));
        }
    }

    #[test]
    fn filtered_lists_and_charts_agree_with_looking_at_every_row(
        attempts in prop::collection::vec(("[ab]", "[xy]", any::<bool>(), 0..600i64), 1..80),
        (q, namespace, only_refused, since, forgotten) in ("[ab]?", "[xy]?", any::<bool>(), 0..300i64, 0..200i64),
    ) {
        let mut violations = Violations::default();
        for (user, home, is_refused, minute) in attempts {
            let mut attempt = attempt(&format!("user-{user}!"), Source::Witness);
            (attempt.target.namespace, attempt.outcome) = (home, if is_refused { Outcome::Refused } else { Outcome::Audited });
            violations.record(attempt, start() + minute.minutes());
        }
        violations.forget_before(start() + forgotten.minutes());
        let (since, outcome) = (start() + since.minutes(), only_refused.then_some(Outcome::Refused));
        let mut wanted: Vec<_> = violations.iter().filter(|row| {
            let Attempt { user, target, outcome: own, .. } = &row.attempt;
            row.last_at >= since && target.namespace.contains(&namespace) && outcome.is_none_or(|it| it == *own)
                && user.as_ref().unwrap().contains(&format!("{q}!"))
        }).cloned().collect();
        let q = if q.is_empty() { q } else { format!("{}! deployment", q.to_uppercase()) };
        let query = ViolationQuery { q, namespace, outcome, since: Some(since), ..ViolationQuery::default() };

        prop_assert_eq!(violations.earliest(&query, &Reach::EVERYWHERE), wanted.first().map(|row| row.last_at));
        for bucket in violations.chart(&query, &Reach::EVERYWHERE, start(), start() + 10.hours(), 10) {
            let within = wanted.iter().filter(|row| (bucket.start..bucket.start + 1.hour()).contains(&row.last_at));
            let sum = |outcome| within.clone().filter(|row| row.attempt.outcome == outcome).map(|row| row.count).sum();
            prop_assert_eq!((bucket.refused, bucket.audited), (sum(Outcome::Refused), sum(Outcome::Audited)));
        }
        let (mut listed, mut paging) = (Vec::new(), PageRequest::first(3));
        while listed.is_empty() || paging.cursor.is_some() {
            let page = violations.list(&query, &Reach::EVERYWHERE, &paging).unwrap();
            prop_assert_eq!(page.total, wanted.len());
            paging.cursor = page.next_cursor;
            listed.push(page.items);
        }
        wanted.reverse();
        prop_assert_eq!(listed.concat(), wanted);
    }

    #[test]
    fn any_damage_to_the_chain_is_noticed(length in 2..12i64, place: prop::sample::Index, damage in 0..4) {
        let mut head = Head::default();
        let entry = |number: i64| Entry::Downtime(Window { start: start(), end: start() + number.hours() });
        let mut lines: Vec<String> = (0..length).map(|number| head.append(&entry(number)).unwrap()).collect();
        let verifies = |lines: &[String]| {
            let mut reader = ChainReader::default();
            lines.iter().for_each(|line| drop(reader.read(line)));
            reader.finish(&head).verified
        };
        prop_assert!(verifies(&lines));
        let place = place.index(lines.len());
        match damage {
            0 => drop(lines.remove(place)),
            1 => lines[place] = lines[place].replacen("2027", "2026", 1),
            2 => lines[place].truncate(40),
            _ => lines.swap(place, (place + 1) % length as usize),
        }
        prop_assert!(!verifies(&lines));
    }

    #[test]
    fn no_cell_of_a_csv_report_can_run_as_a_formula(text in "[-=+@ ;,\"\t\r\na1]{1,12}") {
        let (mut journal, mut violations) = (Journal::default(), Violations::default());
        let event = PlanEvent::Created { uid: "u".into(), terms: terms(json!({ "name": text, "description": text })).into(), hold: None };
        journal.push(PlanRecord { at: start(), actor: Actor::User(text.clone()), event });
        violations.record(attempt(&text, Source::Witness), start());
        let verification = ChainReader::default().finish(&Head::default());
        let csv = Report::build("p", &journal, &violations, &[], verification, start()).unwrap().render(Format::Csv);
        for delimiter in [b',', b';', b'\t'] {
            for record in csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(csv.as_bytes()).records() {
                prop_assert!(record.unwrap().iter().all(|cell| !cell.trim_start().starts_with(['=', '+', '-', '@'])), "{csv}");
            }
        }
    }
}
