//! What may leave the cluster. A value goes out only if it is listed here: nothing is sent and then masked.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value, json};

use crate::{
    discovery::{Application, Index, Kind, ObjectRef},
    history::{Cycle, Evidence, FieldChange, Incident, ObjectChange, distinct},
};

const MOST_OBJECTS: usize = 100;
const MOST_FIELDS: usize = 50;

/// The fields of a change whose old and new values are told.
static TOLD_FIELDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let own = "replicas|minReplicas|maxReplicas|schedule|suspend|type|strategy\\.type|resources\\.requests\\.storage";
    let container = r"(jobTemplate\.spec\.)?template\.spec\.(initC|c)ontainers\[[a-z0-9-]+\]";
    let its = r"image|imagePullPolicy|resources\.(limits|requests)\.[\w./-]+|\w+Probe\.\w+(Seconds|Threshold)";
    Regex::new(&format!(r"^spec\.({own}|{container}\.({its}))$")).ok()
});

pub fn application(application: &Application, index: &Index) -> Value {
    let is_autoscaled = application.resources.iter().any(|object| object.kind == Kind::HorizontalPodAutoscaler);
    let member = |object: &ObjectRef| {
        let tree = || index.object(object).map(|found| found.manifest.tree(object.kind)).unwrap_or_default();
        let mut facts = match object.kind {
            kind if kind.is_workload() => workload(&tree()["spec"], is_autoscaled),
            Kind::Service => json!({ "type": tree()["spec"]["type"], "ports": each(&tree()["spec"]["ports"], "port") }),
            Kind::Ingress => json!({ "tls": tree()["spec"]["tls"].is_array() }),
            Kind::HorizontalPodAutoscaler => pick(&tree()["spec"], &["minReplicas", "maxReplicas"]),
            Kind::PersistentVolumeClaim => pick(&tree()["spec"], &["accessModes", "resources"]),
            _ => json!({}),
        };
        facts.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        (object.to_string(), facts)
    };
    let members: Map<String, Value> = application.resources.iter().take(MOST_OBJECTS).map(member).collect();
    json!({ "application": application.name, "resourceCount": application.resources.len(), "resources": members })
}

fn workload(spec: &Value, is_autoscaled: bool) -> Value {
    let pod = &spec.pointer("/jobTemplate/spec").unwrap_or(spec)["template"]["spec"];
    let containers = |list: &str| pod[list].as_array().map(|all| all.iter().map(container).collect::<Value>());
    json!({
        "replicas": spec.get("replicas").filter(|_| !is_autoscaled),
        "schedule": spec["schedule"],
        "hostNetwork": pod["hostNetwork"],
        "runAsNonRoot": pod["securityContext"]["runAsNonRoot"],
        "initContainers": containers("initContainers"),
        "containers": containers("containers"),
    })
}

fn container(container: &Value) -> Value {
    let mut probes = vec!["livenessProbe", "readinessProbe", "startupProbe"];
    probes.retain(|probe| container[probe].is_object());
    json!({
        "name": container["name"],
        "image": container["image"],
        "ports": each(&container["ports"], "containerPort"),
        "resources": pick(&container["resources"], &["requests", "limits"]),
        "probes": probes,
        "security": pick(&container["securityContext"], &["privileged", "runAsNonRoot", "readOnlyRootFilesystem"]),
        "environmentNames": each(&container["env"], "name"),
    })
}

fn pick(object: &Value, keys: &[&str]) -> Value {
    Value::Object(keys.iter().filter_map(|&key| Some((key.to_owned(), object.get(key)?.clone()))).collect())
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().into_iter().flatten().take(MOST_FIELDS).map(|item| item[key].clone()).collect()
}

/// Not the cycle's own summary, which quotes values.
pub fn change(cycle: &Cycle) -> Value {
    let object = |ObjectChange { object, action, fields, .. }: &ObjectChange| {
        let told = fields.iter().take(MOST_FIELDS).map(|it| (it.path.clone(), field(it).into()));
        let what = if fields.is_empty() { action.to_string().into() } else { Value::Object(told.collect()) };
        (object.to_string(), what)
    };
    let objects: Map<String, Value> = cycle.changes.iter().take(MOST_OBJECTS).map(object).collect();
    json!({ "application": cycle.application_id, "class": cycle.class, "severity": cycle.severity, "changes": objects })
}

fn field(FieldChange { path, before, after }: &FieldChange) -> String {
    let is_told = TOLD_FIELDS.as_ref().is_some_and(|told| told.is_match(path));
    match (before, after) {
        (Some(before), Some(after)) if is_told => format!("from {before} to {after}"),
        (None, Some(after)) if is_told => format!("set to {after}"),
        (Some(_), Some(_)) => "changed".to_owned(),
        (None, _) => "added".to_owned(),
        (_, None) => "removed".to_owned(),
    }
}

pub fn incident(application_id: &str, incident: &Incident, suspect: Option<&Cycle>) -> Value {
    // A message can hold whatever a probe printed, so only Kubernetes' one word for it is told.
    let reason = |Evidence { text, .. }: &'_ Evidence| {
        let word = text.split(':').next().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
        word.map(str::to_owned)
    };
    json!({
        "application": application_id,
        "cause": incident.cause.to_string(),
        "kubernetesReasons": distinct(incident.evidence.iter().filter_map(reason)),
        "changeJustBefore": suspect.map(change),
    })
}
