//! The reference of the HTTP API, rendered from its OpenAPI description.

mod operation;
mod schema;

use axum::{Router, response::Response, routing::get};
use holdfast_server::{Error, Holdfast, http};
use leptos::prelude::*;
use serde_json::Value;

use self::schema::{entries, list, prose, text};
use crate::{components::*, shell::Screen, web::Visit};

pub const API_REFERENCE: &str = "/api/docs";

pub fn routes() -> Router<Holdfast> {
    Router::new().route(API_REFERENCE, get(page))
}

async fn page(visit: Visit) -> Response {
    visit.show(None, &[], || {
        let description: Value = serde_json::from_str(http::description()).map_err(Error::from)?;
        let origin = visit.holdfast.public_url().origin().ascii_serialization();
        let topics: Vec<String> = list(&description["tags"]).map(|tag| text(&tag["name"])).collect();
        let operations = |topic: &str| {
            let all = entries(&description["paths"])
                .flat_map(|(path, methods)| entries(methods).map(move |(method, operation)| (method, path, operation)));
            let own = all.filter(|(.., operation)| operation["tags"][0] == topic);
            own.map(|(method, path, operation)| operation::entry(&origin, method, path, operation)).collect()
        };
        let mut types: Vec<_> = entries(&description["components"]["schemas"]).collect();
        types.sort_by_key(|(name, _)| *name);
        let types = types.into_iter().map(|(name, definition)| schema::entry(name, definition)).collect();
        let mut sections: Vec<_> = topics.iter().map(|topic| section(topic, operations(topic))).collect();
        sections.push(section("Types", types));
        let link = |topic: &str| {
            view! {
                <a class="link" href=format!("#{}", anchor(topic))>
                    {topic.to_owned()}
                </a>
            }
        };
        let links = topics.iter().map(String::as_str).chain(["Types"]).map(link).collect_view();
        let introduction = prose(&description["info"]["description"]);
        let body = view! {
            <PageHeader title="HTTP API" summary=view! { <p class="max-w-3xl">{introduction}</p> }.into_any()>
                <a class="button" href=http::DESCRIPTION_PATH download="holdfast-openapi.json">
                    <Icon glyph=Glyph::Download />
                    "OpenAPI"
                </a>
            </PageHeader>
            <nav class="flex flex-wrap gap-x-4 gap-y-2" aria-label="Topics">
                {links}
            </nav>
            {sections}
        };
        Ok(Screen::new("HTTP API", body))
    })
}

fn anchor(topic: &str) -> String {
    holdfast_model::names::slug(topic, usize::MAX)
}

fn section(title: &str, entries: Vec<AnyView>) -> AnyView {
    view! {
        <section id=anchor(title) class="card reference" aria-label=title.to_owned()>
            <header>
                <h2>{title.to_owned()}</h2>
            </header>
            {entries}
        </section>
    }
    .into_any()
}
