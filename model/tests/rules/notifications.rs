use std::collections::BTreeSet;

use holdfast_model::{
    access::{Actor, Caller, Directory, Rights, built_in_role},
    ledger::{Attempt, Journal, Outcome, PlanEvent, PlanRecord, Source, Target, Violations},
    notifications::*,
    outbound::Failure,
    resources::{Level, NotificationKind as Kind, Webhook, WebhookFormat},
};
use jiff::{SignedDuration, Timestamp, ToSpan};
use proptest::prelude::*;
use serde_json::{Value, from_value, json};

use crate::support::*;

fn after(seconds: i64) -> Timestamp {
    start() + seconds.seconds()
}

fn news(kind: Kind, second: i64) -> Notification {
    let audience = Audience {
        namespaces: ["shop".to_owned(), "bank".to_owned()].into(),
        participants: ["ops".to_owned()].into(),
        actors: vec![Actor::Kubernetes("Author@example.com".into())],
    };
    let (subject, title, detail, path) = Default::default();
    Notification { id: 0, kind, subject, at: after(second), title, detail, path, audience }
}

fn caller(name: &str, level: Level, namespaces: &[&str]) -> Caller {
    let mut role = built_in_role(level);
    role.scopes_and_permissions
        .iter_mut()
        .for_each(|it| it.namespaces = namespaces.iter().map(|&it| it.into()).collect());
    Caller {
        user_id: name.into(),
        username: name.into(),
        kubernetes_username: format!("{name}@example.com"),
        rights: Rights::of([&role], start()),
        proof: None,
    }
}

#[test]
fn a_notification_is_for_those_concerned_and_only_as_far_as_their_rights_reach() {
    let reads = |kind, name: &str, level, namespaces: &[&str]| {
        let group_ids = Vec::from_iter((name == "member").then(|| "ops".to_owned()));
        news(kind, 1).is_for(&Reader { caller: &caller(name, level, namespaces), group_ids })
    };
    for kind in [Kind::FreezeStarted, Kind::GlassBroken, Kind::Drift, Kind::Violations, Kind::Incident] {
        assert!(reads(kind, "member", Level::ReadOnly, &[]) && reads(kind, "author", Level::ReadOnly, &[]));
        assert!(reads(kind, "other", Level::Owner, &["shop", "bank"]));
        assert!(!reads(kind, "other", Level::ReadOnly, &[]));
        assert!(!reads(kind, "member", Level::Admin, &["elsewhere"]));
        let is_about_the_freeze = matches!(kind, Kind::FreezeStarted | Kind::GlassBroken);
        assert_eq!(reads(kind, "member", Level::Owner, &["shop"]), is_about_the_freeze, "{kind}");
    }
    assert!(reads(Kind::RolesChanged, "ops", Level::ReadOnly, &["elsewhere"]));
    assert!(reads(Kind::RolesChanged, "other", Level::Admin, &[]));
    assert!(!reads(Kind::RolesChanged, "member", Level::Owner, &[]));
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 16, ..seeded() })]

    #[test]
    fn the_feed_is_bounded_and_takes_nothing_twice(
        batches in prop::collection::vec((0..400usize, 0..3000usize), 1..6),
    ) {
        let (mut feed, mut all, mut told) = (Feed::beginning(start()), Vec::new(), BTreeSet::new());
        for (count, size) in batches {
            let next = all.len() as i64 + 1;
            let sized = |second| Notification { detail: "x".repeat(size), ..news(Kind::Drift, second) };
            all.extend((next..).take(count).map(sized));
            let known = feed.last_id;
            // As after a restart, everything is offered again, to the feed as it was stored.
            feed = from_value(json!(feed)).unwrap();
            feed.admit(all.clone(), after(9999));
            prop_assert_eq!(feed.last_id - known, count as u64);
            prop_assert!(feed.after(known).all(|item| told.insert(item.at)));
            prop_assert!(feed.items.len() <= MOST_NOTIFICATIONS);
            prop_assert!(json!(feed.items).to_string().len() <= FEED_BYTES + 2);
        }
    }
}

#[test]
fn neither_the_past_nor_the_future_is_news_and_only_what_exists_can_be_read() {
    let mut feed = Feed::beginning(start());
    feed.admit([-1, 1, 2, 99].map(|second| news(Kind::Rollback, second)).into(), after(10));
    assert_eq!(feed.items.len(), 2);
    let last = feed.last_id;
    let marks = ReadMarks::default().with(&ReadMarks { up_to: 0, ids: [last, last + 1].into() }, &feed);
    assert_eq!([last - 1, last, last + 1].map(|id| marks.cover(id)), [false, true, false]);
    let marks = marks.with(&ReadMarks { up_to: u64::MAX, ids: [].into() }, &feed);
    assert_eq!(marks, ReadMarks { up_to: last, ids: [].into() });
}

#[test]
fn drift_is_told_once_in_a_while_and_only_a_running_freeze_ends() {
    let (terms, drift) = (Box::new(terms(json!({}))), PlanEvent::Drift { object: "Policy/x".into() });
    let mut journal = Journal::default();
    for (second, event) in [
        (1, PlanEvent::Created { uid: "u".into(), terms: terms.clone(), hold: None }),
        (2, PlanEvent::Enforced { terms, trusted: Vec::new() }),
        (3, PlanEvent::Started),
        (10, drift.clone()),
        (800, drift.clone()),
        (1000, drift),
        (2000, PlanEvent::Stopped { last: false }),
        (3000, PlanEvent::Stopped { last: true }),
    ] {
        journal.push(PlanRecord { at: after(second), actor: Actor::Holdfast, event });
    }
    let plan = PlanNews { id: "sale", journal: &journal, namespaces: &|_| BTreeSet::new() };
    let kinds = |since| Vec::from_iter(plan.recorded(after(since)).iter().map(|item| item.kind));
    assert_eq!(kinds(0), [Kind::FreezeStarted, Kind::Drift, Kind::Drift, Kind::FreezeEnded]);
    assert_eq!(kinds(10), [Kind::Drift, Kind::FreezeEnded]);
}

#[test]
fn violations_are_grouped_by_plan_and_namespace_and_a_retry_loop_is_told_once() {
    let (mut rows, mut feed) = (Violations::default(), Feed::beginning(start()));
    let mut told = Vec::new();
    for second in 1..2000 {
        let objects: &[_] = match second {
            2 => &[("shop", "cart"), ("bank", "vault")],
            60 | 70 => &[("shop", "late")],
            _ => &[("shop", "web")],
        };
        for &(namespace, name) in objects {
            let target =
                Target { kind: "Job".into(), namespace: namespace.into(), name: name.into(), subresource: None };
            let (plan_id, plan_name, plan_uid) = ("sale".into(), "Sale".into(), "u".into());
            let (template, user, operation, outcome, source) = (None, None, None, Outcome::Refused, Source::Witness);
            let attempt = Attempt { plan_id, plan_name, plan_uid, template, outcome, user, operation, target, source };
            rows.record(attempt, after(second));
        }
        for group in untold(rows.iter(), &feed, after(second)).into_iter().filter(|it| it.due <= after(second)) {
            let notification = group.into_notification(Audience::default());
            told.push(format!("{second}: {}", notification.title));
            feed.admit(vec![notification], after(second));
        }
    }
    let expected = [
        "6: 6 violations of the plan “Sale” in shop",
        "7: 1 violation of the plan “Sale” in bank",
        "902: 2 violations of the plan “Sale” in shop",
    ];
    assert_eq!(told, expected);
}

#[test]
fn people_to_whom_the_same_happened_share_a_notification_that_names_no_other_to_them() {
    let holdings = |members: Value, owner: Level| {
        let user = |name: &str| (name.to_owned(), from_value(json!({ "username": name })).unwrap());
        let group = json!({ "name": "Ops", "memberIDs": members, "assignedRoles": ["owner", "absent"] });
        let directory = Directory {
            users: ["ann", "bob", "cy"].map(user).into(),
            groups: [("ops".to_owned(), from_value(group).unwrap())].into(),
            roles: [("owner".to_owned(), built_in_role(owner))].into(),
            ..Directory::default()
        };
        Holdings::of(&directory, start())
    };
    let (before, now) = (holdings(json!(["cy"]), Level::Owner), holdings(json!(["ann", "bob"]), Level::Owner));
    let changes = now.changes_since(&before, start());
    let said: Vec<_> = changes.iter().map(|item| format!("{}: {}", item.title, item.detail)).collect();
    assert_eq!(said, ["The roles of ann, bob changed: Gained Owner.", "The roles of cy changed: Lost Owner."]);
    assert_eq!(changes[0].as_read_by(&caller("bob", Level::ReadOnly, &[]), false).title, "Your roles changed");
    assert_eq!(
        holdings(json!(["cy"]), Level::Admin).changes_since(&before, start())[0].detail,
        "The rights changed in Admin."
    );
    assert!(now.changes_since(&now, start()).is_empty());
}

fn checked(input: Value) -> Result<(Webhook, WebhookSecret), String> {
    from_value::<WebhookInput>(input).unwrap().check("x".into(), WebhookSecret::default()).map_err(|it| it.to_string())
}

#[test]
fn a_signature_is_that_of_the_standard_webhooks_example_and_bad_input_is_named_but_not_repeated() {
    let input =
        |url: &str, key: &str| checked(json!({ "name": "CI", "format": "signed", "url": url, "signingKey": key }));
    let key = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
    let (_, secret) = input("\u{feff} HTTPS://example.com/in\r\n", &format!(" {key}\n")).unwrap();
    assert_eq!(secret.url().unwrap().as_str(), "https://example.com/in");
    assert_eq!(
        secret.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, r#"{"test": 2432232314}"#).unwrap(),
        "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
    );
    for (url, key, field) in
        [("ftp://planted", key, "url"), ("", key, "url"), ("https://a.example", "planted", "signingKey")]
    {
        let error = input(url, key).err().unwrap();
        assert!(error.starts_with(field) && !error.contains("planted"), "{error}");
    }
}

#[test]
fn a_name_stays_text_in_a_chat() {
    let hostile = Notification { title: "<!channel> @here <a|b> & bob@example.com".into(), ..news(Kind::Drift, 1) };
    let body = Message::of(&hostile).body(WebhookFormat::Slack, &"https://holdfast.example".parse().unwrap());
    let first_line = body["text"].as_str().unwrap().lines().next();
    assert_eq!(first_line, Some("&lt;!channel&gt; @\u{2060}here &lt;a|b&gt; &amp; bob@example.com"));
}

#[test]
fn a_queue_backs_off_for_a_day_and_drops_what_is_refused_for_good() {
    let mut feed = Feed::beginning(start());
    let (webhook, _) =
        checked(json!({ "name": "x", "format": "slack", "url": "https://a.example", "kinds": ["drift"] })).unwrap();
    let mut queue = Deliveries::starting_after(feed.last_id);
    feed.admit(vec![news(Kind::Drift, 1), news(Kind::Incident, 2), news(Kind::Drift, 3)], after(3));
    let status = |code, seconds| Failure::Status { code, retry_after: Some(SignedDuration::from_secs(seconds)) };
    let mut attempt = |failure, second| {
        let first = queue.queue(&webhook, &feed).next().unwrap();
        queue.note(first, Err(failure), after(second));
        let view = queue.clone().view(webhook.clone(), &feed);
        (view.retry_at.map(|at| at.duration_since(after(second)).as_secs()), view.waiting, view.given_up)
    };
    assert_eq!([10, 11, 13].map(|second| attempt(Failure::Timeout, second).0), [Some(1), Some(2), Some(4)]);
    assert_eq!(attempt(status(429, 30), 20), (Some(30), 2, 0));
    assert_eq!(attempt(status(503, i64::MAX), 50), (Some(3600), 2, 0));
    assert_eq!(attempt(Failure::Timeout, 90_000), (Some(32), 1, 1));
    assert_eq!(attempt(status(404, 0), 90_001), (None, 0, 2));
}
