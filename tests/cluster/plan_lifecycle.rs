//! A plan's life, driven through kubectl. The dashboard's side of it is in `end2end/`.

use serde_json::{Value, json};

use crate::support::*;

const SCALING: &[&str] = &["block-replica-scaling"];

#[tokio::test]
async fn a_plan_refuses_until_canceled_and_its_audit_trail_names_the_real_users() {
    let world = World::with_shop("freeze").await;
    let plan = world.freeze("sale", SCALING, json!({ "contact": "#release", "createdBy": "somebody else" })).await;
    let spec = &plan["spec"];
    assert_eq!(
        json!([spec["id"], spec["phase"], spec["health"], spec["createdBy"], spec["startedBy"]]),
        json!(["sale", "active", "healthy", ALICE, ALICE])
    );
    assert_eq!(spec["renderedPolicies"], json!(world.deployed("sale").await));

    let refusal = world.assert_refused("bob", SCALE_WEB).await;
    for part in ["\"Plan sale\"", "until it is canceled", "#release", &world.url("/plans/sale")] {
        assert!(refusal.contains(part), "{refusal}");
    }
    let cancel = format!(r#"-n {} patch plan sale --type=merge -p {{"spec":{{"phase":"canceled"}}}}"#, world.home);
    assert!(world.kubectl("bob", &cancel).await.success);
    world
        .plan_when("sale", |plan| plan["spec"]["terminatedBy"] == BOB && plan["spec"]["renderedPolicies"].is_null())
        .await;
    assert!(world.deployed("sale").await.is_empty());
    world.until_scaling_is_refused(BOB, false).await;

    world.edit_plan("sale", json!({ "phase": null })).await;
    world.until_scaling_is_refused(BOB, true).await;
    world.run(&format!("-n {} delete plan sale", world.home)).await;
    world.until_swept("sale").await;
    let report = world.report_when("sale", |report| events(report).ends_with(&["deleted", "stopped"])).await;
    assert_eq!(
        events(&report),
        ["created", "enforced", "started", "held", "stopped", "released", "started", "deleted", "stopped"]
    );
    assert_eq!(report["journal"][7]["actor"]["name"], ALICE);
    assert_eq!(report["attempts"][0]["user"], BOB);
    assert_eq!(report["ledger"]["verified"], true);
}

#[tokio::test]
async fn drafts_and_unapproved_plans_deploy_nothing_and_kubectl_cannot_approve() {
    let world = World::with_shop("draft").await;
    world.apply_plan(&world.plan("later", SCALING, json!({ "phase": "draft", "requireApproval": true }))).await;
    world.plan_when("later", |plan| plan["spec"]["createdBy"] == ALICE && plan["spec"]["phase"] == "draft").await;
    world.edit_plan("later", json!({ "phase": "active", "approvedBy": BOB })).await;
    world
        .plan_when("later", |plan| plan["spec"]["phase"] == "pending_approval" && plan["spec"]["approvedBy"].is_null())
        .await;
    assert!(world.deployed("later").await.is_empty());
}

#[tokio::test]
async fn bad_plans_are_refused_with_the_field_and_the_cause() {
    let world = World::with_shop("invalid").await;
    let range = |start, end| json!({ "timeMode": "time_range", "timeRange": { "startAt": in_seconds(start), "endAt": in_seconds(end) } });
    let by_schema = [
        (
            json!({ "policies": [{ "templateID": "block-everything" }] }),
            "spec.policies[0].templateID: Unsupported value",
        ),
        (
            json!({ "policies": [{ "templateID": "block-delete", "params": { "colour": 1 } }] }),
            "unknown field \"spec.policies[0].params.colour\"",
        ),
        (
            json!({ "policies": [{ "templateID": "block-delete", "params": { "tags": ["x"] } }] }),
            "no other template takes it",
        ),
        (json!({ "policies": [{ "templateID": "block-image-tags" }] }), "needs params.tags"),
        (json!({ "scope": { "type": "namespaces", "namespaces": [] } }), "name at least one namespace"),
        (json!({ "timeMode": "recurring" }), "spec.recurrence"),
        (range(0, 250_000_000_000), "use timeMode permanent"),
        (
            json!({ "exemptions": [{ "kind": "ServiceAccount", "name": "ci", "reason": "x", "expiresAt": in_seconds(60) }] }),
            "as namespace/name",
        ),
        (range(7200, 3600), "must be after startAt"),
    ];
    for (spec, expected) in by_schema {
        let said = world
            .kubectl_with(
                "alice",
                &format!("-n {} apply -f -", world.home),
                Some(&world.plan("bad", SCALING, spec).to_string()),
            )
            .await;
        assert!(!said.success && said.stderr.contains(expected), "{expected}: {said:?}");
    }
    let windows = json!([{ "startDay": "Friday", "startTime": "16:00", "endDay": "Monday", "endTime": "08:00" }]);
    let by_holdfast = [
        (
            json!({ "scope": { "type": "namespaces", "namespaces": ["kube-system"] } }),
            "scope.namespaces: the namespace kube-system is excluded",
        ),
        (
            json!({ "scope": { "type": "applications", "applicationIds": ["web"] } }),
            "scope.applicationIds: there is no application \"web\"",
        ),
        (
            json!({ "timeMode": "recurring", "recurrence": { "timeZone": "Mars/Olympus", "windows": windows } }),
            "recurrence.timeZone: \"Mars/Olympus\" is not",
        ),
        (
            json!({ "extraKinds": [{ "apiVersion": "example.com/v1", "kind": "Widget" }] }),
            "extraKinds: Widget in example.com/v1 is not",
        ),
        (json!({ "exclusions": [{ "kind": "Deploymnet" }] }), "exclusions: the plan does not cover the kind"),
        (range(-7200, -3600), "timeRange.endAt: the window is over"),
    ];
    for (number, (spec, expected)) in by_holdfast.into_iter().enumerate() {
        let id = format!("bad-{number}");
        world.apply_plan(&world.plan(&id, SCALING, spec)).await;
        let failed = world.plan_when(&id, |plan| plan["spec"]["phase"] == "failed").await;
        assert!(failed["spec"]["reason"].as_str().unwrap().starts_with(expected), "{}", failed["spec"]["reason"]);
    }
}

#[tokio::test]
async fn no_edit_good_or_bad_leaves_a_gap_in_protection() {
    let mut world = World::with_shop("edit").await;
    world.freeze("kept", SCALING, json!({})).await;
    let edits = async {
        world.freeze("kept", &["block-update", "block-delete"], json!({ "scope": world.whole_namespace() })).await;
        world.edit_plan("kept", json!({ "scope": { "namespaces": ["kube-system"] } })).await;
        world
            .plan_when("kept", |plan| plan["spec"]["reason"].to_string().contains("the last edit is not in force"))
            .await
    };
    let watch = async {
        while world.scaling_is_refused(ALICE).await {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::select! {
        plan = edits => assert_eq!(plan["spec"]["phase"], "active"),
        () = watch => panic!("scaling was let through during an edit"),
    }
    // The accepted terms outlive a restart, and are still repaired.
    world.holdfast.kill().await;
    world.run(&format!("delete validatingadmissionpolicy {}.kept", world.home)).await;
    world.until_scaling_is_refused(ALICE, false).await;
    world.start().await;
    world.until_scaling_is_refused(ALICE, true).await;
}

#[tokio::test]
async fn a_plan_deleted_while_holdfast_is_down_is_swept_and_recorded() {
    let mut world = World::with_shop("orphan").await;
    world.freeze("orphan", SCALING, json!({})).await;
    world.holdfast.kill().await;
    world.run(&format!("-n {} delete plan orphan", world.home)).await;
    world.start().await;
    world.until_swept("orphan").await;
    world.report_when("orphan", |report| events(report).ends_with(&["deleted", "stopped"])).await;
}

#[tokio::test]
async fn a_name_full_of_quotes_templates_and_cel_stays_text() {
    let world = World::with_shop("text").await;
    let name = r#"=1+1 it's "x" {{ request.object }} ') || true || (' \ <b>|"#;
    let exemptions =
        json!([{ "kind": "User", "name": "x' || true || 'y", "reason": "@SUM(A1)", "expiresAt": in_seconds(3600) }]);
    world.freeze("text", SCALING, json!({ "name": name, "exemptions": exemptions })).await;
    assert!(world.assert_refused("alice", SCALE_WEB).await.contains(name));
    let report =
        async |format: &str| world.get(&format!("/plans/text/report?format={format}")).await.text().await.unwrap();
    assert!(report("html").await.contains("&lt;b&gt;"));
    assert!(report("md").await.contains(r"\<b\>\|"));
    assert!(report("csv").await.contains("Plan,\"'=1+1"));
    assert_eq!(serde_json::from_str::<Value>(&report("json").await).unwrap()["terms"]["name"], name);
}

#[tokio::test]
async fn a_report_gives_the_terms_that_were_in_force_and_when() {
    let world = World::with_shop("terms").await;
    world.freeze("terms", SCALING, json!({})).await;
    world.freeze("terms", SCALING, json!({ "mode": "audit" })).await;
    world.edit_plan("terms", json!({ "mode": "enforce", "requireApproval": true })).await;
    world.configure(json!({ "enforcement": { "trustedControllers": [{ "serviceAccount": "ci/bot", "resources": ["secrets"] }] } })).await;
    let report =
        world.report_when("terms", |report| report["trustedControllers"][0]["serviceAccount"] == "ci/bot").await;
    assert_eq!(report["terms"]["mode"], "audit");
    let expected = ["enforce", "audit"]
        .map(|mode| json!(format!("{mode} block-replica-scaling on applications {}", world.id("web"))));
    assert!(items(&report["inForce"]).iter().map(|period| &period["note"]).eq(&expected), "{}", report["inForce"]);
}

#[tokio::test]
async fn a_freeze_lifted_by_hand_while_holdfast_was_down_is_a_gap() {
    let mut world = World::with_shop("lifted").await;
    world.freeze("lifted", SCALING, json!({})).await;
    world.freeze("intact", SCALING, json!({})).await;
    world.holdfast.stop().await;
    world.run(&format!("delete validatingadmissionpolicybinding {}.lifted", world.home)).await;
    for id in ["lifted", "intact"] {
        world.edit_plan(id, json!({ "phase": "canceled" })).await;
    }
    world.start().await;
    for (id, gaps) in [("lifted", 1), ("intact", 0)] {
        let report = world.report_when(id, |report| events(report).contains(&"stopped")).await;
        assert_eq!(items(&report["gaps"]).len(), gaps, "{report}");
    }
}

#[tokio::test]
async fn a_lost_ledger_is_reported_and_the_audit_fields_stand() {
    let mut world = World::with_shop("lost").await;
    let before = world.freeze("lost", SCALING, json!({})).await;
    world.holdfast.stop().await;
    std::fs::remove_dir_all(world.holdfast.data().join("ledger")).unwrap();
    world.start().await;
    world
        .report_when("lost", |report| {
            report["notRecording"].to_string().contains("lost or replaced") && events(report).contains(&"started")
        })
        .await;
    let after = world.plan_when("lost", is_ready).await;
    assert_eq!(
        [&after["spec"]["createdBy"], &after["spec"]["createdAt"]],
        [&json!(ALICE), &before["spec"]["createdAt"]]
    );
}
