use holdfast_model::{
    discovery::{Index, Object, Pod},
    resources::Terms,
};
use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub fn start() -> Timestamp {
    at("2027-01-01T00:00:00Z")
}

/// `overrides` replace whole fields.
pub fn terms(overrides: Value) -> Terms {
    let scope = json!({ "type": "namespaces", "namespaces": ["shop"] });
    let mut terms =
        json!({ "name": "Sale", "mode": "enforce", "scope": scope, "policies": [{ "templateID": "block-delete" }] });
    terms.as_object_mut().unwrap().extend(overrides.as_object().cloned().unwrap());
    serde_json::from_value(terms).unwrap()
}

/// Takes one object as YAML. It is in the namespace `shop` unless it says otherwise.
pub fn feed(index: &mut Index, yaml: &str) {
    let mut object: Value = serde_saphyr::from_str(yaml).unwrap();
    object["metadata"].as_object_mut().unwrap().entry("namespace").or_insert("shop".into());
    match object["kind"].as_str().unwrap() {
        "Pod" => index.upsert_pod(Pod::parse(&object.to_string()).unwrap()),
        kind => index.upsert(Object::parse(kind.parse().unwrap(), &object.to_string()).unwrap()),
    }
}

pub fn index_of(objects: &[&str]) -> Index {
    let mut index = Index::default();
    objects.iter().for_each(|object| feed(&mut index, object));
    index.settle(start());
    index
}
