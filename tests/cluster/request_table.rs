//! One table of requests, `fixtures/requests.yaml`, run against every engine, scope and mode.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Deserialize)]
struct Row {
    policy: Value,
    refuse: Vec<String>,
    pass: Vec<String>,
    #[serde(default)]
    elsewhere: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Application,
    Namespace,
    Audit,
    /// Holdfast is killed once each plan is proven.
    Killed,
}

fn full_path(world: &World, path: &str) -> String {
    let api = match path.split('/').next().unwrap() {
        "" => return path.to_owned(),
        "deployments" | "statefulsets" | "replicasets" => "apis/apps/v1",
        "jobs" | "cronjobs" => "apis/batch/v1",
        "horizontalpodautoscalers" => "apis/autoscaling/v2",
        "ingresses" | "networkpolicies" => "apis/networking.k8s.io/v1",
        "poddisruptionbudgets" => "apis/policy/v1",
        "roles" => "apis/rbac.authorization.k8s.io/v1",
        "leases" => "apis/coordination.k8s.io/v1",
        _ => "api/v1",
    };
    format!("/{api}/namespaces/{}/{path}", world.namespace)
}

async fn send(world: &World, request: &str) -> Reply {
    let (user, request) = request.split_once(" | ").unwrap_or((ALICE, request));
    let mut parts = request.splitn(3, ' ');
    let (method, path) = (parts.next().unwrap(), full_path(world, parts.next().unwrap()));
    let body = parts.next().map_or(Value::Null, |body| serde_saphyr::from_str(body).unwrap());
    world.request_as(Some(user), method, &format!("{path}?dryRun=All"), body).await
}

pub async fn run_table(world: &mut World, variant: Variant) {
    let pods = world.object(&full_path(world, "pods")).await;
    let pod = &pods["items"][0]["metadata"];
    let table = include_str!("fixtures/requests.yaml")
        .replace("$POD", pod["name"].as_str().unwrap())
        .replace("$RS", pod["ownerReferences"][0]["name"].as_str().unwrap())
        .replace("$NS", &world.namespace);
    let mut wrong = Vec::new();
    for Row { policy, refuse, pass, elsewhere } in serde_saphyr::from_str::<Vec<Row>>(&table).unwrap() {
        let mut spec =
            json!({ "policies": [policy], "mode": if variant == Variant::Audit { "audit" } else { "enforce" } });
        if variant == Variant::Namespace {
            spec["scope"] = world.whole_namespace();
        }
        world.freeze("table", &[], spec).await;
        if variant == Variant::Killed {
            world.holdfast.kill().await;
        }
        let cases = [(refuse, true), (pass, false), (elsewhere, variant == Variant::Namespace)];
        for (request, violates) in
            cases.iter().flat_map(|(requests, violates)| requests.iter().map(move |request| (request, *violates)))
        {
            let as_expected = |reply: &Reply| {
                let names_the_plan =
                    |text: &str| text.contains("Holdfast plan") && text.contains(&world.url("/plans/table"));
                match (violates, variant) {
                    (false, _) => {
                        reply.status < 300 && !reply.warnings.contains("Holdfast") && !reply.warnings.contains("error")
                    }
                    (true, Variant::Audit) => reply.status < 300 && names_the_plan(&reply.warnings),
                    (true, _) => reply.status >= 400 && names_the_plan(&reply.body.to_string()),
                }
            };
            let reply = send(world, request).await;
            if !as_expected(&reply) {
                wrong.push(format!(
                    "{policy}: {request}\n    violates: {violates}; got {} {} {}",
                    reply.status, reply.body["message"], reply.warnings
                ));
            }
        }
        if variant == Variant::Killed {
            world.start().await;
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn the_native_engine_judges_each_request_on_an_application() {
    run_table(&mut World::with_shop("table").await, Variant::Application).await;
}

#[tokio::test]
async fn the_native_engine_judges_each_request_in_a_namespace() {
    run_table(&mut World::with_shop("table").await, Variant::Namespace).await;
}

#[tokio::test]
async fn audit_mode_warns_of_each_request_that_enforce_mode_refuses() {
    run_table(&mut World::with_shop("table").await, Variant::Audit).await;
}

#[tokio::test]
async fn the_native_engine_judges_each_request_while_holdfast_is_dead() {
    run_table(&mut World::with_shop("table").await, Variant::Killed).await;
}
