//! The conventions of the HTTP API, tried on plans.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_plan_lives_its_life_through_the_api_and_bad_input_is_named() {
    let world = World::with_shop("api-plan").await;
    let mut terms = world.plan("x", &["block-update"], json!({ "name": "Sale", "contact": "#sre" }))["spec"].take();
    terms["exclusions"] = json!([{ "kind": "Secret" }]);
    refuses_bad_input(&world, &terms).await;

    let mut events = world.api("GET", "events").send().await.unwrap();
    assert!(!items(&answered(200, world.api("POST", "plan-previews").json(&terms)).await["policies"]).is_empty());
    let created = world.api("POST", "plans?draft=true").json(&terms).send().await.unwrap();
    let (status, first) = (created.status(), created.headers()["etag"].clone());
    assert_eq!((status.as_u16(), &created.json::<Value>().await.unwrap()["phase"]), (201, &json!("draft")));
    let mut heard = String::new();
    while !heard.contains(r#"data: {"topic":"plans"}"#) {
        let chunk = tokio::time::timeout(PATIENCE, events.chunk()).await.unwrap().unwrap().unwrap();
        heard += &String::from_utf8_lossy(&chunk);
    }

    let patch = |changes: Value| world.api("PATCH", "plans/sale").json(&changes);
    let plan = answered(200, patch(json!({ "priority": 3, "contact": null })).header("if-match", &first)).await;
    assert_eq!((&plan["priority"], &plan["contact"]), (&json!(3), &Value::Null));
    assert_eq!((&plan["exclusions"], &plan["policies"]), (&terms["exclusions"], &terms["policies"]));
    answered(412, patch(json!({ "priority": 4 })).header("if-match", &first)).await;
    answered(412, world.api("DELETE", "plans/sale").header("if-match", &first)).await;
    assert_eq!(answered(422, patch(json!({ "scope": { "type": null } }))).await["field"], "scope.type");
    assert_eq!(answered(422, patch(json!({ "createdBy": "mallory" }))).await["field"], "createdBy");
    assert_eq!(answered(200, world.api("GET", "plans/sale")).await["priority"], 3);

    assert_eq!(answered(200, world.api("POST", "plans/sale/activate")).await["phase"], "active");
    world.until_scaling_is_refused(BOB, true).await;
    let exemption = json!({ "kind": "User", "name": BOB, "reason": "hotfix", "expiresAt": in_seconds(600) });
    answered(200, world.api("POST", "plans/sale/exemptions").json(&exemption)).await;
    answered(404, world.api("DELETE", "plans/sale/exemptions?kind=User&name=bobb")).await;
    answered(200, world.api("DELETE", &format!("plans/sale/exemptions?kind=User&name={BOB}"))).await;
    let plan = answered(200, world.api("POST", "plans/sale/break-glass").json(&json!({}))).await;
    assert_eq!(Vec::from_iter(items(&plan["exemptions"]).iter().map(|it| &it["name"])), [ALICE]);

    let revision = answered(200, patch(json!({ "requireApproval": true }))).await["revision"].take();
    let bob = world.holdfast.admin(&["token", "--email", BOB]).await.unwrap();
    let as_bob =
        |route: &str| world.anonymous().post(world.url(&format!("/api/v1/plans/sale/{route}"))).bearer_auth(&bob);
    let approval = json!({ "revision": revision });
    answered(403, world.api("POST", "plans/sale/approve").json(&approval)).await;
    let stale = json!({ "revision": "other", "reason": "no" });
    eventually("bob", async || {
        when(as_bob("reject").json(&stale).send().await.unwrap().status().as_u16().into(), |it| *it == 409)
    })
    .await;
    assert_eq!(answered(200, as_bob("approve").json(&approval)).await["approvedBy"], BOB);

    let period = format!("from={}&to={}", in_seconds(-600), in_seconds(600));
    assert_eq!(world.json(&format!("/api/v1/plans/calendar?{period}")).await["items"][0]["plan"]["id"], "sale");
    assert_eq!(items(&world.json(&format!("/api/v1/violation-counts?buckets=4&{period}")).await["items"]).len(), 4);
    assert_eq!(world.json(&format!("/api/v1/applications/{}", world.id("web"))).await["plans"][0]["id"], "sale");
    assert_eq!(answered(201, world.api("POST", "plans/sale/duplicate")).await["id"], "sale-copy");
    assert_eq!(answered(200, world.api("POST", "plans/sale/cancel")).await["phase"], "canceled");
    answered(204, world.api("DELETE", "plans/sale")).await;
    answered(404, world.api("GET", "plans/sale")).await;
    assert!(world.get("/api/v1/plans/sale/report?format=csv").await.text().await.unwrap().contains("hotfix"));
    assert_eq!(world.audit_log("kind=export").await[0]["target"], "the report of the plan sale");
}

async fn refuses_bad_input(world: &World, terms: &Value) {
    let create = |key: &str, value: Value| {
        let mut terms = terms.clone();
        terms[key] = value;
        world.api("POST", "plans").json(&terms)
    };
    let raw = |body: String| world.api("POST", "plans").header("content-type", "application/json").body(body);
    for (request, field) in [
        (
            create("policies", json!([{ "templateID": "block-update", "params": { "tag": [] } }])),
            "policies[0].params.tag",
        ),
        (create("policies", json!([{ "templateID": "block-all" }])), "policies[0].templateID"),
        (create("timeRange", json!({ "startAt": in_seconds(0) })), "timeRange.endAt"),
        (create("scope", json!(["namespaces", [], ["shop"]])), "scope"),
        (create("name", json!(" ")), "name"),
        (raw("\u{feff}{}".into()), "name"),
        (raw("{".into()), "body"),
        (world.api("POST", "plans?dryRun=true").json(terms), "dryRun"),
        (world.api("POST", "plans/x/cancel").json(&json!({ "dryRun": true })), "body"),
        (world.api("GET", "plans?phaze=active"), "phaze"),
        (world.api("GET", "plans?limit=1&limit=2"), "limit"),
        (world.api("GET", "plans/calendar?from=2027-01-01T00:00Z&to=2029-01-01T00:00Z"), "to"),
        (world.api("GET", "violation-counts?from=9999-12-30T22:00:00.5Z&to=9999-12-30T22:00:00.6Z"), "from"),
        (world.api("GET", "applications/x/changes/latest"), "generation"),
    ] {
        assert_eq!(answered(422, request).await["field"], field);
    }
    answered(415, world.api("POST", "plans").body(terms.to_string())).await;
    answered(413, raw(" ".repeat((1 << 20) + 1))).await;
    answered(405, world.api("PUT", "plans")).await;
    answered(401, world.anonymous().post(world.url("/api/v1/plans?odd=1")).body("{")).await;
    assert_eq!(world.json("/api/v1/plans").await["total"], 0);
}
