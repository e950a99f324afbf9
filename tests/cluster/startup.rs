//! What `holdfast serve` says when it cannot start, and how it goes on when it can only in part.

use std::{net::TcpListener, path::Path};

use holdfast_sandbox::Holdfast;
use serde_json::json;

use crate::support::*;

async fn complaint(kubeconfig: &Path, arguments: &[&str]) -> String {
    let mut command = tokio::process::Command::new(binary());
    let output = command
        .args(arguments)
        .env("KUBECONFIG", kubeconfig)
        .env("HOLDFAST_LISTEN", "127.0.0.1:0")
        .output()
        .await
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stdout.is_empty());
    String::from_utf8(output.stderr).unwrap()
}

/// The admin's kubeconfig, with one field of its only cluster or user replaced.
fn altered_kubeconfig(world: &World, folder: &Path, part: &str, field: &str, value: &str) -> std::path::PathBuf {
    let mut config: serde_json::Value =
        serde_saphyr::from_str(&std::fs::read_to_string(world.cluster.kubeconfig("admin")).unwrap()).unwrap();
    config[format!("{part}s")][0][part][field] = value.into();
    let path = folder.join(format!("{part}.kubeconfig"));
    std::fs::write(&path, config.to_string()).unwrap();
    path
}

#[tokio::test]
async fn each_obstacle_to_starting_is_named() {
    let (world, folder) = (World::new("start").await, tempfile::tempdir().unwrap());
    let admin = world.cluster.kubeconfig("admin");
    let closed_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let unreachable = altered_kubeconfig(&world, folder.path(), "cluster", "server", &format!("https://{closed_port}"));
    let powerless = altered_kubeconfig(&world, folder.path(), "user", "as", "nobody");
    let taken = world.holdfast.url().replace("http://localhost", "127.0.0.1");
    let data = world.holdfast.data().to_str().unwrap();
    let cases: [(&Path, &[&str], &str); 9] = [
        (&folder.path().join("missing"), &["serve"], "set KUBECONFIG"),
        (&unreachable, &["serve"], &format!("cannot use the cluster at https://{closed_port}")),
        (&powerless, &["serve"], "User \"nobody\" cannot get resource \"namespaces\""),
        (&admin, &["serve", "--listen", &taken], &format!("cannot listen on {taken}")),
        (&admin, &["serve", "--namespace", &world.home, "--data", data], "another Holdfast is using"),
        (
            &admin,
            &["serve", "--namespace", &world.home, "--data", folder.path().to_str().unwrap()],
            "another Holdfast is running",
        ),
        (&admin, &["serve", "--public-url", "https://127.0.0.1"], "passkeys refuse an IP address"),
        (&admin, &["serve", "--namespace", "Not_A_Name"], "is not a namespace name"),
        (&admin, &["admin", "enroll", "--email", "nobody"], "is not an email address"),
    ];
    for (kubeconfig, arguments, expected) in cases {
        let said = complaint(kubeconfig, arguments).await;
        assert!(said.contains(expected), "{arguments:?}: {said}");
    }
}

#[tokio::test]
async fn forbidden_absent_and_broken_apis_are_named_and_stop_nothing() {
    let (mut world, folder) = (World::stopped("partial").await, tempfile::tempdir().unwrap());
    let (rbac, user) = ("/apis/rbac.authorization.k8s.io/v1", &world.home.clone());
    let but_secrets = ["namespaces", "pods", "services", "configmaps", "serviceaccounts", "persistentvolumeclaims"];
    let groups =
        ["apps", "batch", "erpi.telark", "apiregistration.k8s.io", "coordination.k8s.io", "gateway.networking.k8s.io"];
    let rules = json!([{ "apiGroups": [""], "resources": but_secrets, "verbs": ["*"] }, { "apiGroups": groups, "resources": ["*"], "verbs": ["*"] }]);
    world.create(&format!("{rbac}/clusterroles"), json!({ "metadata": { "name": user }, "rules": rules })).await;
    world.run(&format!("create clusterrolebinding {user} --clusterrole={user} --user={user}")).await;
    let limited = altered_kubeconfig(&world, folder.path(), "user", "as", user);
    world.holdfast = Holdfast::new(binary(), &limited, &world.home).unwrap();
    world.apply(SHOP).await;
    world.start().await;

    let web = world.application("web", |web| web["health"]["status"] == "healthy").await.to_string();
    assert!(web.contains("ConfigMap") && !web.contains("Secret"), "{web}");
    world.page_when("/applications", |page| page.contains("secrets is forbidden") && page.contains("HTTPRoute")).await;

    // Its Service does not exist, so the API server calls nothing.
    let (group, services) = (format!("{user}.example.com"), "/apis/apiregistration.k8s.io/v1/apiservices");
    let spec = json!({ "group": group, "version": "v1", "service": { "namespace": user, "name": "none" }, "groupPriorityMinimum": 1, "versionPriority": 1 });
    world.create(services, json!({ "metadata": { "name": format!("v1.{group}") }, "spec": spec })).await;
    world.page_when("/applications", |page| page.contains(&group) && page.contains(&world.id("web"))).await;
    world.request("DELETE", &format!("{services}/v1.{group}"), json!(null)).await;
    world.page_when("/applications", |page| !page.contains(&group)).await;

    world.apply_plan(&world.plan("hopeless", &["block-delete"], json!({}))).await;
    let failed = world.plan_when("hopeless", |plan| plan["spec"]["phase"] == "failed").await;
    assert!(failed["spec"]["reason"].as_str().unwrap().contains("forbidden"), "{failed}");
}

#[tokio::test]
async fn a_malformed_resource_is_reported_and_the_watch_goes_on() {
    let world = World::with_shop("malformed").await;
    // The schema takes the last day of the year 9999; Holdfast's clock does not.
    world.apply_plan(&world.plan("odd", &["block-delete"], json!({ "createdAt": "9999-12-31T23:59:59Z" }))).await;
    world.page_when("/plans", |page| page.contains(&format!("ProtectionPlan {}/odd", world.home))).await;
    world.freeze("fine", &["block-delete"], json!({})).await;
    world.edit_plan("odd", json!({ "createdAt": null })).await;
    world.plan_when("odd", is_ready).await;
    world.page_when("/plans", |page| !page.contains("skipped")).await;
}

#[tokio::test]
async fn a_clean_exit_unregisters_the_witness_and_leaves_the_freeze() {
    let mut world = World::with_shop("exit").await;
    world.freeze("stays", &["block-replica-scaling"], json!({})).await;
    let authors =
        format!("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{}.witness", world.home);
    assert!(world.object(&authors).await.is_object());
    world.holdfast.stop().await;
    assert!(world.object(&authors).await.is_null());
    assert_eq!(world.deployed("stays").await.len(), 2);
    world.assert_refused("alice", SCALE_WEB).await;

    // The command in docs/plans.md, narrowed to this test's Holdfast.
    world
        .run(&format!(
            "delete validatingadmissionpolicybindings -l erpi.telark/plan,erpi.telark/instance={}",
            world.home
        ))
        .await;
    world.until_scaling_is_refused(ALICE, false).await;
}
