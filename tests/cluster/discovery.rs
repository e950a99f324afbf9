//! Applications, as found in a real cluster.

use std::{collections::BTreeSet, io::Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::*;

fn members(application: &Value) -> BTreeSet<String> {
    let name = |member: &Value| format!("{}/{}", member["kind"].as_str().unwrap(), member["name"].as_str().unwrap());
    items(&application["resources"]).iter().map(name).collect()
}

/// Every ConfigMap that the manifest of a workload names, found without Holdfast's own parser.
fn named_config_maps(value: &Value, found: &mut BTreeSet<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        if let Some(name) = inner["name"].as_str().filter(|_| key.starts_with("configMap")) {
            found.insert(format!("ConfigMap/{name}"));
        }
        named_config_maps(inner, found);
    }
    items(value).iter().for_each(|inner| named_config_maps(inner, found));
}

fn used_by(workload: &Value, objects: &[Value]) -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    named_config_maps(workload, &mut used);
    used.retain(|name| {
        objects.iter().any(|object| {
            *name == format!("{}/{}", object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap())
        })
    });
    let labels = &workload["spec"]["template"]["metadata"]["labels"];
    for service in objects.iter().filter(|object| object["kind"] == "Service") {
        if service["spec"]["selector"]
            .as_object()
            .is_some_and(|selector| selector.iter().all(|(key, value)| labels[key] == *value))
        {
            used.insert(format!("Service/{}", service["metadata"]["name"].as_str().unwrap()));
        }
    }
    used
}

#[tokio::test]
#[ignore = "needs HOLDFAST_TEST_DATA"]
async fn nine_real_projects_give_the_right_applications_with_test_data() {
    let world = World::new("real").await;
    let expected = [
        ("argocd", 1),
        ("emojivoto", 1),
        ("podinfo", 1),
        ("otel-demo", 1),
        ("wordpress-mysql", 1),
        ("guestbook", 2),
        ("bookinfo", 4),
        ("bank-of-anthos", 9),
        ("online-boutique", 12),
    ];
    for (project, count) in expected {
        let namespace = format!("{}-{project}", world.namespace);
        let objects = world.load_project(project, &namespace).await;
        let workloads: Vec<&Value> = objects
            .iter()
            .filter(|object| ["Deployment", "StatefulSet", "CronJob"].contains(&object["kind"].as_str().unwrap()))
            .collect();
        let is_complete = |applications: &Value| {
            let applications: Vec<_> = items(applications).iter().map(members).collect();
            applications.len() == count
                && workloads.iter().all(|workload| {
                    let name = format!(
                        "{}/{}",
                        workload["kind"].as_str().unwrap(),
                        workload["metadata"]["name"].as_str().unwrap()
                    );
                    let holders: Vec<_> = applications.iter().filter(|members| members.contains(&name)).collect();
                    holders.len() == 1 && holders[0].is_superset(&used_by(workload, &objects))
                })
        };
        eventually(project, async || when(world.applications_in(&namespace).await, is_complete)).await;
    }
}

#[tokio::test]
async fn members_join_by_reference_and_the_resource_mirrors_them() {
    let world = World::with_shop("members").await;
    let web = world.application("web", Value::is_object).await;
    let expected = "ConfigMap/settings CronJob/nightly Deployment/web HorizontalPodAutoscaler/cache Ingress/web \
                    PersistentVolumeClaim/uploads Secret/keys Service/web ServiceAccount/web StatefulSet/cache";
    assert_eq!(Vec::from_iter(members(&web)).join(" "), expected);
    assert_eq!(web["signal"], "the label app");

    world.run("set env deployment/other --from=configmap/settings").await;
    let path = world.own(&format!("applicationsasresources/{}", world.id("web")));
    let shares_settings = |resource: &Value| {
        items(&resource["spec"]["resources"])
            .iter()
            .filter(|member| member["shared"] == true)
            .map(|member| &member["name"])
            .eq(["settings"])
    };
    let resource = world.object_when(&path, shares_settings).await;
    assert_eq!(resource["spec"]["namespaces"], json!([world.namespace]));
    world.run(&format!("-n {} wait --for=condition=Ready hfapp/{}", world.home, world.id("web"))).await;
}

#[tokio::test]
async fn health_follows_the_pods_and_says_why() {
    let world = World::with_shop("health").await;
    world.run("set image deployment/web web=registry.example.com/web:missing").await;
    let degraded = world.application("web", |web| web["health"]["status"] == "degraded").await;
    assert!(degraded["health"]["reason"].as_str().unwrap().contains("ImagePullBackOff"), "{degraded}");
    world.run("set image deployment/other other=registry.example.com/other:oom").await;
    world.run("scale deployment/other --replicas=1").await;
    world
        .application("other", |other| {
            other["health"]["status"] == "down" && other["health"]["reason"].to_string().contains("OOMKilled")
        })
        .await;
    world.run("rollout undo deployment/web").await;
    world
        .application("web", |web| {
            web["health"] == json!({ "status": "healthy", "readyReplicas": 1, "desiredReplicas": 1 })
        })
        .await;
}

#[tokio::test]
async fn an_id_survives_re_creation_and_exclusion_takes_effect_live() {
    let world = World::with_shop("live").await;
    world.run("delete deployment other").await;
    world.application("other", Value::is_null).await;
    world.apply(SHOP).await;
    assert_eq!(world.application("other", Value::is_object).await["id"], world.id("other"));

    world.configure(json!({ "excludedNamespaces": [world.namespace] })).await;
    world.application("web", Value::is_null).await;
    world.configure(json!({ "excludedNamespaces": [] })).await;
    world.application("web", |web| members(web).len() == 10).await;
}

#[tokio::test]
async fn only_a_real_release_or_an_admin_makes_an_application_span_namespaces() {
    let world = World::new("span").await;
    let [home, reached, intruder] =
        [world.namespace.clone(), format!("{}-b", world.namespace), format!("{}-c", world.namespace)];
    let record =
        json!({ "manifest": format!("kind: Deployment\nmetadata:\n  name: part\n  namespace: \"{reached}\"\n") });
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(record.to_string().as_bytes()).unwrap();
    let metadata = json!({ "name": "sh.helm.release.v1.suite.v1", "labels": { "owner": "helm", "name": "suite", "version": "1" } });
    let secret = json!({ "metadata": metadata, "type": "helm.sh/release.v1", "stringData": { "release": BASE64_STANDARD.encode(gzip.finish().unwrap()) } });
    world.create(&format!("/api/v1/namespaces/{home}/secrets"), secret).await;
    for namespace in [&home, &reached, &intruder] {
        if *namespace != home {
            world.add_namespace(namespace).await;
        }
        world.run(&format!("-n {namespace} create deployment part --image=part --replicas=0")).await;
        world.run(&format!("-n {namespace} annotate deployment part meta.helm.sh/release-name=suite meta.helm.sh/release-namespace={home}")).await;
    }
    let stands_alone = |list: &Value| list[0]["id"] == format!("suite.{intruder}");
    eventually("the intruder to stand alone", async || when(world.applications_in(&intruder).await, stands_alone))
        .await;
    let suite = world.application("suite", |suite| suite["namespaces"] == json!([home, reached])).await;
    assert_eq!(members(&suite).len(), 1, "Helm's own Secret is no member: {suite}");

    world.configure(json!({ "joinedApplications": [{ "name": "suite", "namespace": home, "applicationIds": [format!("suite.{intruder}")] }] })).await;
    world.application("suite", |suite| suite["namespaces"] == json!([home, reached, intruder])).await;
}
