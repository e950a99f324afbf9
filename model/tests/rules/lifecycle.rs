use holdfast_model::{
    FieldError,
    access::Actor,
    ledger::{Decision, Journal, PlanEvent, PlanRecord},
    names::fingerprint,
    plans::{Hold, Intent, Obstacle, Standing},
    resources::{Exemption, Phase, SubjectKind, Terms},
};
use jiff::ToSpan;
use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

fn intent(terms: Terms) -> Intent {
    Intent { uid: "u".into(), terms, hold: None, exemptions: Vec::new() }
}

#[test]
fn policies_are_due_under_three_seconds_early_and_until_the_end() {
    let (opens, closes) = (start() + 1.hour(), start() + 2.hours());
    let intent = intent(terms(json!({ "timeMode": "time_range", "timeRange": { "startAt": opens, "endAt": closes } })));
    let standing = |now| Standing::decide(&intent, Some(&intent.terms), None, Ok(()), now);
    let due = standing(start()).wake_at.unwrap();
    assert!((opens - 3.seconds()..=opens - 2.seconds()).contains(&due));
    let phases = [due - 1.millisecond(), due, closes - 1.millisecond(), closes].map(|now| standing(now).phase);
    assert_eq!(phases, [Phase::Scheduled, Phase::Active, Phase::Active, Phase::Terminated]);
    assert_eq!(standing(due).wake_at, Some(closes));
}

#[test]
fn dropping_the_need_for_approval_needs_approval() {
    let (approved, edited) = (terms(json!({ "requireApproval": true })), intent(terms(json!({ "mode": "audit" }))));
    let waiting = Standing::decide(&edited, Some(&approved), None, Ok(()), start());
    assert_eq!(
        (waiting.phase, waiting.accepted.as_ref(), waiting.obstacle),
        (Phase::Active, Some(&approved), Some(Obstacle::Unapproved))
    );
    assert_eq!(
        Standing::decide(&edited, Some(&approved), Some(&Decision::Approved), Ok(()), start()).accepted,
        Some(edited.terms)
    );
}

#[test]
fn an_approval_holds_only_for_the_terms_that_were_seen() {
    let (first, second) = (intent(terms(json!({}))), intent(terms(json!({ "priority": 1 }))));
    let mut journal = Journal::default();
    let mut record = |events: Vec<PlanEvent>| {
        events.into_iter().for_each(|event| journal.push(PlanRecord { at: start(), actor: Actor::Unknown, event }));
        journal.decision.clone()
    };
    let approval = || vec![PlanEvent::Approved { revision: fingerprint(&first.terms) }];
    assert_eq!(record(first.events_since(None)), None);
    assert_eq!(record(approval()), Some(Decision::Approved));
    assert_eq!(record(second.events_since(Some(&first))), None);
    assert_eq!(record(approval()), None);
}

fn any_intent() -> impl Strategy<Value = Intent> {
    let hold = prop::sample::select(vec![None, None, Some(Hold::Draft), Some(Hold::Canceled)]);
    (0..3, any::<bool>(), hold, prop::sample::subsequence(vec!["a", "b", "c"], 0..=3)).prop_map(
        |(priority, approval, hold, names)| {
            let exemption = |name: &str| Exemption {
                kind: SubjectKind::User,
                name: name.into(),
                reason: "x".into(),
                expires_at: start(),
                break_glass: false,
            };
            let terms = terms(json!({ "priority": priority, "requireApproval": approval }));
            Intent { hold, exemptions: names.into_iter().map(exemption).collect(), ..intent(terms) }
        },
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_journal_replays_to_the_latest_intent(intents in prop::collection::vec(any_intent(), 1..8)) {
        let mut journal = Journal::default();
        for intent in intents {
            for event in intent.events_since(journal.intent.as_ref()) {
                journal.push(PlanRecord { at: start(), actor: Actor::Unknown, event });
            }
            prop_assert_eq!(intent.events_since(journal.intent.as_ref()), Vec::new());
        }
    }

    #[test]
    fn only_a_hold_stops_a_running_permanent_plan(running in any_intent(), edit in any_intent(), is_valid: bool, is_approved: bool) {
        let checked = if is_valid { Ok(()) } else { Err(FieldError::new("name", "bad")) };
        let standing = Standing::decide(&edit, Some(&running.terms), is_approved.then_some(&Decision::Approved), checked, start());
        prop_assert_eq!(standing.phase == Phase::Active, edit.hold.is_none());
        let may_change = is_valid && (is_approved || !(running.terms.require_approval || edit.terms.require_approval));
        if edit.hold.is_none() {
            prop_assert_eq!(standing.accepted, Some(if may_change { edit.terms } else { running.terms }));
        }
    }
}
