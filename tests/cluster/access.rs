//! Users, groups, roles and the audit log.

use std::time::Duration;

use futures::StreamExt;
use holdfast_sandbox::LinkState;
use serde_json::{Value, json};

use crate::support::*;

impl World {
    /// A form that saves the user, group or role at this page as it is, but for `changes`.
    async fn edit_form(&self, page: &str, prefix: fn(&str) -> String, changes: &str) -> String {
        let (html, revision) = (self.get(page).await.text().await.unwrap(), prefix("revision"));
        let revision = html.split(&format!("name=\"{revision}\" value=\"")).nth(1).unwrap().split('"').next().unwrap();
        format!("{}={}&{}={revision}&{changes}", prefix("id"), page.split('/').nth(3).unwrap(), prefix("revision"))
    }
}

fn nested(name: &str) -> String {
    format!("form[{name}]")
}

#[tokio::test]
async fn nobody_grants_or_strips_more_than_they_hold_and_two_admins_cannot_both_go() {
    let world = World::new("grants").await;
    let mut grants =
        Vec::from(["users", "groups", "roles", "settings"].map(|scope| json!({ "scope": scope, "level": "Admin" })));
    grants.push(json!({ "scope": "plans", "level": "Owner", "namespaces": ["shop"] }));
    world.add_role("clerk", grants.into()).await;
    world
        .add_role(
            "careful",
            json!([{ "scope": "plans", "level": "ReadOnly", "namespaces": ["shop"], "rules": ["break-glass"] }]),
        )
        .await;
    let clerk = world.add_user("clerk", &["clerk", "careful"]).await;
    let (clerk, chief) = (Some(clerk.as_str()), world.add_user("chief", &["admin"]).await);
    world.does(None, "groups/save", "form[name]=Chiefs&form[roles][]=admin&form[members][]=chief").await;
    world.does(None, "users/create-service-account", "username=robot&fullname=&granted[]=owner").await;
    let robot =
        world.object_when(&world.own("roles/owner"), |role| role["spec"]["assignedTo"]["userIDs"][0].is_string()).await;
    let robot = robot["spec"]["assignedTo"]["userIDs"][0].as_str().unwrap();

    let plans_in = |namespaces| {
        format!(
            "form[grants][0][area]=plans&form[grants][0][level]=Contributor&form[grants][0][namespaces]={namespaces}"
        )
    };
    let chiefs = async |changes| world.edit_form("/access/groups/chiefs", nested, changes).await;
    for (action, form) in [
        ("users/invite", "email=friend@example.com&fullname=&roles[]=admin".to_owned()),
        ("users/edit", world.edit_form("/access/users/clerk", str::to_owned, "fullname=&roles[]=clerk").await),
        ("users/edit", world.edit_form("/access/users/chief", str::to_owned, "fullname=").await),
        ("users/suspend", "id=chief&suspended=true".into()),
        ("users/delete", "id=chief".into()),
        ("users/renew-link", "id=chief".into()),
        ("users/issue-token", format!("user={robot}&label=mine&days=1")),
        (
            "groups/save",
            chiefs("form[name]=Chiefs&form[roles][]=admin&form[members][]=chief&form[members][]=clerk").await,
        ),
        ("groups/save", chiefs("form[name]=Chiefs&form[roles][]=admin").await),
        ("groups/delete", "id=chiefs".into()),
        ("roles/save", format!("form[name]=Wider&{}", plans_in("shop,bank"))),
        ("roles/delete", "id=careful".into()),
        (
            "settings/provider",
            "issuer=https://id.example&client_id=c&client_secret=&domains=example.com&default_role=admin".into(),
        ),
    ] {
        world.refuses(clerk, action, &form, 403, "the right to").await;
    }
    world.does(clerk, "roles/save", &format!("form[name]=Shop&form[protection]=true&{}", plans_in("+Shop,"))).await;
    let forged = "email=Friend@Example.com&fullname=&roles[]=shop&actor=chief&createdBy=chief";
    let link = world.does(clerk, "users/invite", forged).await["reveal"]["secret"].take();
    let token = link.as_str().unwrap().split_once("/enroll#").unwrap().1;
    assert!(!world.object(&world.own("users")).await.to_string().contains(token));
    world.refuses(clerk, "users/invite", forged, 422, "has an account already").await;
    world.refuses(None, "roles/delete", "id=read-only", 409, "built-in").await;

    let log = world.audit_log("actor=clerk").await;
    assert_eq!(log.iter().filter(|entry| entry["kind"] == "refusal").count(), 13);
    assert_eq!(
        (&log[0]["target"], &log[0]["after"]["assignedRoles"]),
        (&json!("user friend@example.com"), &json!(["shop"]))
    );
    assert!(
        world.audit_log("actor=chief").await.is_empty()
            && !json!(world.audit_log("").await).to_string().contains(token)
    );

    world.refuses(clerk, "roles/delete", "id=shop", 409, "protected").await;
    assert_eq!(world.audit_log("actor=clerk").await[0]["target"], "POST /actions/roles/delete");
    world.refuses(clerk, "users/renew-link", "id=clerk", 409, "in a browser").await;
    world.refuses(clerk, "settings/trust", "account=shop/ci&resources=deployments", 403, "Owner access to plans").await;

    let users = world.object(&world.own("users")).await;
    let alice = &items(&users["items"]).iter().find(|user| user["spec"]["email"] == ALICE).unwrap()["metadata"]["name"];
    let alice = format!("id={}", alice.as_str().unwrap());
    world.refuses(None, "users/suspend", "id=nobody&suspended=true", 404, "no User").await;
    let (one, other) =
        tokio::join!(world.act(None, "users/delete", "id=chief"), world.act(Some(&chief), "users/delete", &alice));
    let (survivor, themselves) = match (one.0, other.0) {
        (200, 401) => (None, alice.as_str()),
        (401, 200) => (Some(chief.as_str()), "id=chief"),
        statuses => panic!("{statuses:?}"),
    };
    world.refuses(survivor, "users/delete", themselves, 409, "no Admin").await;
    world.refuses(survivor, "users/suspend", &format!("{themselves}&suspended=true"), 409, "no Admin").await;
}

#[tokio::test]
async fn mirrors_versions_and_built_in_roles_follow_kubectl_and_grant_nothing() {
    let world = World::new("mirrors").await;
    world.add_role("viewer", json!([{ "scope": "plans", "level": "ReadOnly" }])).await;
    let (token, role) = (world.add_user("cy", &[]).await, world.own("roles/viewer"));
    world.patch(&world.own("users/cy"), json!({ "spec": { "groupIDs": ["ops"] } })).await;
    world
        .patch(
            &world.own("roles/admin"),
            json!({ "spec": { "assignedTo": { "userIDs": ["cy"] }, "scopesAndPermissions": [] } }),
        )
        .await;
    world.object_when(&world.own("users/cy"), |user| user["spec"]["groupIDs"].is_null()).await;
    let is_restored = |role: &Value| {
        items(&role["spec"]["scopesAndPermissions"]).len() == 10 && role["spec"]["assignedTo"]["userIDs"][0] != "cy"
    };
    world.object_when(&world.own("roles/admin"), is_restored).await;
    assert_eq!(world.get_as(&token, "/plans").await.0, 403);

    world
        .add_own("groups", "Group", "ops", json!({ "name": "Ops", "memberIDs": ["cy"], "assignedRoles": ["viewer"] }))
        .await;
    world.object_when(&role, |role| role["spec"]["assignedTo"]["groupIDs"] == json!(["ops"])).await;
    world.object_when(&world.own("users/cy"), |user| user["spec"]["groupIDs"] == json!(["ops"])).await;
    assert_eq!(world.get_as(&token, "/plans").await.0, 200);
    world.patch(&role, json!({ "spec": { "status": "deprecated" } })).await;
    world.object_when(&role, |role| role["spec"]["version"] == 2).await;
    assert_eq!(world.get_as(&token, "/plans").await.0, 403);
    for grant in
        [json!({ "scope": "users", "namespaces": ["shop"] }), json!({ "scope": "plans", "rules": ["brake-glass"] })]
    {
        let mut spec = json!({ "spec": { "scopesAndPermissions": [grant] } });
        spec["spec"]["scopesAndPermissions"][0]["level"] = "Admin".into();
        assert_eq!(world.request("PATCH", &role, spec).await.0, 422);
    }
}

#[tokio::test]
async fn a_user_limited_to_a_namespace_sees_and_hears_nothing_of_another() {
    let world = World::with_recorded_shop("limited").await;
    let (own, hidden) = (format!("{}-own", world.namespace), world.namespace.as_str());
    world.add_namespace(&own).await;
    world.apply_in(&own, SHOP).await;
    let both = json!({ "type": "namespaces", "namespaces": [own, hidden] });
    world.freeze("both", &["block-replica-scaling"], json!({ "scope": both })).await;
    world.freeze("theirs", &["block-delete"], json!({})).await;
    let grants = ["applications", "plans", "violations"]
        .map(|scope| json!({ "scope": scope, "level": "Owner", "namespaces": [own] }));
    world.add_role("tenant", json!(grants)).await;
    let token = world.add_user("tenant", &["tenant"]).await;
    let mut stream = world.anonymous().get(world.url("/live")).bearer_auth(&token).send().await.unwrap().bytes_stream();

    let scale = async |namespace: &str| {
        assert!(!world.kubectl("bob", &format!("-n {namespace} {SCALE_WEB}")).await.success);
        world.page_when(&format!("/api/v1/violations?namespace={namespace}"), |page| page.contains("refused")).await;
    };
    scale(hidden).await;
    world.record(NEW_IMAGE).await;
    let mut heard = String::new();
    while let Ok(Some(Ok(bytes))) = tokio::time::timeout(Duration::from_millis(100), stream.next()).await {
        heard += &String::from_utf8_lossy(&bytes);
    }
    assert!(!heard.contains("violations"), "{heard}");
    scale(&own).await;
    while !heard.contains("violations") {
        heard +=
            &String::from_utf8_lossy(&tokio::time::timeout(PATIENCE, stream.next()).await.unwrap().unwrap().unwrap());
    }

    let lists = ["/applications", "/changes", "/plans", "/plans/both", "/violations"];
    let more = ["/", "/plans/calendar", "/plans/new", &format!("/applications/web.{own}")].map(String::from);
    for path in lists.into_iter().flat_map(|path| [path.to_owned(), format!("/api/v1{path}")]).chain(more) {
        let (status, text) = world.get_as(&token, &path).await;
        let text = text.replace(&own, "OWN");
        assert!(status == 200 && !text.contains(hidden) && !text.contains("theirs"), "{path}: {status} {text}");
        assert!(text.contains("OWN") || path == "/plans/calendar", "{path}: {text}");
    }
    for (list, total) in
        [("applications", 2), ("plans", 1), ("violations", 1), ("plans?q=web", 0), ("applications?q=web", 1)]
    {
        let page: Value = serde_json::from_str(&world.get_as(&token, &format!("/api/v1/{list}")).await.1).unwrap();
        assert_eq!(page["total"], total, "{list}");
    }
    let web = format!("/applications/{}", world.id("web"));
    for page in ["", "/history", "/changes/2", "/compare?from=1&to=2", "/snapshots/1", "/rollback?to=1"] {
        assert_eq!(world.get_as(&token, &format!("{web}{page}")).await.0, 404, "{page}");
    }
    for (page, status) in
        [("/plans/theirs", 404), ("/plans/theirs/report", 404), ("/plans/both/report", 403), ("/audit", 403)]
    {
        assert_eq!(world.get_as(&token, page).await.0, status, "{page}");
    }
    let token = Some(token.as_str());
    world
        .refuses(token, "history/roll-back", &format!("id={}&generation=1", world.id("web")), 404, "no application")
        .await;
    world.refuses(token, "plans/cancel", "id=both", 403, "every namespace").await;
    world.refuses(token, "plans/duplicate", "id=both", 403, "every namespace").await;
    let plan = |namespace| {
        format!(
            "form[name]=Mine&form[zone]=UTC&form[priority]=0&form[scope_kind]=namespaces&form[namespaces][]={namespace}&form[templates][]=block-delete&draft=true"
        )
    };
    world.refuses(token, "plans/create", &plan(hidden), 403, "every namespace").await;
    world.does(token, "plans/create", &plan(&own)).await;

    world.does(None, "users/suspend", "id=tenant&suspended=true").await;
    tokio::time::timeout(PATIENCE, stream.count()).await.expect("the stream outlived its user");
}

#[tokio::test]
async fn a_plan_shows_nothing_of_the_namespaces_that_it_had_before_or_is_edited_to() {
    let world = World::with_shop("namesake").await;
    let elsewhere = world.namespace.clone() + "-billing";
    world.add_namespace(&elsewhere).await;
    let grant = |scope| json!({ "scope": scope, "level": "Owner", "namespaces": [world.namespace] });
    world.add_role("team", json!([grant("applications"), grant("plans"), grant("violations")])).await;
    let token = world.add_user("tenant", &["team"]).await;

    world
        .freeze("sale", &["block-delete"], json!({ "scope": { "type": "namespaces", "namespaces": [elsewhere] } }))
        .await;
    world.request_as(None, "DELETE", &world.own("protectionplans/sale"), json!({})).await;
    world.until_swept("sale").await;
    let excluded = json!({ "exclusions": [{ "kind": "Job" }] });
    world.freeze("sale", &["block-delete"], excluded).await;
    let ended = world.json("/api/v1/plans/sale").await["savedReports"][0].clone();
    let earlier = format!("/api/v1/plans/sale/report?saved={}", ended.as_str().unwrap());
    assert!(world.json(&earlier).await.to_string().contains(&elsewhere));
    assert_eq!(world.get_as(&token, "/api/v1/plans/sale/report").await.0, 200);
    assert_eq!(world.get_as(&token, &earlier).await.0, 403);

    world.edit_plan("sale", json!({ "scope": { "applicationIds": [format!("typo.{elsewhere}")] } })).await;
    world.plan_when("sale", |plan| plan["spec"]["reason"].is_string()).await;
    let (status, shown) = world.get_as(&token, "/api/v1/plans/sale").await;
    assert!(status == 200 && !shown.contains(&elsewhere) && shown.contains("Job"), "{shown}");
}

#[tokio::test]
async fn the_door_limits_strangers_and_the_audit_log_outlives_a_crash() {
    let mut world = World::new("door").await;
    let knock = async |address: &str| {
        let request =
            world.anonymous().post(world.url("/actions/passkey/begin-sign-in")).header("x-forwarded-for", address);
        request.form(&[("token", "")]).send().await.unwrap().status().as_u16()
    };
    let statuses = futures::future::join_all(
        (0..150).map(|number| async move { knock(&format!("10.0.0.{number}, 192.0.2.1")).await }),
    )
    .await;
    assert!(statuses.iter().filter(|status| **status == 200).count() >= 60 && statuses.contains(&429), "{statuses:?}");
    assert!([knock("192.0.2.2").await, knock("192.0.2.3").await].contains(&200));
    let post = || world.anonymous().post(world.url("/actions/sign-out"));
    assert_eq!(post().header("cookie", "holdfast=AAAAAAAAAAAAAAAAAAAAAA").send().await.unwrap().status(), 403);
    assert_eq!(post().body(vec![b'a'; (1 << 20) + 1]).send().await.map_or(413, |reply| reply.status().as_u16()), 413);

    let provider = |issuer, secret| format!("issuer={issuer}&client_id=c&client_secret={secret}&domains=");
    world.refuses(None, "settings/provider", &provider("http://id.example", "planted"), 422, "https").await;
    world.does(None, "settings/provider", &provider("https://id.example", "planted")).await;
    let secret = format!("/api/v1/namespaces/{}/secrets/holdfast-oidc", world.home);
    assert_eq!(world.object(&secret).await["data"]["clientSecret"], "cGxhbnRlZA==");
    world.does(None, "settings/provider", &provider("https://other.example", "")).await;
    assert_eq!(world.object(&secret).await["data"]["clientSecret"].as_str().unwrap_or_default(), "");
    world.refuses(None, "settings/sessions", "hours=0", 422, "sessions.lifetimeHours").await;
    world.does(None, "categories/save", "id=&name=%3Dcmd()&scope=&tags=roles").await;
    assert_eq!(world.get_as("hf_guessed", "/api/v1/plans").await.0, 401);
    world.does(None, "settings/sessions", "hours=8").await;

    world.holdfast.kill().await;
    world.start().await;
    let log = world.audit_log("").await;
    let hours = |side: &str| log[0][side]["sessions"]["lifetimeHours"].clone();
    assert_eq!((hours("before"), hours("after"), &log[0]["actor"]["name"]), (json!(24), json!(8), &json!(ALICE)));
    assert!(log[1]["detail"].as_str().unwrap().contains("API token") && !json!(log).to_string().contains("planted"));
    assert_eq!(world.audit_log("q=CATEGORY+cmd&kind=change").await.len(), 1);
    let csv = world.get("/audit/export").await.text().await.unwrap();
    assert_eq!(csv.lines().count(), log.len() + 2);
    assert!(csv.lines().nth(1).unwrap().contains(&format!("{ALICE},export,export-audit,the audit log")), "{csv}");
}

#[tokio::test]
async fn while_the_api_server_is_down_people_stay_signed_in_reads_are_dated_and_writes_get_503() {
    const COOKIE: &str = "holdfast=AAAAAAAAAAAAAAAAAAAAAA";
    const SESSION_OF_COOKIE: &str = "374708ff-f771-8dd5-979e-c875d56cd228";
    let mut world = World::stopped("outage").await;
    let link = world.link_to_api_server().await;
    world.apply(SHOP).await;
    world.start().await;
    world.add_user("cy", &["admin"]).await;
    // Long ago, so that each request tries to write `lastSeenAt`.
    let (then, later) = (in_seconds(-3600), in_seconds(3600));
    let session = json!({ "userID": "cy", "createdAt": then, "lastSeenAt": then, "expiresAt": later });
    world.add_own("usersessions", "UserSession", SESSION_OF_COOKIE, session).await;
    world.page_when("/access/users/cy", |page| page.contains(SESSION_OF_COOKIE)).await;
    let lease = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases/holdfast", world.home);
    let first_beat = world.object_when(&lease, Value::is_object).await;
    world.object_when(&lease, |lease| *lease != first_beat).await;

    link.set(LinkState::Cut);
    world.page_when("/", |page| page.contains("The cluster cannot be reached")).await;
    let in_browser = |method: &str, path: &str| {
        let request = world.anonymous().request(method.parse().unwrap(), world.url(path));
        request.header("cookie", COOKIE).header("origin", world.holdfast.url())
    };
    let write = in_browser("POST", "/actions/settings/sessions").form(&[("hours", "8")]).send().await.unwrap();
    assert_eq!(write.status(), 503);
    let read = in_browser("GET", "/applications").send().await.unwrap();
    assert!(read.status() == 200 && !read.headers().contains_key("set-cookie"), "{read:?}");
    let page = read.text().await.unwrap();
    assert!(page.contains(&world.id("web")) && page.contains("It last answered"), "{page}");
}
