//! Every page, server function and API route, tried by a stranger and by each built-in role.

use std::collections::{BTreeMap, BTreeSet};

use holdfast_model::{
    access::{Action, built_in_role},
    resources::Level,
};
use serde::Deserialize;
use strum::VariantArray;

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Need {
    Nothing,
    /// An API token will not do.
    Browser,
    SignedIn,
    #[serde(untagged)]
    Right(Action),
}

#[derive(Deserialize)]
struct Declarations {
    /// Fields that let each server function read its form, and name nothing that exists.
    form: String,
    pages: BTreeMap<String, Need>,
    actions: BTreeMap<String, Need>,
}

/// Axum has no list of a router's paths but this.
fn paths_of(router: impl std::fmt::Debug) -> Vec<String> {
    let shown = format!("{router:?}");
    let paths =
        shown.split('"').skip(1).step_by(2).filter(|text| text.starts_with('/') && !text.contains("__private__"));
    paths.map(String::from).collect()
}

fn filled(path: &str) -> String {
    let value = |segment| match segment {
        "{generation}" => "1",
        "{step}" => "preflight",
        _ if segment.starts_with('{') => "nothing",
        _ => segment,
    };
    path.split('/').map(value).collect::<Vec<_>>().join("/")
}

#[tokio::test]
async fn every_route_admits_exactly_those_whom_it_declares() {
    let declared: Declarations = serde_saphyr::from_str(include_str!("fixtures/permissions.yaml")).unwrap();
    let mut pages = BTreeSet::from_iter(
        [paths_of(holdfast_app::router()), paths_of(holdfast_server::http::open_routes())].concat(),
    );
    assert!(pages.remove("/actions/{*name}"));
    let actions = leptos::server_fn::axum::server_fn_paths().map(|(path, _)| path.replace("/actions/", ""));
    for (found, declared) in [(pages, &declared.pages), (actions.collect(), &declared.actions)] {
        let declared = BTreeSet::from_iter(declared.keys().cloned());
        let odd = Vec::from_iter(found.symmetric_difference(&declared));
        assert!(odd.is_empty(), "fixtures/permissions.yaml lacks these, or has them though they are gone: {odd:#?}");
    }

    let world = World::new("permissions").await;
    let mut attempts: Vec<(String, String, Need)> = Vec::new();
    attempts.extend(
        declared.pages.iter().map(|(path, need)| ("GET".into(), filled(path) + "?from=1&to=1&generation=1", *need)),
    );
    attempts.extend(declared.actions.iter().map(|(name, need)| ("POST".into(), format!("/actions/{name}"), *need)));
    let description = world.json("/api/openapi.json").await;
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let need = |key: &str| Need::deserialize(operation.get(key)?).ok();
            let level = |need: &Need| if let Need::Right(action) = need { Some(action.level()) } else { None };
            let need = need("x-permission").into_iter().chain(need("x-or-permission")).min_by_key(level).expect(path);
            let is_for_readers = matches!(need, Need::Right(action) if action.level() == Level::ReadOnly);
            assert!(method == "get" || !is_for_readers, "{method} {path}");
            // The unknown filter stops the operation just after its permission is checked.
            let path = format!("/api/v1{}?unknown=1", filled(path.trim_start_matches("/api/v1")));
            attempts.push((method.to_uppercase(), path, need));
        }
    }

    let mut callers = vec![("a stranger".to_owned(), None, None)];
    callers.push(("no role".into(), Some(world.add_user("nobody", &[]).await), None));
    for &level in Level::VARIANTS {
        let role = built_in_role(level).id;
        callers.push((role.clone(), Some(world.add_user(&role, &[&role]).await), Some(level)));
    }
    let mut faults = Vec::new();
    for (number, (name, token, level)) in callers.iter().enumerate() {
        for (method, path, need) in &attempts {
            let mut request = world.anonymous().request(method.parse().unwrap(), world.url(path));
            request = request.header("x-forwarded-for", format!("192.0.2.{number}"));
            request = token.iter().fold(request, |request, token| request.bearer_auth(token));
            if path.starts_with("/actions/") {
                request = request.header("content-type", "application/x-www-form-urlencoded");
                request = request.body(declared.form.split_whitespace().collect::<Vec<_>>().join("&"));
            }
            // A part of Holdfast that is still reading the cluster answers 503.
            let reply = eventually(path, async || {
                let reply = request.try_clone().unwrap().send().await.unwrap();
                if reply.status() == 503 { Err(reply.text().await.unwrap()) } else { Ok(reply) }
            })
            .await;
            let is_sent_to_sign_in =
                reply.headers().get("location").is_some_and(|to| to.as_bytes().starts_with(b"/login"));
            let status = if is_sent_to_sign_in { 401 } else { reply.status().as_u16() };
            let is_right = match need {
                Need::Nothing => status != 403 && status < 500 && (status != 401 || is_sign_in_failure(reply).await),
                Need::Browser => status == 401,
                _ if token.is_none() => status == 401,
                Need::Right(action) if *level < Some(action.level()) => status == 403,
                Need::SignedIn | Need::Right(_) => ![400, 401, 403, 405].contains(&status) && status < 500,
            };
            if !is_right {
                faults.push(format!("{method} {path} needs {need:?}, and gave {name} {status}"));
            }
        }
    }
    assert!(attempts.len() > 100 && faults.is_empty(), "{faults:#?}");
}

/// A sign-in with nothing to show for itself fails, but not for want of a session.
async fn is_sign_in_failure(reply: reqwest::Response) -> bool {
    reply.text().await.is_ok_and(|text| text.contains("expired"))
}
