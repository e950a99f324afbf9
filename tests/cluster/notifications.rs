//! Who is told what, and that nobody is told twice.

use serde_json::{Value, json};

use crate::support::*;

/// Returns the user's ID and token. They are an Admin.
async fn add_user(world: &World, email: &str) -> (String, String) {
    let token = world.holdfast.admin(&["token", "--email", email]).await.unwrap();
    let users = world.object(&world.own("users")).await;
    let user = items(&users["items"]).iter().find(|user| user["spec"]["email"] == email).unwrap();
    told(world, &token, "Gained Admin").await;
    (user["metadata"]["name"].as_str().unwrap().to_owned(), token)
}

async fn set_roles(world: &World, user_id: &str, roles: Value) {
    world.patch(&world.own(&format!("users/{user_id}")), json!({ "spec": { "assignedRoles": roles } })).await;
}

/// The applications of other tests have incidents too.
fn is_own(world: &World, text: &str) -> bool {
    !text.contains("/applications/") || text.contains(&world.id("web"))
}

/// Oldest first.
async fn inbox(world: &World, token: &str) -> Vec<Value> {
    let page = world.ask(token, "GET", "/notifications?limit=1000", Value::Null).await.1;
    items(&page["items"]).iter().rev().filter(|entry| is_own(world, &entry.to_string())).cloned().collect()
}

async fn told(world: &World, token: &str, words: &str) -> Value {
    eventually(words, async || {
        let all = inbox(world, token).await;
        all.iter().find(|entry| entry.to_string().contains(words)).cloned().ok_or(Value::from(all.clone()).to_string())
    })
    .await
}

/// Sorted, and without the changes of roles.
fn kinds(entries: &[Value]) -> String {
    let mut kinds: Vec<&str> = entries.iter().filter_map(|entry| entry["kind"].as_str()).collect();
    kinds.retain(|kind| *kind != "roles_changed");
    kinds.sort_unstable();
    kinds.join(" ")
}

#[tokio::test]
async fn those_concerned_are_told_once_and_read_only_what_their_rights_now_allow() {
    let (mut world, chat) = (World::with_recorded_shop("inbox").await, Receiver::giving([Answer::ok()]).await);
    let webhook = json!({ "name": "Chat", "format": "slack", "url": chat.url });
    assert_eq!(world.ask("", "POST", "/webhooks", webhook).await.0, 201);
    eventually("the queue", async || {
        when(world.holdfast.data().join("notifications/v1/deliveries").exists().into(), |exists| *exists == true)
    })
    .await;
    let ((bob_id, bob), (carol_id, carol)) = (add_user(&world, BOB).await, add_user(&world, "carol@example.com").await);
    set_roles(&world, &bob_id, json!([])).await;
    assert_eq!(told(&world, &bob, "Lost Admin").await["title"], "Your roles changed");
    let ops = json!({ "name": "Ops", "memberIDs": [bob_id], "assignedRoles": ["read-only"] });
    world.add_own("groups", "Group", "ops", ops).await;
    told(&world, &bob, "Gained ReadOnly").await;

    let soon = json!({ "startAt": in_seconds(600), "endAt": in_seconds(900) });
    world.freeze("later", &["block-delete"], json!({ "timeMode": "time_range", "timeRange": soon })).await;
    told(&world, "", "“Plan later” is about to start").await;
    let terms = json!({ "requireApproval": true, "participantsIDs": ["ops"] });
    world.apply_plan(&world.plan("sale", &["block-replica-scaling"], terms)).await;
    assert_eq!(told(&world, &carol, "needs approval").await["path"], "/plans/sale");
    let revision = world.ask("", "GET", "/plans/sale", Value::Null).await.1["revision"].take();
    let (status, reply) = world.ask(&carol, "POST", "/plans/sale/approve", json!({ "revision": revision })).await;
    assert_eq!(status, 200, "{reply}");
    world.plan_when("sale", is_ready).await;
    world.assert_refused("bob", SCALE_WEB).await;
    assert_eq!(world.ask(&carol, "POST", "/plans/sale/break-glass", json!({ "reason": "Fire" })).await.0, 200);
    told(&world, &bob, "By carol@example.com: Fire").await;
    world.plan_when("sale", is_ready).await;
    world.run(&format!("delete validatingadmissionpolicybinding {}.sale --wait=false", world.home)).await;

    world.run("set env deployment/web MODE=planted-variable").await;
    world.run("set image deployment/web web=registry.example.com/web:missing").await;
    let incident = told(&world, &bob, "has an incident").await;
    assert!(incident["detail"].as_str().unwrap().starts_with("An image cannot be pulled. It followed"), "{incident}");
    told(&world, &bob, "bob@example.com tried to scale").await;
    told(&world, &bob, "has drifted").await;
    world.edit_plan("sale", json!({ "phase": "canceled" })).await;
    told(&world, &bob, "has ended").await;
    world.until_swept("sale").await;
    world.add_rollback(1).await;
    told(&world, "", "was rolled back").await;
    told(&world, "", "Healthy again").await;

    let of_the_plan =
        "approval_asked approval_decided drift freeze_ended freeze_started glass_broken incident violations";
    assert_eq!(kinds(&inbox(&world, &bob).await), of_the_plan);
    assert!(!json!(inbox(&world, &bob).await).to_string().contains("The roles of"));
    let grant = |namespace| {
        ["applications", "plans", "violations"]
            .map(|area| json!({ "scope": area, "level": "Owner", "namespaces": [namespace] }))
    };
    let tenant = json!({ "name": "Tenant", "scopesAndPermissions": grant("elsewhere") });
    world.add_own("roles", "Role", "tenant", tenant).await;
    set_roles(&world, &carol_id, json!(["tenant"])).await;
    told(&world, &carol, "Gained Tenant").await;
    assert_eq!(kinds(&inbox(&world, &carol).await), "");
    world
        .patch(&world.own("roles/tenant"), json!({ "spec": { "scopesAndPermissions": grant(&world.namespace) } }))
        .await;
    told(&world, &carol, "The rights changed in Tenant").await;
    assert_eq!(kinds(&inbox(&world, &carol).await), kinds(&inbox(&world, "").await));
    world.patch(&world.own("roles/tenant"), json!({ "spec": { "validity": { "endAt": in_seconds(2) } } })).await;
    told(&world, &carol, "Lost Tenant").await;

    let all = inbox(&world, "").await;
    let marks = json!({ "upTo": all[1]["id"], "ids": [all[3]["id"]] });
    assert_eq!(world.ask("", "POST", "/notifications/read", marks).await.0, 204);
    let before = inbox(&world, "").await;
    assert_eq!(Vec::from_iter(before[..5].iter().map(|entry| entry["read"] == true)), [true, true, false, true, false]);
    assert!(inbox(&world, &bob).await.iter().all(|entry| entry["read"] == false));
    eventually("the queue", async || when(world.json("/api/v1/webhooks").await, |it| it["items"][0]["waiting"] == 0))
        .await;

    world.holdfast.kill().await;
    set_roles(&world, &bob_id, json!(["owner"])).await;
    world.start().await;
    told(&world, &bob, "Gained Owner").await;
    world.history_when("web", |history| history["generation"].as_i64() > Some(1)).await;
    set_roles(&world, &bob_id, json!([])).await;
    told(&world, &bob, "Lost Owner").await;
    let after = inbox(&world, "").await;
    assert_eq!((&after[..before.len()], after.len()), (&before[..], before.len() + 2));
    let posts = eventually("the last post", async || {
        let posts = Vec::from_iter(chat.received().into_iter().filter(|post| is_own(&world, &post.body)));
        if posts.iter().any(|post| post.body.contains("Lost Owner")) { Ok(posts) } else { Err(chat.transcript()) }
    });
    let posts = posts.await;
    assert_eq!(posts.len(), after.len());
    for (post, entry) in posts.iter().zip(&after).filter(|(_, entry)| entry["kind"] != "roles_changed") {
        let [title, detail, path] = ["title", "detail", "path"].map(|field| entry[field].as_str().unwrap());
        assert_eq!(post.json()["text"], format!("{title}\n{detail}\n{}", world.url(path)).replace('&', "&amp;"));
    }
    assert!(!chat.transcript().contains("planted"));
}
