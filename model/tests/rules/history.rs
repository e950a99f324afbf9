use holdfast_model::{
    access::Actor,
    discovery::{Kind, Object, ObjectRef},
    history::*,
    resources::{ChangeClass, HealthStatus},
};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{seeded, start};

fn web(kind: Kind) -> ObjectRef {
    ObjectRef::new(kind, "shop", "web")
}

fn tree() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), "[ab\n]{0,3}".prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 3, |inner| {
        let fields = prop::collection::btree_map("name|a|b", inner.clone(), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::from), fields.prop_map(|fields| json!(fields))]
    })
}

fn change(kind: Kind, path: &str, author: &str) -> ObjectChange {
    let fields = vec![FieldChange { path: path.to_owned(), before: Some("1".into()), after: Some("2".into()) }];
    ObjectChange { object: web(kind), action: Action::Changed, authors: vec![Actor::Kubernetes(author.into())], fields }
}

fn examples() -> Vec<(ObjectChange, ChangeClass)> {
    let container = |field| change(Kind::Deployment, &format!("spec.template.spec.containers[web].{field}"), "alice");
    vec![
        (container("image"), ChangeClass::Deployment),
        (change(Kind::Service, "spec.ports[80].targetPort", "alice"), ChangeClass::Topology),
        (container("env[MODE].value"), ChangeClass::Config),
        (change(Kind::ConfigMap, "data.image", "alice"), ChangeClass::Config),
        (container("resources.limits.memory"), ChangeClass::Resources),
        (change(Kind::Deployment, "spec.replicas", "alice"), ChangeClass::Scaling),
        (change(Kind::Deployment, "spec.replicas", "system:kube-controller-manager"), ChangeClass::Autoscaling),
    ]
}

fn record(chronicle: &mut Chronicle, change: ObjectChange, at: Timestamp, dangling: &[ObjectRef]) {
    let cycle = chronicle.next_cycle(at, vec![change], true);
    let stored = Stored { name: cycle.generation.to_string(), parts: Vec::new() };
    chronicle.record(cycle, Some(stored), dangling);
}

fn retained(chronicle: &Chronicle) -> Vec<i64> {
    chronicle.snapshots.iter().map(|snapshot| snapshot.generation).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_diff_is_empty_only_for_equal_trees_and_mirrors_its_reverse(one in tree(), other in tree()) {
        let sorted = |changes: Vec<FieldChange>, flip: bool| {
            let sides = |FieldChange { path, before, after }| match flip {
                true => (path, after, before),
                false => (path, before, after),
            };
            changes.into_iter().map(sides).collect::<std::collections::BTreeSet<_>>()
        };
        prop_assert_eq!(diff(&one, &other).is_empty(), one == other);
        prop_assert_eq!(sorted(diff(&one, &other), false), sorted(diff(&other, &one), true));
    }

    #[test]
    fn inserting_into_a_named_list_changes_that_item_alone(length in 0..6usize, position in 0..6usize) {
        let before = Vec::from_iter((0..length).map(|n| json!({ "name": format!("V{n}"), "value": n })));
        let mut after = before.clone();
        after.insert(position.min(length), json!({ "name": "NEW", "value": "x" }));
        let expected = FieldChange { path: "env[NEW].value".into(), before: None, after: Some("x".into()) };
        prop_assert_eq!(diff(&json!({ "env": before }), &json!({ "env": after })), [expected]);
    }

    #[test]
    fn a_cycle_takes_the_weightiest_class_whatever_the_order(picks in prop::collection::vec(0..7usize, 1..5)) {
        let examples = examples();
        let changes: Vec<ObjectChange> = picks.iter().map(|pick| examples[*pick].0.clone()).collect();
        prop_assert_eq!(classify(&changes).0, examples[*picks.iter().min().unwrap()].1);
    }

    #[test]
    fn retention_keeps_what_is_promised_and_the_log_loses_nothing(
        steps in prop::collection::vec((0..7usize, any::<bool>(), prop::bool::weighted(0.1)), 1..90),
        limit in 1..6usize,
    ) {
        let (mut chronicle, mut log) = (Chronicle::default(), Vec::new());
        let (mut taken, mut promised, mut last_healthy) = (Vec::new(), vec![1], None);
        record(&mut chronicle, examples().remove(0).0, start(), &[]);
        taken.push(1);
        for (pick, healthy, pin) in steps {
            let (change, class) = examples().remove(pick);
            record(&mut chronicle, change, start(), &[]);
            taken.extend((class != ChangeClass::Autoscaling).then_some(chronicle.generation));
            if healthy {
                chronicle.note_healthy(true, start());
                last_healthy = taken.last().copied();
            }
            if pin {
                chronicle.snapshots.last_mut().unwrap().pinned = true;
                promised.extend(taken.last());
            }
            chronicle.prune(limit, &[1], start());
            log.extend(chronicle.spill().unwrap_or_default());
        }
        let newest = &taken[taken.len().saturating_sub(limit)..];
        let expected = taken.iter().filter(|it| newest.contains(it) || promised.contains(it) || last_healthy == Some(**it));
        prop_assert_eq!(retained(&chronicle), expected.copied().collect::<Vec<_>>());
        prop_assert!(log.iter().chain(&chronicle.recent).map(|cycle| cycle.generation).eq(1..=chronicle.generation));
        prop_assert!(serde_json::to_vec(&chronicle.change_log()).unwrap().len() <= CHANGE_LOG_BYTES + 1);
    }
}

#[test]
fn a_deleted_application_is_restorable_for_thirty_days_and_logged_for_four_hundred() {
    let mut chronicle = Chronicle::default();
    record(&mut chronicle, examples().remove(0).0, start(), &[]);
    chronicle.record(chronicle.next_cycle(start(), Vec::new(), false), None, &[]);
    let day = |number: i64| start() + SignedDuration::from_hours(24 * number);
    chronicle.prune(5, &[], day(29));
    assert_eq!(retained(&chronicle), [1]);
    chronicle.prune(5, &[], day(30));
    assert!(chronicle.blobs().is_empty() && !chronicle.is_spent(day(399)) && chronicle.is_spent(day(400)));
}

#[test]
fn a_generation_that_lacks_a_deleted_config_map_is_not_the_one_to_go_back_to() {
    let (mut chronicle, dangling) = (Chronicle::default(), [web(Kind::ConfigMap)]);
    record(&mut chronicle, examples().remove(0).0, start(), &[]);
    chronicle.note_healthy(true, start());
    record(
        &mut chronicle,
        ObjectChange { action: Action::Deleted, ..change(Kind::ConfigMap, "", "bob") },
        start(),
        &dangling,
    );
    // The running pods carry on, until the next rollout replaces them.
    chronicle.note_healthy(true, start());
    record(&mut chronicle, examples().remove(0).0, start(), &dangling);
    chronicle.open_incident(HealthStatus::Down, Vec::new(), start());
    assert_eq!(chronicle.incident.unwrap().last_healthy, Some(1));
}

#[test]
fn a_cause_is_preferred_to_its_symptoms() {
    let cause = |texts: &[&str]| {
        Cause::shown_by(&Vec::from_iter(
            texts.iter().map(|text| Evidence { source: String::new(), text: text.to_string() }),
        ))
    };
    assert_eq!(cause(&["CrashLoopBackOff", "Unhealthy: Liveness probe failed: timeout"]), Cause::FailingProbe);
    assert_eq!(cause(&["Unschedulable: 0/3 nodes", "Evicted: The node was low on resource: memory"]), Cause::Eviction);
    assert_eq!(cause(&["starting", "FailedMount: configmap \"web\" not found"]), Cause::MissingSource);
    assert_eq!(cause(&["starting"]), Cause::Unknown);
}

#[test]
fn credentials_are_concealed_and_ordinary_settings_are_not() {
    let mut tree = json!({
        "data": {
            "DB_PASSWORD": "leak", "apiKey": "leak", "url": "postgres://app:leak@db/shop",
            "app.yaml": "a: 1\npassword: leak", "pem": "-----BEGIN RSA PRIVATE KEY-----\nleak",
            "DBPASS": "leak", "DB_PASS_PROD": "leak", "ENCRYPTION_KEY_V2": "leak", "stripeKey": "leak",
            "a": "root:leak@tcp(db:3306)/x", "b": "postgres://u:leak/ab@db/x", "c": "Bearer leak", "d": "<password>leak</password>",
            "e": "A=1\nDB_PASS=leak", "f": "APP_KEY=leak", "g": "pass: leak", "h": "https://u@example.com:leak@host",
            "compass": "kept", "labels.yaml": "key: kept", "image": "oci://kept:5000/app@sha256:0",
            "TOKEN_FILE": "/kept", "monkey": "kept", "home": "https://kept:8080/",
        },
        "metadata": { "annotations": { "checksum/secret": "leak" } },
        "spec": { "containers": [{
            "args": ["--token=leak", "--password", "leak", "--mode", "kept"],
            "env": [
                { "name": "AWS_SECRET_ACCESS_KEY", "value": "leak" },
                { "name": "PASSWORD", "valueFrom": { "secretKeyRef": { "name": "kept", "key": "kept" } } },
            ],
        }] },
    });
    let kept = tree.to_string().matches("kept").count();
    conceal(Kind::ConfigMap, &mut tree, &|_, _| SEALED.to_owned());
    assert_eq!(
        (tree.to_string().matches("leak").count(), tree.to_string().matches("kept").count()),
        (0, kept),
        "{tree}"
    );
}

#[test]
fn a_write_is_attributed_only_by_both_its_version_and_its_content() {
    let version = |version: &str, colour: &str| {
        let metadata = json!({ "name": "web", "namespace": "shop", "resourceVersion": version });
        Object::parse(Kind::ConfigMap, &json!({ "metadata": metadata, "data": { "colour": colour } }).to_string())
            .unwrap()
    };
    let author = |requests: &[(&str, u64, &str)]| {
        let mut trail = Trail::default();
        for (user, replaces, colour) in requests {
            trail.announce(
                web(Kind::ConfigMap),
                *replaces,
                Request::Write(&version("", colour).manifest),
                user,
                start(),
            );
        }
        trail.note_write(Some(&version("7", "blue")), &version("9", "red"), start());
        trail.writers(&web(Kind::ConfigMap), 0, trail.sequence()).remove(0)
    };
    assert_eq!(author(&[("alice", 7, "red"), ("bob", 7, "green")]).as_deref(), Some("alice"));
    assert_eq!(author(&[("bob", 7, "green"), ("bob", 5, "red")]), None);
    assert_eq!(author(&[("alice", 7, "red"), ("bob", 7, "red")]), None);
}
