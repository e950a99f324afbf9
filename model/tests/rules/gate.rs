use holdfast_model::{
    discovery::Index,
    plans::{Bearing, Coverage, Destination, GateQuery},
    resources::Exemption,
};
use serde_json::{Value, json};

use crate::support::*;

fn shop() -> Index {
    let deployment = |name| {
        let pod = "{ containers: [{ name: main, image: x, envFrom: [{ configMapRef: { name: shared } }] }] }";
        format!("{{ kind: Deployment, metadata: {{ name: {name} }}, spec: {{ template: {{ spec: {pod} }} }} }}")
    };
    index_of(&[&deployment("web"), &deployment("cart"), "{ kind: ConfigMap, metadata: { name: shared } }"])
}

/// For the applications web and cart, and the namespaces shop and elsewhere.
fn bearings(template: &str, mut overrides: Value) -> [Option<Bearing>; 4] {
    overrides["policies"] = json!([{ "templateID": template }]);
    let (index, terms) = (shop(), terms(overrides));
    let coverage = Coverage::default().follow(&terms.scope, &index, |_| false);
    let [web, cart] = ["web.shop", "cart.shop"].map(|id| Destination::Application(index.catalog().get(id).unwrap()));
    [web, cart, Destination::Namespace("shop"), Destination::Namespace("elsewhere")]
        .map(|it| it.bearing(&terms, &coverage))
}

#[test]
fn only_an_enforcing_plan_on_what_is_deployed_stops_a_deployment() {
    let (refuses, limits) = (Some(Bearing::Refuses), Some(Bearing::Limits));
    let on = |id| json!({ "scope": { "type": "applications", "applicationIds": [id] } });
    assert_eq!(bearings("block-update", json!({})), [refuses, refuses, refuses, None]);
    assert_eq!(bearings("block-update", json!({ "mode": "audit" })), [None; 4]);
    assert_eq!(bearings("block-delete", json!({})), [limits, limits, limits, None]);
    // Of cart it covers only the ConfigMap that the two share.
    assert_eq!(bearings("block-image-changes", on("web.shop")), [refuses, limits, refuses, None]);
    assert_eq!(bearings("block-create", on("away.elsewhere")), [None, None, None, refuses]);
    let but_web = json!({ "exclusions": [{ "kind": "deployment", "name": "web" }] });
    assert_eq!(bearings("block-image-changes", but_web.clone()), [limits, refuses, refuses, None]);
    // Its ConfigMap is still frozen.
    for template in ["block-update", "block-config-secret-resource-changes"] {
        assert_eq!(bearings(template, but_web.clone()), [refuses, refuses, refuses, None]);
    }
}

#[test]
fn an_exemption_counts_for_its_subject_until_it_expires() {
    let is_exempt = |kind: &str, name: &str, query: Value, now: &str| {
        let exemption = json!({ "kind": kind, "name": name, "reason": "x", "expiresAt": "2027-01-02T00:00:00Z" });
        let exemption: Exemption = serde_json::from_value(exemption).unwrap();
        serde_json::from_value::<GateQuery>(query).unwrap().is_exempt(&exemption, at(now))
    };
    let before = "2027-01-01T00:00Z";
    for (kind, name, query, expected) in [
        ("User", "bob", json!({ "as": " bob " }), true),
        ("User", "bob", json!({ "as": "Bob" }), false),
        ("Group", "system:authenticated", json!({}), false),
        ("Group", "sre", json!({ "as": "sre" }), false),
        ("Group", "sre", json!({ "as": "bob", "asGroups": "dev, sre" }), true),
        ("ServiceAccount", "ci/deployer", json!({ "as": "system:serviceaccount:ci:deployer" }), true),
        ("Group", "system:serviceaccounts:ci", json!({ "as": "ci/deployer" }), true),
    ] {
        assert_eq!(is_exempt(kind, name, query.clone(), before), expected, "{query}");
    }
    assert!(!is_exempt("User", "bob", json!({ "as": "bob" }), "2027-01-02T00:00Z"));
}
