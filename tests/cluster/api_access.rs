//! Access and settings through the HTTP API.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_pipeline_is_let_in_and_shut_out_and_the_settings_are_patched_through_the_api() {
    let world = World::new("api-access").await;
    let create = async |list: &str, body: Value| answered(201, world.api("POST", list).json(&body)).await;
    let patch = |route: &str, changes: Value| world.api("PATCH", route).json(&changes);

    create("categories", json!({ "name": "Delivery", "type": "roles" })).await;
    let grant = json!({ "scope": "plans", "level": "ReadOnly", "namespaces": [world.namespace] });
    create("roles", json!({ "name": "Gate", "categoryID": "delivery", "scopesAndPermissions": [grant] })).await;
    let account = create("service-accounts", json!({ "username": "ci" })).await;
    let user = format!("users/{}", account["id"].as_str().unwrap());
    create("groups", json!({ "name": "Pipelines", "memberIDs": [account["id"]], "assignedRoles": ["gate"] })).await;
    let token = create(&format!("{user}/tokens"), json!({ "label": "main" })).await["secret"].take();
    let as_ci = |method: &str, route: &str| {
        let request = world.anonymous().request(method.parse().unwrap(), world.url(&format!("/api/v1/{route}")));
        request.bearer_auth(token.as_str().unwrap())
    };
    answered(200, as_ci("GET", "plans")).await;
    answered(403, as_ci("PATCH", &user).json(&json!({ "assignedRoles": ["admin"] }))).await;
    let me = answered(200, as_ci("GET", "me")).await;
    assert_eq!((&me["user"]["id"], &me["tokens"][0]["label"]), (&account["id"], &json!("main")));
    assert_eq!(
        answered(200, as_ci("PATCH", "me/preferences").json(&json!({ "theme": "dark" }))).await["theme"],
        "dark"
    );

    // Patches of different fields race, and none is lost.
    let changes = [json!({ "description": "For CI" }), json!({ "priority": 7 }), json!({ "protection": true })];
    join_all(changes.map(|changes| answered(200, patch("roles/gate", changes)))).await;
    let role = world.json("/api/v1/roles/gate").await;
    let fields = ["description", "priority", "protection", "scopesAndPermissions"].map(|field| &role[field]);
    assert_eq!(json!(fields), json!(["For CI", 7, true, [grant]]));
    answered(409, world.api("DELETE", "roles/gate")).await;
    for route in [&user, "groups/pipelines", "roles/gate", "categories/delivery", "settings"] {
        let tag = world.get(&format!("/api/v1/{route}")).await.headers()["etag"].clone();
        answered(200, patch(route, json!({})).header("if-match", tag)).await;
        answered(412, patch(route, json!({})).header("if-match", "\"other\"")).await;
    }
    let invitation = |roles| world.api("POST", "users").json(&json!({ "email": BOB, "assignedRoles": roles }));
    assert_eq!(answered(422, invitation(json!("owner"))).await["field"], "assignedRoles");
    assert!(answered(201, invitation(json!(["owner"]))).await["secret"].to_string().contains("/enroll#"));

    answered(204, world.api("DELETE", "groups/pipelines")).await;
    answered(403, as_ci("GET", "plans")).await;
    answered(204, world.api("DELETE", &format!("{user}/tokens/{}", me["tokens"][0]["id"].as_str().unwrap()))).await;
    answered(401, as_ci("GET", "me")).await;

    let before = world.json("/api/v1/settings").await;
    let ai = json!({ "provider": "anthropic", "apiKey": "planted-key" });
    let after = answered(200, patch("settings", json!({ "snapshots": { "maxPerApp": 9 }, "ai": ai }))).await;
    assert_eq!(
        (&after["excludedNamespaces"], &after["enforcement"]),
        (&before["excludedNamespaces"], &before["enforcement"])
    );
    let stored = world.object(&world.own("globalconfigs/global-config")).await;
    assert_eq!(stored["spec"]["snapshots"]["maxPerApp"], 9);
    for (changes, field) in [
        (json!({ "snapshots": { "maxPerApp": 0 } }), "snapshots.maxPerApp"),
        (json!({ "userSettings": { "theem": "dark" } }), "userSettings.theem"),
        (json!({ "cluster": { "version": "v2" } }), "cluster.version"),
    ] {
        assert_eq!(answered(422, patch("settings", changes)).await["field"], field);
    }
    let unfit_for_yaml = json!({ "clientSecret": "a\u{7f}\u{85}b" });
    answered(204, world.api("PUT", "settings/oidc-secret").json(&unfit_for_yaml)).await;
    let stored_secret =
        async || world.object(&format!("/api/v1/namespaces/{}/secrets/holdfast-oidc", world.home)).await;
    assert_eq!(stored_secret().await["data"]["clientSecret"], "YX/ChWI=");
    answered(204, world.api("PUT", "settings/oidc-secret").json(&json!({ "clientSecret": "planted-secret" }))).await;
    let half_wrong = json!({ "oidc": { "issuer": "https://id.example" }, "snapshots": { "maxPerApp": 0 } });
    assert_eq!(answered(422, patch("settings", half_wrong)).await["field"], "snapshots.maxPerApp");
    assert_eq!(stored_secret().await["data"]["clientSecret"], "cGxhbnRlZC1zZWNyZXQ=");

    let page = world.json("/api/v1/audit?kind=change&limit=1").await;
    assert!(page["items"][0]["target"].to_string().contains("client secret") && page["nextCursor"].is_string());
    let log = world.get("/api/v1/audit/export?format=jsonl").await.text().await.unwrap();
    let shown = format!("{log}{after}{stored}");
    assert!(log.contains("maxPerApp") && !shown.contains("planted") && !shown.contains(token.as_str().unwrap()));
}
