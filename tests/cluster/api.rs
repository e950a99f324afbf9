//! The HTTP API and the door in front of it.

use serde_json::{Value, json};

use crate::support::*;

const LISTS: [&str; 3] = ["/api/v1/applications", "/api/v1/plans", "/api/v1/violations"];

#[tokio::test]
async fn only_a_live_token_with_a_role_opens_the_lists() {
    let world = World::new("door").await;
    let token = world.holdfast.admin(&["token", "--email", " Bob@Example.com "]).await.unwrap();
    let status = async |path: &str, token: &str| {
        world.anonymous().get(world.url(path)).bearer_auth(token).send().await.unwrap().status().as_u16()
    };
    let until = async |wanted: u16| {
        eventually("the status", async || when(status(LISTS[0], &token).await.into(), |seen| *seen == wanted)).await
    };
    until(200).await;
    for path in LISTS {
        assert_eq!(world.anonymous().get(world.url(path)).send().await.unwrap().status(), 401);
        assert_eq!(status(path, "hf_wrong").await, 401);
        assert_eq!(status(path, &token).await, 200);
        assert!(world.json(path).await["items"].is_array());
    }

    let users = world.object(&world.own("users")).await;
    assert!(!users.to_string().contains(&token), "the token is stored in the clear");
    let bob = items(&users["items"]).iter().find(|user| user["spec"]["email"] == BOB).unwrap();
    let path = world.own(&format!("users/{}", bob["spec"]["id"].as_str().unwrap()));
    world.patch(&path, json!({ "spec": { "assignedRoles": [] } })).await;
    until(403).await;
    world
        .patch(&path, json!([{ "op": "replace", "path": "/spec/apiTokens/0/expiresAt", "value": in_seconds(-1) }]))
        .await;
    until(401).await;
}

#[tokio::test]
async fn a_cursor_walks_every_application_once_and_bad_paging_is_named() {
    let world = World::with_shop("paging").await;
    world.apply(&SHOP.replace("other", "third")).await;
    world.application("third", Value::is_object).await;
    for (order, expected) in [("", ["other", "third", "web"]), ("&reverse=true", ["web", "third", "other"])] {
        let (mut names, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = world
                .json(&format!("/api/v1/applications?namespace={}&limit=2&cursor={after}{order}", world.namespace))
                .await;
            assert_eq!(page["total"], 3);
            names.extend(items(&page["items"]).iter().map(|application| application["name"].clone()));
            cursor = page["nextCursor"].as_str().map(String::from);
        }
        assert_eq!(names, expected);
    }
    for (query, named) in
        [("limit=0", "limit"), ("limit=many", "limit"), ("cursor=x", "cursor"), ("health=fine", "health")]
    {
        let reply = world.get(&format!("/api/v1/applications?{query}")).await;
        assert_eq!(reply.status(), 422);
        assert!(reply.text().await.unwrap().contains(named), "{query}");
    }
}

#[tokio::test]
async fn probes_and_metrics_are_open_but_name_nothing() {
    let world = World::with_shop("metrics").await;
    let text = async |path| {
        world.anonymous().get(world.url(path)).send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
    };
    assert_eq!(text("/healthz").await, "ok\n");
    let metrics = text("/metrics").await;
    assert!(
        metrics.contains("holdfast_applications{health=\"healthy\"}") && !metrics.contains(&world.namespace),
        "{metrics}"
    );
}

#[tokio::test]
async fn a_post_from_another_site_is_refused_naming_both_origins() {
    let world = World::new("csrf").await;
    let reply =
        world.anonymous().post(world.url("/plans")).header("origin", "https://elsewhere.example").send().await.unwrap();
    assert_eq!(reply.status(), 403);
    let text = reply.text().await.unwrap();
    assert!(text.contains("https://elsewhere.example") && text.contains(&world.holdfast.url()), "{text}");
}
