//! Webhooks whose receivers are slow, busy, broken or away.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::support::*;

/// Not every kind, since incidents come from the applications of other tests too.
const ROLES: &str = "roles_changed";
const KEY: &[u8] = b"a signing key of thirty-two byte";

/// Returns its ID once its queue exists.
async fn add(world: &World, format: &str, receiver: &Receiver, kind: &str) -> String {
    let (url, key) = (format!("{}/planted-path", receiver.url), format!("whsec_{}", BASE64_STANDARD.encode(KEY)));
    let input = json!({ "name": "Hook", "format": format, "url": url, "signingKey": key, "kinds": [kind] });
    let (status, webhook) = world.ask("", "POST", "/webhooks", input).await;
    assert_eq!(status, 201, "{webhook}");
    let id = webhook["id"].as_str().unwrap();
    let queue = world.holdfast.data().join("notifications/v1/deliveries").join(id);
    eventually("the queue", async || when(queue.exists().into(), |exists| *exists == true)).await;
    id.to_owned()
}

async fn webhook_when(world: &World, id: &str, holds: impl Fn(&Value) -> bool) -> Value {
    eventually(id, async || {
        let all = world.json("/api/v1/webhooks").await;
        when(items(&all["items"]).iter().find(|webhook| webhook["id"] == id).unwrap().clone(), &holds)
    })
    .await
}

async fn cause_news(world: &World, name: &str) {
    world.add_own("users", "User", name, json!({ "username": name, "assignedRoles": ["owner"] })).await;
}

fn assert_signed(Received { headers, body, .. }: &Received) {
    let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
    let signature = BASE64_STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
    Hmac::<sha2::Sha256>::new_from_slice(KEY).unwrap().chain_update(signed).verify_slice(&signature).unwrap();
    assert!(headers["webhook-timestamp"].parse::<i64>().unwrap().abs_diff(in_seconds(0).as_second()) < 300);
}

#[tokio::test]
async fn a_webhook_is_retried_in_order_through_every_failure_and_a_restart() {
    let mut world = World::new("hooks").await;
    let (busy, garbled) =
        (Answer::with(429, "retry-after: 2\r\n", "rate_limited"), Answer::Raw("no HTTP\r\n\r\n".into()));
    let mut troubled = Vec::new();
    for format in ["slack", "signed"] {
        for trouble in [busy.clone(), garbled.clone(), Answer::Silence] {
            let receiver = Receiver::giving([trouble, Answer::ok()]).await;
            troubled.push((add(&world, format, &receiver, ROLES).await, receiver));
        }
    }
    let (away, elsewhere) =
        (Receiver::giving([Answer::with(503, "", "")]).await, Receiver::giving([Answer::ok()]).await);
    let moved = Receiver::giving([Answer::with(307, &format!("location: {}\r\n", elsewhere.url), "")]).await;
    let (away_id, moved_id) = (add(&world, "signed", &away, ROLES).await, add(&world, "slack", &moved, ROLES).await);
    let choosy_id = add(&world, "slack", &elsewhere, "drift").await;

    cause_news(&world, "first").await;
    webhook_when(&world, &moved_id, |webhook| webhook["givenUp"] == 1).await;
    cause_news(&world, "second").await;
    let (status, problem) = world.ask("", "POST", &format!("/webhooks/{moved_id}/test"), Value::Null).await;
    assert!(status == 409 && problem["detail"].as_str().unwrap().contains("HTTP 307, a redirect"), "{problem}");
    for (id, receiver) in &troubled {
        let posts = receiver.until(3).await;
        assert_eq!((&*posts[0].target, &*posts[0].headers["content-type"]), ("POST /planted-path", "application/json"));
        assert!(posts[0].body == posts[1].body && posts[1].body.contains("first") && posts[2].body.contains("second"));
        webhook_when(&world, id, |webhook| webhook["waiting"] == 0 && webhook["lastAttempt"]["error"].is_null()).await;
    }
    let (throttled, signed) = (troubled[0].1.received(), troubled[5].1.received());
    assert!(throttled[1].at - throttled[0].at > Duration::from_millis(1900), "Retry-After was ignored");
    signed.iter().for_each(assert_signed);
    let ids = Vec::from_iter(signed.iter().map(|post| &post.headers["webhook-id"]));
    assert!(ids[0] == ids[1] && ids[1] != ids[2]);
    assert_eq!(signed[0].json()["type"], ROLES);

    let failing =
        webhook_when(&world, &away_id, |webhook| webhook["waiting"] == 2 && webhook["retryAt"].is_string()).await;
    assert_eq!(failing["lastAttempt"]["error"], "the answer was HTTP 503");
    world.holdfast.kill().await;
    world.start().await;
    let mended = Receiver::giving([Answer::with(204, "", "")]).await;
    let url = format!("{}/mended", mended.url);
    let edit = json!({ "name": "Mended", "format": "signed", "url": url, "kinds": [ROLES] });
    assert_eq!(world.ask("", "PUT", &format!("/webhooks/{away_id}"), edit).await.0, 200);
    let posts = mended.until(2).await;
    posts.iter().for_each(assert_signed);
    assert_eq!([&posts[0].body, &posts[1].body], [&signed[1].body, &signed[2].body]);
    assert!(troubled.iter().all(|(_, receiver)| receiver.received().len() == 3), "something was sent twice");

    assert!(elsewhere.received().is_empty(), "a redirect was followed, or a filter ignored");
    assert_eq!(world.ask("", "POST", &format!("/webhooks/{choosy_id}/test"), Value::Null).await.0, 204);
    assert!(elsewhere.received()[0].body.contains("A test from Holdfast"));
    let shown = [
        world.holdfast.log(),
        world.object(&world.own("globalconfigs")).await.to_string(),
        world.json("/api/v1/webhooks").await.to_string(),
        world.page_when("/settings/notifications", |page| page.contains("Mended")).await,
        stored_text(world.holdfast.data()),
    ];
    assert!(shown.iter().all(|text| !text.contains("planted") && !text.contains(&BASE64_STANDARD.encode(KEY))));

    let secret = format!("/api/v1/namespaces/{}/secrets/holdfast-webhook-{away_id}", world.home);
    assert_eq!(world.object(&secret).await["data"]["url"], BASE64_STANDARD.encode(url));
    assert_eq!(world.ask("", "DELETE", &format!("/webhooks/{away_id}"), Value::Null).await.0, 204);
    assert!(world.object(&secret).await.is_null());
}

fn stored_text(path: &std::path::Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| stored_text(&entry.path())).collect(),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned(),
    }
}
