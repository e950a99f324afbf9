//! The OpenAPI description, made from the routes.

use std::sync::LazyLock;

use aide::{
    generate::{GenContext, in_context, reset_context},
    openapi::{Operation, ReferenceOr, StatusCode},
    operation::{ParamLocation, add_parameters, parameters_from_schema},
};
use holdfast_model::{Problem, names::slug};
use schemars::{generate::SchemaSettings, json_schema};
use serde_json::{Value, json};

use super::{PREFIX, Permission, routes::Route, v1};

const INTRODUCTION: &str = "Everything that the dashboard can do. Send an API token as `Authorization: Bearer`. \
    Lists take `limit` and `cursor`. A `PATCH` is a JSON merge patch, and takes `If-Match`. \
    Errors are RFC 9457 problems, and unknown parameters and fields are refused.";

/// As JSON.
pub fn description() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| generating(document).to_string());
    &TEXT
}

/// Without the schemas that it refers to.
pub(super) fn alone(route: &Route) -> Operation {
    generating(|context| operation(context, route))
}

/// aide keeps its context in a thread-local, where the schemas would stay in memory.
fn generating<T>(work: impl FnOnce(&mut GenContext) -> T) -> T {
    let outcome = in_context(|context| {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        context.schema = settings.into_generator();
        work(context)
    });
    reset_context();
    outcome
}

fn document(context: &mut GenContext) -> Value {
    let (mut paths, mut topics) = (json!({}), Vec::new());
    for route in v1::routes().iter() {
        paths[format!("{PREFIX}{}", route.path)][route.method.as_str().to_lowercase()] =
            json!(operation(context, route));
        topics.push(json!({ "name": route.topic }));
    }
    topics.dedup();
    let problem = json!({ Problem::MEDIA_TYPE: { "schema": context.schema.subschema_for::<Problem>() } });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Holdfast", "version": env!("CARGO_PKG_VERSION"), "description": INTRODUCTION },
        "security": [{ "token": [] }],
        "tags": topics,
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": {
                "Refused": { "description": "The request was refused", "content": problem },
                "Unavailable": { "description": "Holdfast is starting, or cannot reach the cluster", "content": problem },
            },
            "schemas": context.schema.take_definitions(true),
        },
    })
}

fn operation(context: &mut GenContext, route: &Route) -> Operation {
    let permission = match route.permission {
        Permission::SignedIn => vec![("x-permission", json!("signed-in"))],
        Permission::To(action) => vec![("x-permission", json!(action))],
        Permission::Either(one, other) => vec![("x-permission", json!(one)), ("x-or-permission", json!(other))],
    };
    let mut operation = Operation {
        tags: vec![route.topic.to_owned()],
        summary: Some(route.summary.to_owned()),
        operation_id: Some(slug(&format!("{} {}", route.method, route.path), usize::MAX)),
        extensions: permission.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        ..Operation::default()
    };
    for name in route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        let schema = json_schema!({ "properties": { name: { "type": "string" } }, "required": [name] });
        let parameters = parameters_from_schema(context, schema, ParamLocation::Path);
        add_parameters(context, &mut operation, parameters);
    }
    (route.describe)(context, &mut operation);
    let problems = [(StatusCode::Range(4), "Refused"), (StatusCode::Code(503), "Unavailable")];
    let shared = problems.map(|(status, name)| (status, ReferenceOr::ref_(&format!("#/components/responses/{name}"))));
    operation.responses.get_or_insert_default().responses.extend(shared);
    operation
}
