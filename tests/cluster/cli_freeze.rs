//! `freeze`, `unfreeze` and the pipeline gate.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::*;

#[tokio::test]
async fn the_gate_agrees_with_the_cluster_through_a_freeze_and_its_end() {
    let mut world = World::with_shop("cli-gate").await;
    for (arguments, reason) in [
        ("freeze web.NS --for 90", "without a unit"),
        ("freeze web.NS --until 2999-03-01~18:00", "no time zone"),
        ("freeze web.NS --until 2999-03-01~18:00~IST", "abbreviation"),
        ("freeze web.NS --until 2020-03-01~18:00~UTC", "is past"),
        ("freeze --for 2h", "name an application"),
        ("freeze -n NS-typo --for 2h", "there is no namespace"),
    ] {
        world.cli(arguments).await.fails(1, reason);
    }
    let later = world.cli("freeze -n NS --from 2999-03-01~18:00 --zone Europe/Berlin --for 2h30m -o json").await.json();
    assert_eq!(later["timeRange"], json!({ "startAt": "2999-03-01T17:00:00Z", "endAt": "2999-03-01T19:30:00Z" }));
    world.apply_plan(&world.plan("deletes", &["block-delete"], json!({ "scope": world.whole_namespace() }))).await;
    world.apply_plan(&world.plan("watching", &["block-update"], json!({ "mode": "audit" }))).await;
    world.plan_when("deletes", is_ready).await;
    world.cli("check --application web -n NS").await.says(0, &["free to deploy", "Still applies", "block-delete"]);

    let frozen = world.cli("freeze web -n NS --for 90m --name Sale -o json").await.json();
    assert!(world.scaling_is_refused(BOB).await, "freeze returned before the cluster refused");
    let end = frozen["timeRange"]["endAt"].as_str().unwrap()[..16].replace('T', " ");
    world.cli("check --application web.NS").await.says(1, &["\"Sale\" (sale) until", &end]);
    world.cli("check --namespace NS --wait --timeout 1s").await.says(1, &["(sale)"]);
    world.cli("check --application other.NS").await.says(0, &[]);
    let exemption = json!({ "kind": "User", "name": BOB, "reason": "hotfix", "expiresAt": in_seconds(600) });
    answered(200, world.api("POST", "plans/sale/exemptions").json(&exemption)).await;
    world.cli(&format!("check -n NS --as {BOB}")).await.says(0, &["Exempt from"]);
    world.cli(&format!("check -n NS --as {ALICE}")).await.says(1, &[]);
    world.cli("unfreeze -n NS").await.fails(1, "still frozen by plan \"Sale\"");

    let mut waiting = world.cli_command("check -n NS --wait").spawn().unwrap();
    let mut progress = BufReader::new(waiting.stderr.take().unwrap()).lines();
    assert!(progress.next_line().await.unwrap().unwrap().starts_with("Waiting for plan \"Sale\""));
    world.cli("unfreeze web -n NS").await.says(0, &["Canceled plan sale."]);
    assert_eq!(waiting.wait().await.unwrap().code(), Some(0));
    world.until_scaling_is_refused(ALICE, false).await;
    assert_eq!(world.json("/api/v1/plans/deletes").await["phase"], "active");

    // Asked straight after kubectl, by someone who may not see all that the plan covers.
    let scope = json!({ "type": "namespaces", "namespaces": [world.namespace, format!("{}-b", world.namespace)] });
    let token = limited_token(&world).await;
    let limited = async |arguments| Ran::of(world.cli_command(arguments).env("HOLDFAST_TOKEN", &token)).await;
    world
        .create(&world.own("protectionplans"), world.plan("wide", &["block-image-changes"], json!({ "scope": scope })))
        .await;
    assert_ne!(limited("check -n NS").await.code, 0);
    world.plan_when("wide", is_ready).await;
    limited("check --application web -n NS").await.says(1, &["(wide) until it is canceled"]);
    limited("check -n default").await.fails(2, "access to plans");
    world.cli("unfreeze --plan wide").await.says(0, &["Canceled plan wide."]);

    world.cli("check --application wbe -n NS").await.fails(2, "there is no application");
    world.cli("check -n NS-typo").await.fails(2, "there is no namespace");
    world.cli("check").await.fails(2, "name an application");
    Ran::of(world.cli_command("check -n NS").env("HOLDFAST_TOKEN", "hf_wrong")).await.fails(2, "HOLDFAST_TOKEN");
    Ran::of(world.cli_command("check -n NS").env_remove("HOLDFAST_URL")).await.fails(2, "HOLDFAST_URL");
    world.holdfast.kill().await;
    world.cli("check -n NS --wait").await.fails(2, "no answer from Holdfast");
}

#[tokio::test]
async fn a_weekend_is_frozen_with_exemptions_in_one_command() {
    let world = World::with_shop("cli-weekend").await;
    let weekend =
        format!("freeze -n NS --from Fri~16:00 --until Mon~08:00 --zone UTC --exempt {BOB} --exempt ci/deployer");
    let plan = world.cli(&format!("{weekend} -o json")).await.json();
    let [start, end] =
        ["startAt", "endAt"].map(|edge| plan["timeRange"][edge].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert_eq!(
        (start.strftime("%a %R").to_string(), end.duration_since(start).as_hours()),
        ("Fri 16:00".to_owned(), 64)
    );
    let exempt =
        Vec::from_iter(items(&plan["exemptions"]).iter().map(|it| json!([it["kind"], it["name"], it["expiresAt"]])));
    assert_eq!(exempt, [json!(["User", BOB, end]), json!(["ServiceAccount", "ci/deployer", end])]);
    world.cli("freeze web.NS --for 1h --name Blank --exempt=").await.fails(1, "plan blank was saved and applies");
}

#[tokio::test]
async fn a_cancellation_that_the_cluster_forbids_is_named_and_holds_up_no_other() {
    let world = World::with_shop("cli-stuck").await;
    let (admission, metadata) = ("/apis/admissionregistration.k8s.io/v1", json!({ "name": world.home }));
    let plans = json!({ "apiGroups": ["erpi.telark"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["protectionplans"] });
    let policy = json!({
        "matchConstraints": {
            "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": world.home } },
            "resourceRules": [plans],
        },
        "validations": [{
            "expression": "object.metadata.name != 'b' || object.spec.?phase.orValue('') != 'canceled'",
            "message": "this plan must stay",
            "reason": "Forbidden",
        }],
    });
    let binding = json!({ "policyName": world.home, "validationActions": ["Deny"] });
    for (plural, spec) in [("validatingadmissionpolicies", policy), ("validatingadmissionpolicybindings", binding)] {
        world.create(&format!("{admission}/{plural}"), json!({ "metadata": metadata, "spec": spec })).await;
    }
    // The API server loads policies in order, so by the time these are proven it has the one above.
    for name in ["a", "b", "c"] {
        world.cli(&format!("freeze web.NS --for 1h --name {name}")).await.says(0, &[]);
    }

    let ran = world.cli("unfreeze web.NS").await.says(1, &["Canceled plan a.", "Canceled plan c."]);
    assert!(ran.stderr.contains("this plan must stay"), "{ran:#?}");
    answered(409, world.api("POST", "plans/b/cancel").json(&json!({}))).await;
    assert!(world.scaling_is_refused(BOB).await);
}

/// It may read plans in the test's namespace, and nothing else.
async fn limited_token(world: &World) -> String {
    let token = world.holdfast.admin(&["token", "--email", BOB]).await.unwrap();
    let grant = json!({ "scope": "plans", "level": "ReadOnly", "namespaces": [world.namespace] });
    let spec = json!({ "name": "Pipeline", "scopesAndPermissions": [grant] });
    let role = json!({ "apiVersion": "erpi.telark/v1alpha1", "kind": "Role", "metadata": { "name": "pipeline" }, "spec": spec });
    world.create(&world.own("roles"), role).await;
    let users = world.object(&world.own("users")).await;
    let bob: &Value = items(&users["items"]).iter().find(|user| user["spec"]["email"] == BOB).unwrap();
    let path = world.own(&format!("users/{}", bob["metadata"]["name"].as_str().unwrap()));
    world.patch(&path, json!({ "spec": { "assignedRoles": ["pipeline"] } })).await;
    let status = async |list| world.anonymous().get(world.url(list)).bearer_auth(&token).send().await.unwrap().status();
    eventually("the role", async || {
        let seen = [status("/api/v1/applications").await, status("/api/v1/plans").await].map(|status| status.as_u16());
        when(json!(seen), |seen| *seen == json!([403, 200]))
    })
    .await;
    token
}
