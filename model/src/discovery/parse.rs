//! Reads an object's JSON in one pass, skipping what is not needed.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};

use super::{Claim, Kind, Labels, Object, ObjectRef, Origin, Owner, Part, Rollout, Selector, Workload, pod::Condition};
use crate::history::Manifest;

mod pod_spec;

use pod_spec::{Named, PodTemplate};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Metadata<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(default)]
    pub labels: Labels,
    #[serde(default)]
    annotations: Labels,
    #[serde(default)]
    pub owner_references: Vec<Owner>,
    #[serde(default)]
    generation: i64,
    #[serde(default, borrow)]
    resource_version: Cow<'a, str>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    #[serde(default, borrow)]
    managed_fields: Vec<ManagedFields<'a>>,
}

#[derive(Deserialize)]
struct ManagedFields<'a> {
    #[serde(default, borrow)]
    manager: Cow<'a, str>,
    time: Option<Timestamp>,
    #[serde(default, borrow)]
    subresource: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Raw<'a, Spec: Default, Status: Default> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
struct Skipped {}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WorkloadSpec {
    replicas: Option<i32>,
    paused: bool,
    template: PodTemplate,
    job_template: Option<Box<JobTemplate>>,
    volume_claim_templates: Vec<ClaimTemplate>,
    update_strategy: UpdateStrategy,
    persistent_volume_claim_retention_policy: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct JobTemplate {
    spec: WorkloadSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimTemplate {
    metadata: Named,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct UpdateStrategy {
    #[serde(rename = "type")]
    style: String,
    rolling_update: RollingUpdate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RollingUpdate {
    partition: i32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WorkloadStatus {
    observed_generation: i64,
    #[serde(alias = "numberReady")]
    ready_replicas: i32,
    #[serde(alias = "updatedNumberScheduled")]
    updated_replicas: i32,
    replicas: i32,
    desired_number_scheduled: i32,
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
struct ServiceSpec {
    selector: Option<BTreeMap<String, String>>,
}

#[derive(Default, Deserialize)]
struct SelectingSpec {
    #[serde(alias = "podSelector")]
    selector: Option<Selector>,
}

/// The spec of an Ingress, an HTTPRoute or an autoscaler, or any level within one that can hold a target.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct TargetingSpec {
    #[serde(alias = "paths")]
    rules: Vec<TargetingSpec>,
    #[serde(alias = "http", alias = "defaultBackend")]
    backend: Option<Box<TargetingSpec>>,
    #[serde(alias = "scaleTargetRef")]
    service: Option<Target>,
    backend_refs: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Option<String>,
    namespace: Option<String>,
}

impl Object {
    pub fn parse(kind: Kind, json: &str) -> serde_json::Result<Self> {
        // A selector that matches every pod is aimed at the namespace, not at an application.
        let selects = |selector: Option<Selector>| match selector.filter(|selector| !selector.is_empty()) {
            Some(selector) => Part::Selects(Box::new(selector)),
            None => Part::Passive,
        };
        match kind {
            Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet | Kind::CronJob | Kind::Job => {
                read(kind, json, |namespace, metadata, spec, status| {
                    if kind == Kind::Job && !metadata.owner_references.is_empty() {
                        return Part::OwnedJob;
                    }
                    Part::Runs(Box::new(workload(kind, namespace, metadata, spec, &status)))
                })
            }
            Kind::Service => read(kind, json, |_, _, spec: ServiceSpec, Skipped {}| {
                selects(spec.selector.map(|match_labels| Selector { match_labels, ..Selector::default() }))
            }),
            Kind::PodDisruptionBudget | Kind::NetworkPolicy => {
                read(kind, json, |_, _, spec: SelectingSpec, Skipped {}| selects(spec.selector))
            }
            Kind::Ingress | Kind::HTTPRoute | Kind::HorizontalPodAutoscaler => {
                read(kind, json, |namespace, _, spec: TargetingSpec, Skipped {}| {
                    let mut targets = Vec::new();
                    spec.collect(namespace, &mut targets);
                    Part::Targets(distinct(targets))
                })
            }
            Kind::ConfigMap | Kind::Secret | Kind::PersistentVolumeClaim | Kind::ServiceAccount => {
                read(kind, json, |_, _, Skipped {}, Skipped {}| Part::Passive)
            }
        }
    }
}

fn read<Spec: Default + DeserializeOwned, Status: Default + DeserializeOwned>(
    kind: Kind,
    json: &str,
    part: impl FnOnce(&Arc<str>, &Metadata, Spec, Status) -> Part,
) -> serde_json::Result<Object> {
    let Raw { metadata, spec, status } = serde_json::from_str(json)?;
    let reference = ObjectRef::new(kind, metadata.namespace.as_ref(), metadata.name.as_ref());
    let part = part(&reference.namespace, &metadata, spec, status);
    let own_claim = Claim::read(&reference.namespace, &metadata.labels, &metadata.annotations);
    let claim = match &part {
        Part::Runs(workload) => {
            own_claim.or_else(|| Some(Claim::fall_back(&reference.namespace, &reference.name, &workload.pod_labels)))
        }
        Part::OwnedJob => None,
        _ => own_claim,
    };
    let writes = metadata.managed_fields.iter().filter(|entry| entry.subresource != "status");
    let changed_at = writes.clone().filter_map(|entry| entry.time).chain(metadata.creation_timestamp).max();
    let origin = Origin {
        version: metadata.resource_version.parse().unwrap_or_default(),
        is_deleting: metadata.deletion_timestamp.is_some(),
        scaler: writes.clone().find(|entry| entry.subresource == "scale").map(|entry| (*entry.manager).into()),
        manager: writes.max_by_key(|entry| entry.time).map(|entry| (*entry.manager).into()),
    };
    let manifest = Manifest::parse(json)?;
    Ok(Object { reference, claim, owners: metadata.owner_references.into(), changed_at, part, manifest, origin })
}

fn workload(
    kind: Kind,
    namespace: &Arc<str>,
    metadata: &Metadata,
    spec: WorkloadSpec,
    status: &WorkloadStatus,
) -> Workload {
    let desired = match kind {
        Kind::Deployment | Kind::StatefulSet => spec.replicas.unwrap_or(1),
        Kind::DaemonSet => status.desired_number_scheduled,
        _ => 0,
    };
    let rollout = rollout(kind, metadata, &spec, status, desired);
    let claim_prefix = |claim: &ClaimTemplate| format!("{}-{}", claim.metadata.name, metadata.name).into();
    let template = spec.job_template.map_or(spec.template, |job| job.spec.template);
    Workload {
        images: template.images(),
        uses: distinct(template.uses(namespace)),
        pod_labels: template.metadata.labels,
        claim_prefixes: spec.volume_claim_templates.iter().map(claim_prefix).collect(),
        drops_claims: spec
            .persistent_volume_claim_retention_policy
            .get("whenScaled")
            .is_some_and(|fate| fate == "Delete"),
        ready: status.ready_replicas,
        desired,
        rollout,
    }
}

fn rollout(kind: Kind, metadata: &Metadata, spec: &WorkloadSpec, status: &WorkloadStatus, desired: i32) -> Rollout {
    let runs_to_completion = matches!(kind, Kind::CronJob | Kind::Job);
    if !runs_to_completion && status.observed_generation < metadata.generation {
        return Rollout::UnderWay;
    }
    let failure = status.conditions.iter().find(|condition| match condition.aspect.as_str() {
        "Failed" | "ReplicaFailure" => condition.status == "True",
        _ => condition.cause.reason == "ProgressDeadlineExceeded",
    });
    let held_back = spec.paused || spec.update_strategy.style == "OnDelete";
    let to_update = desired - spec.update_strategy.rolling_update.partition;
    match failure {
        Some(failure) => Rollout::Failed(failure.cause.describe()),
        None if !held_back && (status.updated_replicas < to_update || status.replicas > desired) => Rollout::UnderWay,
        None => Rollout::Settled,
    }
}

impl TargetingSpec {
    fn collect(self, namespace: &Arc<str>, found: &mut Vec<ObjectRef>) {
        // A route from another namespace does not join: its tenant must not get into this application.
        let local = |target: &Target| target.namespace.as_deref().is_none_or(|other| other == &**namespace);
        found.extend(self.service.into_iter().chain(self.backend_refs).filter(local).filter_map(|target| {
            let kind = target.kind.map_or(Some(Kind::Service), |kind| kind.parse().ok())?;
            Some(ObjectRef::new(kind, namespace.clone(), target.name))
        }));
        for level in self.rules.into_iter().chain(self.backend.map(|backend| *backend)) {
            level.collect(namespace, found);
        }
    }
}

fn distinct(mut references: Vec<ObjectRef>) -> Box<[ObjectRef]> {
    references.sort();
    references.dedup();
    references.into()
}
