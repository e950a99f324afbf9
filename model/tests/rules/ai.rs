use holdfast_model::{
    ai::{Prompt, RateCap, StoredKey},
    history::{Cause, CompactState, Cycle, Evidence, Incident, changes_between},
    resources::AiSettings,
};
use jiff::ToSpan;
use proptest::prelude::*;
use serde_json::{Value, from_value, json, value::to_raw_value};

use crate::support::*;

/// `value` is wherever a person can write free text. `name` is that of a variable and of a key.
fn objects(name: &str, value: &str, tag: &str) -> [String; 3] {
    let metadata = json!({ "name": "web", "labels": { "app": "web", "note": value }, "annotations": { name: value } });
    let container = json!({
        "name": "main",
        "image": format!("web:{tag}"),
        "command": [value],
        "args": [value],
        "env": [{ "name": name, "value": value }],
        "readinessProbe": { "httpGet": { "path": value, "httpHeaders": [{ "name": name, "value": value }] } },
    });
    let template = json!({ "metadata": metadata, "spec": { "containers": [container] } });
    [
        json!({ "kind": "Deployment", "metadata": metadata, "spec": { "template": template } }),
        json!({ "kind": "ConfigMap", "metadata": metadata, "data": { name: value } }),
        json!({ "kind": "Secret", "metadata": metadata, "data": { name: value } }),
    ]
    .map(|object| object.to_string())
}

fn name() -> impl Strategy<Value = String> {
    let lookalikes = ["image", "replicas", "x].image", "x].resources.limits.cpu", "spec.replicas"];
    prop_oneof!["[A-Z_]{1,8}", prop::sample::select(lookalikes.map(String::from).to_vec())]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_value_reaches_a_prompt_even_unmasked(name in name(), value in "planted-[a-z]{4}") {
        let [before, after] = [(format!("{value}-old"), "1.0"), (value.clone(), "2.0")]
            .map(|(value, tag)| index_of(&objects(&name, &value, tag).each_ref().map(String::as_str)));
        let [was, is]: [CompactState; 2] = [&before, &after].map(|index| {
            index.objects().map(|it| (it.reference.clone(), to_raw_value(&it.manifest.tree(it.reference.kind)).unwrap())).collect()
        });
        let cycle = Cycle::new("web.shop".into(), 2, start(), changes_between(&was, &is, |_| false).unwrap());
        let evidence = [format!("Unhealthy: the probe printed {value}"), value]
            .map(|text| Evidence { source: text.clone(), text });
        let (cause, suspect) = (Cause::FailingProbe, Some(cycle.brief()));
        let incident = Incident { since: start(), cause, evidence: evidence.into(), suspect, last_healthy: None };

        let application = Prompt::of_application(after.catalog().get("web.shop").unwrap(), &after).facts;
        let change = Prompt::of_change(&cycle).facts;
        let incident = Prompt::of_incident("web.shop", &incident, Some(&cycle)).facts;
        prop_assert!(application.contains("web:2.0") && application.contains("Secret shop/web"), "{application}");
        prop_assert!(change.contains("from web:1.0 to web:2.0") && incident.contains("Unhealthy"), "{incident}");
        for facts in [application, change, incident] {
            prop_assert!(!facts.contains("planted"), "{facts}");
        }
    }

    #[test]
    fn no_hour_holds_more_requests_than_the_cap(cap in 1..6usize, pauses in prop::collection::vec(0..40i64, 1..60)) {
        let (mut rate, mut now, mut sent) = (RateCap::default(), start(), Vec::new());
        for minutes in pauses {
            now += minutes.minutes();
            if let Err(room_at) = rate.take(cap, now) {
                prop_assert_eq!(room_at, sent[sent.len() - cap] + 1.hour());
                now = room_at;
                prop_assert!(rate.take(cap, now).is_ok());
            }
            sent.push(now);
        }
        prop_assert!(sent.windows(cap + 1).all(|run| run[0] + 1.hour() <= run[cap]));
    }
}

fn settings(fields: Value) -> AiSettings {
    AiSettings { enabled: true, ..from_value(fields).unwrap() }
}

#[test]
fn a_key_goes_only_to_the_address_that_it_was_entered_with() {
    let stored = |fields| settings(fields).entered_key().unwrap();
    let sent = |key: &StoredKey, provider: &str, address: &str| {
        let destination = settings(json!({ "provider": provider, "address": address, "model": "m" })).destination();
        destination.unwrap().key(key).map(|key| key.map(str::to_owned)).map_err(|error| error.field)
    };
    let (key, refused) = (Ok(Some("k".to_owned())), Err("apiKey".to_owned()));
    let own = stored(json!({ "provider": "anthropic", "apiKey": "\u{feff}k\r\n" }));
    assert_eq!(sent(&own, "anthropic", ""), key);
    assert_eq!(sent(&own, "anthropic", " HTTPS://API.anthropic.com/v1"), key);
    assert_eq!(sent(&own, "anthropic", "https://other.example/v1"), refused);
    assert_eq!(sent(&own, "gemini", ""), refused);
    assert_eq!(sent(&own, "openai", "https://other.example/v1"), Ok(None));
    let untied = stored(json!({ "apiKey": "k" }));
    assert_eq!(sent(&untied, "gemini", ""), key);
    assert_eq!(sent(&untied, "gemini", "https://other.example"), refused);
}

#[test]
fn settings_that_cannot_work_are_refused_by_field() {
    for (fields, field) in [
        (json!({}), "provider"),
        (json!({ "provider": "gemini" }), "apiKey"),
        (json!({ "provider": "gemini", "apiKey": "two words" }), "apiKey"),
        (json!({ "provider": "gemini", "model": "../files?x" }), "model"),
        (json!({ "provider": "openai", "address": "http://ollama.example/v1" }), "model"),
        (json!({ "provider": "openai", "address": "ollama:11434" }), "address"),
        (json!({ "provider": "openai", "address": "https://me:key@a.example" }), "address"),
        (json!({ "requestsPerHour": 0 }), "requestsPerHour"),
    ] {
        assert_eq!(settings(fields).checked(&StoredKey::default()).unwrap_err().field, field);
    }
}
