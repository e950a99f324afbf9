use holdfast_model::{
    operators::*,
    resources::{ComponentRef, HealthStatus, Operator, OperatorSpec},
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::seeded;

fn component(kind: &str, name: &str, labels: Value, status: Value) -> Option<Component> {
    let kind = component_kinds().into_iter().find(|known| known.resource.kind == kind).unwrap();
    Component::parse(
        &kind.resource,
        &json!({ "metadata": { "name": name, "labels": labels }, "status": status }).to_string(),
    )
    .unwrap()
}

fn own(kind: &str, name: &str, status: Value) -> Component {
    component(kind, name, json!({ "operators.coreos.com/a.b": "" }), status).unwrap()
}

fn refs(components: &[Component]) -> Vec<ComponentRef> {
    gather(selector_of(&Operator::new("a.b", OperatorSpec {})), components.iter()).refs
}

#[test]
fn the_label_is_cut_as_olm_cuts_it_and_copies_are_left_out() {
    let name = format!("{}-.{}", "a".repeat(61), "namespace");
    assert_eq!(component_label(&name), format!("operators.coreos.com/{}", "a".repeat(61)));
    let copy = json!({ "operators.coreos.com/a.b": "", "olm.copiedFrom": "b" });
    assert_eq!(component("ClusterServiceVersion", "a", copy, Value::Null), None);
}

#[test]
fn health_is_what_the_conditions_mean_and_not_whether_they_are_true() {
    let with = |kind: &str, conditions: &[(&str, &str, &str)]| {
        let conditions = conditions
            .iter()
            .map(|(aspect, status, reason)| json!({ "type": aspect, "status": status, "reason": reason }));
        own(kind, "a", json!({ "conditions": Vec::from_iter(conditions) }))
    };
    let csv = |phase: &str| {
        own("ClusterServiceVersion", "a", json!({ "phase": phase, "conditions": [{ "phase": "Failed" }] }))
    };
    let (up, done) = (("Available", "True", ""), ("Progressing", "True", "NewReplicaSetAvailable"));
    for (components, expected) in [
        (
            vec![
                csv("Succeeded"),
                with("Subscription", &[("CatalogSourcesUnhealthy", "False", "")]),
                with("OperatorCondition", &[("Upgradeable", "False", "")]),
            ],
            HealthStatus::Healthy,
        ),
        (vec![csv("Failed"), with("Deployment", &[up, done])], HealthStatus::Down),
        (vec![csv("Installing")], HealthStatus::Progressing),
        (vec![csv("Succeeded"), with("Subscription", &[("ResolutionFailed", "True", "")])], HealthStatus::Degraded),
        (vec![with("Deployment", &[("Available", "False", ""), done])], HealthStatus::Down),
        (
            vec![with("Deployment", &[("Available", "False", ""), ("Progressing", "True", "ReplicaSetUpdated")])],
            HealthStatus::Progressing,
        ),
        (vec![with("Deployment", &[up, ("Progressing", "False", "ProgressDeadlineExceeded")])], HealthStatus::Degraded),
        (vec![with("CustomResourceDefinition", &[("Established", "True", "")])], HealthStatus::Unknown),
        (vec![], HealthStatus::Unknown),
    ] {
        assert_eq!(operator_health(&refs(&components)).status, expected, "{components:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn refs_do_not_depend_on_the_order_of_arrival(order in Just(Vec::from_iter(0..12usize)).prop_shuffle()) {
        let kinds = ["Secret", "ConfigMap", "Role"];
        let components: Vec<_> = order.iter().map(|at| own(kinds[at % 3], &format!("n{}", at / 3), Value::Null)).collect();
        let found: Vec<_> = refs(&components).into_iter().map(|one| (one.kind, one.name)).collect();
        prop_assert!(found.len() == 12 && found.is_sorted());
    }
}
