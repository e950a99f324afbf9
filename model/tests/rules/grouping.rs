use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use holdfast_model::{
    access::Reach,
    discovery::{Application, ApplicationQuery, Index, Kind, ObjectRef},
    names::{is_id, joined_id},
    paging::PageRequest,
};
use proptest::prelude::*;

use crate::support::*;

fn applications(index: &Index) -> BTreeMap<String, Application> {
    index.catalog().ids().map(|id| (id.to_string(), (**index.catalog().get(id).unwrap()).clone())).collect()
}

fn members(index: &Index, id: &str) -> String {
    index.catalog().get(id).unwrap().resources.iter().map(|member| &*member.name).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_first_signal_names_the_application() {
    let signals = [
        ("annotations", "erpi.telark/application: chosen", "chosen.shop"),
        ("annotations", "argocd.argoproj.io/tracking-id: 'team_argo:apps/Deployment:shop/own'", "argo.team"),
        (
            "labels",
            "helm.toolkit.fluxcd.io/name: flux, helm.toolkit.fluxcd.io/namespace: flux-system",
            "flux.flux-system",
        ),
        ("annotations", "meta.helm.sh/release-name: helm, meta.helm.sh/release-namespace: shop", "helm.shop"),
        ("labels", "app.kubernetes.io/instance: instance", "instance.shop"),
        ("labels", "app.kubernetes.io/part-of: whole", "whole.shop"),
        ("labels", "app.kubernetes.io/name: part", "part.shop"),
        ("labels", "app: app", "app.shop"),
        ("labels", "k8s-app: addon", "addon.shop"),
        ("labels", "name: named", "named.shop"),
        ("pods", "app.kubernetes.io/instance: on-pods", "on-pods.shop"),
        ("labels", "app.kubernetes.io/version: ''", "own.shop"),
    ];
    for first in 0..signals.len() {
        let on = |place| {
            signals[first..]
                .iter()
                .filter(|signal| signal.0 == place)
                .map(|signal| signal.1)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (labels, annotations, pods) = (on("labels"), on("annotations"), on("pods"));
        let workload = format!(
            "{{kind: Deployment, metadata: {{name: own, labels: {{{labels}}}, annotations: {{{annotations}}}}}, spec: {{template: {{metadata: {{labels: {{{pods}}}}}}}}}}}"
        );
        assert_eq!(Vec::from_iter(applications(&index_of(&[&workload])).into_keys()), [signals[first].2]);
    }
}

#[test]
fn equal_names_in_two_namespaces_are_two_applications() {
    let index = index_of(&[
        "{kind: Deployment, metadata: {name: a, labels: {app: checkout}}}",
        "{kind: StatefulSet, metadata: {name: b, labels: {app.kubernetes.io/part-of: checkout}}}",
        "{kind: Deployment, metadata: {name: c, namespace: staging, labels: {erpi.telark/application: checkout}}}",
        "{kind: Secret, metadata: {name: d, namespace: staging, annotations: {meta.helm.sh/release-name: checkout, meta.helm.sh/release-namespace: shop}}}",
    ]);
    assert_eq!((members(&index, "checkout.shop"), members(&index, "checkout.staging")), ("a b".into(), "c".into()));
}

#[test]
fn objects_join_by_reference_and_bystanders_do_not() {
    let index = index_of(&[
        "{kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}], template: {metadata: {labels: {tier: db}}, spec: {
            serviceAccountName: default, imagePullSecrets: [{name: pull}],
            volumes: [{projected: {sources: [{configMap: {name: projected}}, {configMap: {name: kube-root-ca.crt}}]}}, {secret: {secretName: mounted}}]}}}}",
        "{kind: PersistentVolumeClaim, metadata: {name: data-db-0}}",
        "{kind: PersistentVolumeClaim, metadata: {name: data-db-backup-0}}",
        "{kind: ServiceAccount, metadata: {name: default}}",
        "{kind: ConfigMap, metadata: {name: kube-root-ca.crt}}",
        "{kind: ConfigMap, metadata: {name: projected}}",
        "{kind: Secret, metadata: {name: pull}}",
        "{kind: Secret, metadata: {name: mounted}}",
        "{kind: Service, metadata: {name: front}, spec: {selector: {tier: db}}}",
        "{kind: Service, metadata: {name: narrower}, spec: {selector: {tier: db, role: primary}}}",
        "{kind: Service, metadata: {name: external}, spec: {}}",
        "{kind: HTTPRoute, metadata: {name: route}, spec: {rules: [{backendRefs: [{name: front}]}]}}",
        "{kind: HTTPRoute, metadata: {name: foreign, namespace: other}, spec: {rules: [{backendRefs: [{name: front, namespace: shop}]}]}}",
        "{kind: Ingress, metadata: {name: fallback}, spec: {defaultBackend: {service: {name: front}}}}",
        "{kind: PodDisruptionBudget, metadata: {name: budget}, spec: {selector: {matchExpressions: [{key: tier, operator: In, values: [db]}]}}}",
        "{kind: NetworkPolicy, metadata: {name: fence}, spec: {podSelector: {matchLabels: {tier: db}}}}",
        "{kind: NetworkPolicy, metadata: {name: deny-all}, spec: {podSelector: {}}}",
        "{kind: Job, metadata: {name: owned, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: x, uid: u}]}}",
    ]);
    assert_eq!(applications(&index).len(), 1);
    assert_eq!(members(&index, "db.shop"), "db front fallback route projected mounted pull data-db-0 budget fence");
}

/// Creates, changes or deletes one of a few objects that are likely to refer to each other.
fn step() -> impl Strategy<Value = (ObjectRef, Option<String>)> {
    let word = || prop::sample::select(vec!["a", "b", "c"]);
    let kind = prop::sample::select(vec!["Deployment", "Service", "ConfigMap", "Ingress", "HorizontalPodAutoscaler"]);
    (kind, word(), prop::option::of(word()), word(), word(), prop::bool::weighted(0.75)).prop_map(|(kind, name, label, one, two, exists)| {
        let spec = match kind {
            "Deployment" => format!("template: {{metadata: {{labels: {{tier: {one}}}}}, spec: {{volumes: [{{configMap: {{name: {two}}}}}]}}}}"),
            "Service" => format!("selector: {{tier: {one}}}"),
            "Ingress" => format!("defaultBackend: {{service: {{name: {one}}}}}"),
            _ => format!("scaleTargetRef: {{kind: Deployment, name: {one}}}"),
        };
        let labels = label.map(|label| format!("app: {label}")).unwrap_or_default();
        let yaml = format!("{{kind: {kind}, metadata: {{name: {name}, labels: {{{labels}}}}}, spec: {{{spec}}}}}");
        (ObjectRef::new(kind.parse().unwrap(), "shop", name), exists.then_some(yaml))
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_history_of_changes_ends_as_a_fresh_start_would(steps in prop::collection::vec(step(), 1..30)) {
        let (mut index, mut cluster) = (Index::default(), BTreeMap::new());
        for (reference, yaml) in steps {
            let before = applications(&index);
            match &yaml {
                Some(yaml) => feed(&mut index, yaml),
                None => drop(index.remove(&reference)),
            }
            cluster.insert(reference, yaml);
            let (touched, after) = (index.settle(start()), applications(&index));
            prop_assert!(before.keys().chain(after.keys()).all(|id| before.get(id) == after.get(id) || touched.contains(id.as_str())));
        }
        let fresh = index_of(&cluster.values().flatten().map(String::as_str).collect::<Vec<_>>());
        prop_assert_eq!(applications(&index), applications(&fresh));
        for (reference, yaml) in &cluster {
            let holders: BTreeSet<_> = index.applications_of(reference).collect();
            prop_assert_eq!(&holders, &fresh.applications_of(reference).collect());
            prop_assert!(!reference.kind.is_workload() || holders.len() == usize::from(yaml.is_some()));
        }
    }

    #[test]
    fn a_search_finds_what_looking_at_every_application_would(
        steps in prop::collection::vec(("[abc]{1,3}", 0..3i32, "[abcAB.]{1,3}( [ab]{1,2}| shop)?"), 1..30),
    ) {
        let mut index = Index::default();
        for (name, replicas, q) in steps {
            match replicas {
                0 => drop(index.remove(&ObjectRef::new(Kind::Deployment, "shop", name))),
                _ => feed(&mut index, &format!("{{kind: Deployment, metadata: {{name: {name}}}, spec: {{replicas: {replicas}}}}}")),
            }
            index.settle(start());
            let holds = |id: &String| q.to_lowercase().split(' ').all(|word| id.contains(word));
            let wanted: Vec<_> = applications(&index).into_iter().filter(|(id, _)| holds(id)).map(|(_, it)| Arc::new(it)).collect();
            let query = ApplicationQuery { q, ..ApplicationQuery::default() };
            let page = index.catalog().list(&query, &Reach::EVERYWHERE, &PageRequest::default(), |_| false).unwrap();
            prop_assert_eq!((page.total, page.items), (wanted.len(), wanted));
        }
    }

    #[test]
    fn ids_fit_in_a_label_and_tell_applications_apart(one in ".{0,80}", two in "[a-zA-Z._-]{0,80}", namespace in "[a-z]{1,63}") {
        let ids = [&one, &two, &two.to_lowercase()].map(|name| joined_id(name, &namespace));
        prop_assert!(ids.iter().all(|id| is_id(id)));
        prop_assert_eq!(ids[0] == ids[1], one == two);
        prop_assert_eq!(ids[1] == ids[2], two == two.to_lowercase());
    }
}
