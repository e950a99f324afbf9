//! The chart, on the real API server. No container runs, so the other tests run the binary under its account.

use holdfast_sandbox::{CHART, free_port};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::*;

async fn helm(world: &World, namespace: &str, arguments: &str) -> Ran {
    let (mut helm, kubeconfig) = (Command::new("helm"), world.cluster.kubeconfig("admin"));
    helm.args(arguments.split(' ').map(|word| word.replace("CHART", CHART))).args(["-n", namespace]);
    helm.env("KUBECACHEDIR", kubeconfig.with_file_name("kubectl-cache"));
    Ran::of(helm.env("KUBECONFIG", kubeconfig)).await
}

#[tokio::test]
async fn it_installs_under_the_restricted_level_and_uninstalling_keeps_the_volume() {
    let world = World::stopped("chart").await;
    let helm = async |arguments: &str| helm(&world, &world.namespace, arguments).await;
    let level = json!({ "metadata": { "labels": { "pod-security.kubernetes.io/enforce": "restricted" } } });
    world.patch(&format!("/api/v1/namespaces/{}", world.namespace), level).await;
    let pods_when = async |count: usize| {
        let are_running = |pods: &Value| {
            let pods = items(&pods["items"]);
            pods.len() == count && pods.iter().all(|pod| pod["status"]["phase"] == "Running")
        };
        world.object_when(&world.path("pods"), are_running).await["items"].take()
    };

    helm("install it CHART --set replicas=2").await.fails(1, "more than one replica needs shared storage");
    helm("install it CHART --set publicUrl=https://10.0.0.1").await.fails(1, "publicUrl");
    helm("install it CHART --set replica=2").await.fails(1, "replica");
    helm("install it CHART --set ingress.enabled=true,ingress.host=holdfast.example.com")
        .await
        .says(0, &["https://holdfast.example.com", "holdfast admin enroll"]);
    let container = &pods_when(1).await[0]["spec"]["containers"][0];
    assert_eq!(container["securityContext"]["readOnlyRootFilesystem"], true);
    assert_eq!(container["image"], format!("holdfast:{}", env!("CARGO_PKG_VERSION")));
    let help = Ran::of(Command::new(binary()).args(["serve", "--help"])).await.stdout;
    for name in items(&container["env"]).iter().map(|variable| variable["name"].as_str().unwrap()) {
        assert!(!name.starts_with("HOLDFAST_") || help.contains(name), "serve does not read {name}");
    }

    helm("upgrade it CHART --set replicas=2,storage.s3.url=s3://bucket/holdfast").await.says(0, &[]);
    world.object_when(&world.path("deployments/holdfast"), |it| it["status"]["updatedReplicas"] == 2).await;
    assert!(pods_when(2).await[0].to_string().contains("s3://bucket/holdfast"));

    // Helm waits for the uninstaller's pod, so that is admitted too.
    helm("uninstall it").await.says(0, &[]);
    assert!(world.object(&world.path("persistentvolumeclaims/holdfast")).await["metadata"]["uid"].is_string());
}

#[tokio::test]
async fn its_account_can_do_no_more_than_the_job_needs() {
    let world = World::stopped("least").await;
    let account = format!("system:serviceaccount:{}:holdfast", world.home);
    for (verb, group, resource) in [
        ("create", "rbac.authorization.k8s.io", "clusterrolebindings"),
        ("create", "apiextensions.k8s.io", "customresourcedefinitions"),
        ("create", "", "pods"),
        ("delete", "", "namespaces"),
        ("create", "erpi.telark", "users"),
    ] {
        let attributes = json!({ "verb": verb, "group": group, "resource": resource, "namespace": world.namespace });
        let review = json!({ "spec": { "user": account, "resourceAttributes": attributes } });
        let answer = world.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", review).await;
        assert_eq!(answer["status"]["allowed"], false, "{verb} {resource}");
    }
}

#[tokio::test]
async fn the_witness_is_reached_through_a_service_and_the_uninstaller_lifts_the_freeze() {
    let (mut world, port) = (World::stopped("service").await, free_port().unwrap());
    world.run(&format!("-n {} create service externalname witness --external-name localhost", world.home)).await;
    world.holdfast.set_variable("HOLDFAST_WITNESS_LISTEN", &format!("127.0.0.1:{port}"));
    world.holdfast.set_variable("HOLDFAST_WITNESS_URL", &format!("https://witness.{}.svc:{port}", world.home));
    world.apply(SHOP).await;
    world.start().await;
    world.freeze("sale", &["block-replica-scaling"], json!({})).await;
    eventually("an attempt to be recorded", async || {
        world.assert_refused("alice", SCALE_WEB).await;
        when(world.json("/api/v1/violations").await, |found| found["items"][0]["user"] == ALICE)
    })
    .await;

    let hook = helm(&world, &world.home, "template it CHART --show-only templates/uninstall.yaml").await.says(0, &[]);
    world.apply_in(&world.home, &hook.stdout).await;
    let uninstaller = world.cluster.account_kubeconfig(&world.home, "holdfast-uninstall").await.unwrap();
    let mut uninstall = world.cli_command("uninstall");
    Ran::of(uninstall.env("KUBECONFIG", uninstaller)).await.fails(1, "Holdfast is running");
    world.holdfast.stop().await;
    assert!(world.scaling_is_refused(ALICE).await);
    Ran::of(&mut uninstall).await.fails(0, "Removed ValidatingAdmissionPolicyBinding");
    assert!(world.deployed("sale").await.is_empty());
    world.until_scaling_is_refused(ALICE, false).await;
    assert!(world.object(&world.own("protectionplans/sale")).await.is_object());
}
