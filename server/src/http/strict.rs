//! Input that an operation does not know is refused: a misspelt filter or `dryRun` must not pass unnoticed.

use aide::openapi::{Operation, Parameter};
use axum::{body::Body, extract::Request};
use holdfast_model::FieldError;
use schemars::Schema;
use serde_json::Value;

use super::body::read_body;
use crate::Result;

/// The outline of an operation's input.
pub struct Accepts {
    query: Vec<String>,
    body: bool,
}

impl Accepts {
    pub fn of(operation: &Operation) -> Self {
        let query = operation.parameters.iter().filter_map(|parameter| match parameter.as_item()? {
            Parameter::Query { parameter_data, .. } => Some(parameter_data.name.clone()),
            _ => None,
        });
        Self { query: query.collect(), body: operation.request_body.is_some() }
    }

    pub async fn check(&self, request: Request) -> Result<Request> {
        let mut given = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        if let Some((name, _)) = given.find(|(name, _)| self.query.iter().all(|known| known != name)) {
            return Err(unknown(name.into_owned(), self.query.iter()).into());
        }
        if self.body || request.method().is_safe() {
            return Ok(request);
        }
        let (head, body) = request.into_parts();
        match read_body(body).await?.trim_ascii() {
            b"" | b"{}" | b"null" => Ok(Request::from_parts(head, Body::empty())),
            _ => Err(FieldError::new("body", "this operation takes none").into()),
        }
    }
}

fn unknown<'a>(field: String, known: impl Iterator<Item = &'a String>) -> FieldError {
    match known.map(String::as_str).collect::<Vec<_>>().join(", ").as_str() {
        "" => FieldError::new(field, "is not known here"),
        known => FieldError::new(field, format!("is not known here; these are: {known}")),
    }
}

/// serde cannot refuse unknown fields of a type that is flattened, or that also reads stored resources.
pub fn check_fields(value: &Value, schema: &Schema) -> Result<(), FieldError> {
    Walk { root: schema.as_value() }.check(value, vec![schema.as_value()], "")
}

struct Walk<'a> {
    root: &'a Value,
}

impl<'a> Walk<'a> {
    /// The schemas, with all that they refer to or choose between.
    fn expand(&self, mut pending: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut all = Vec::new();
        while let Some(schema) = pending.pop() {
            pending.extend(schema["$ref"].as_str().and_then(|to| self.root.pointer(to.trim_start_matches('#'))));
            pending.extend(["allOf", "anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten());
            all.push(schema);
        }
        all
    }

    fn check(&self, value: &Value, schemas: Vec<&'a Value>, path: &str) -> Result<(), FieldError> {
        let shapes = self.expand(schemas);
        check_type(value, &shapes)
            .map_err(|fault| FieldError::new(if path.is_empty() { "body" } else { path }, fault))?;
        let under = |key| shapes.iter().filter_map(move |shape| shape.get(key));
        let properties = || under("properties").filter_map(Value::as_object).flatten();
        let has_fields = under("properties").next().is_some();
        let is_open = under("additionalProperties").any(|others| *others != false);
        match value {
            Value::Object(fields) => fields.iter().try_for_each(|(name, value)| {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                let own: Vec<_> = properties().filter(|(known, _)| *known == name).map(|(_, own)| own).collect();
                match own.is_empty() {
                    true if has_fields && !is_open => Err(unknown(path, properties().map(|(known, _)| known))),
                    true => self.check(value, under("additionalProperties").collect(), &path),
                    false => self.check(value, own, &path),
                }
            }),
            Value::Array(items) => items.iter().enumerate().try_for_each(|(position, item)| {
                self.check(item, under("items").collect(), &format!("{path}[{position}]"))
            }),
            _ => Ok(()),
        }
    }
}

/// serde would fill a struct from a list, cannot say where in a flattened type it is, and quotes what may be a secret.
fn check_type(value: &Value, shapes: &[&Value]) -> Result<(), String> {
    let given: &[&str] = match value {
        // In a patch it removes a field, whatever the type.
        Value::Null => return Ok(()),
        Value::Bool(_) => &["boolean"],
        Value::Number(_) => &["integer", "number"],
        Value::String(_) => &["string"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    };
    let takes_anything =
        |shape: &&Value| ["type", "$ref", "allOf", "anyOf", "oneOf"].iter().all(|key| shape.get(key).is_none());
    let types = shapes.iter().flat_map(|shape| shape["type"].as_array().into_iter().flatten().chain([&shape["type"]]));
    let wanted: Vec<&str> = types.filter_map(Value::as_str).filter(|name| *name != "null").collect();
    match wanted.first() {
        Some(name) if !shapes.iter().any(takes_anything) && !wanted.iter().any(|it| given.contains(it)) => {
            Err(format!("must be a JSON {name}"))
        }
        _ => Ok(()),
    }
}
