//! Extractors. Each describes itself, and refuses with a problem that names the field.

use std::{fmt::Display, marker::PhantomData};

use aide::{
    OperationInput,
    generate::GenContext,
    openapi::{Operation, ParameterSchemaOrContent, RequestBody},
    operation::{ParamLocation, add_parameters, parameters_from_schema, set_body},
};
use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, FromRequestParts, RawPathParams, Request, path::ErrorKind, rejection::PathRejection},
};
use holdfast_model::{FieldError, access::Caller, paging::PageRequest};
use http::{header, request::Parts};
use schemars::{JsonSchema, Schema, json_schema};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Json, MAX_BODY_BYTES, Misuse,
    schemas::{self, JSON, MERGE_PATCH},
    strict::check_fields,
};
use crate::{Credential, Error, Holdfast, Result};

impl OperationInput for Credential {}

/// The caller whom the route admitted. `model` does not know aide, so `Caller` itself cannot be a handler's argument.
pub struct By(pub Caller);

impl FromRequestParts<Holdfast> for By {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Holdfast) -> Result<Self> {
        parts.extensions.get().cloned().map(Self).ok_or(Error::Unauthenticated)
    }
}

impl OperationInput for By {}

/// One value or a tuple, for the `{parameters}` of the path.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Holdfast> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, holdfast: &Holdfast) -> Result<Self> {
        let rejection = match axum::extract::Path::from_request_parts(parts, holdfast).await {
            Ok(axum::extract::Path(values)) => return Ok(Self(values)),
            Err(rejection) => rejection,
        };
        let position = match &rejection {
            PathRejection::FailedToDeserializePathParams(failure) => match failure.kind() {
                ErrorKind::ParseErrorAtIndex { index, .. } => Some(*index),
                _ => None,
            },
            _ => None,
        };
        let parameters = RawPathParams::from_request_parts(parts, holdfast).await.ok();
        let culprit = position.zip(parameters.as_ref()).and_then(|(position, all)| all.iter().nth(position));
        Err(match culprit {
            Some((name, value)) => FieldError::new(name, format!("{value:?} is not a whole number")).into(),
            None => FieldError::new("path", rejection.body_text()).into(),
        })
    }
}

impl<T: JsonSchema> OperationInput for Path<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let whole = context.schema.subschema_for::<T>().to_value();
        let each = whole["prefixItems"].as_array().cloned().unwrap_or_else(|| vec![whole]);
        // The path's parameters are there already, and come first.
        for (parameter, schema) in operation.parameters.iter_mut().filter_map(|it| it.as_item_mut()).zip(each) {
            let schema = schemas::object(Schema::try_from(schema).unwrap_or_default());
            parameter.parameter_data_mut().format = ParameterSchemaOrContent::Schema(schema);
        }
    }
}

/// Parameters of the query string. A handler may take several; a parameter that none of them has is refused.
pub struct Query<T>(pub T);

/// A list's `limit` and `cursor`.
pub type Paging = Query<PageRequest>;

impl<T: DeserializeOwned> FromRequestParts<Holdfast> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Holdfast) -> Result<Self> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        Ok(Self(parsed.map_err(|error| at_field("query", error))?))
    }
}

impl<T: JsonSchema> OperationInput for Query<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let schema = schemas::of_parameters::<T>();
        let parameters = parameters_from_schema(context, schema, ParamLocation::Query);
        add_parameters(context, operation, parameters);
    }
}

impl<T: DeserializeOwned + JsonSchema> FromRequest<Holdfast> for Json<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &Holdfast) -> Result<Self> {
        Ok(Self(typed(read_json::<T>(request).await?)?))
    }
}

impl<T: JsonSchema> OperationInput for Json<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let schema = context.schema.subschema_for::<T>();
        describe_body(context, operation, JSON, schema);
    }
}

/// An RFC 7386 merge patch of a `T`: what is left out stays, `null` removes, and a list is replaced whole.
pub struct Patch<T> {
    pub changes: Value,
    of: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Patch<T> {
    pub fn apply(&self, current: &T) -> Result<T> {
        let mut patched = serde_json::to_value(current)?;
        json_patch::merge(&mut patched, &self.changes);
        Ok(typed(patched)?)
    }
}

impl<T: JsonSchema> FromRequest<Holdfast> for Patch<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &Holdfast) -> Result<Self> {
        match read_json::<T>(request).await? {
            changes @ Value::Object(_) => Ok(Self { changes, of: PhantomData }),
            _ => Err(FieldError::new("body", "must be an object that holds the fields to change").into()),
        }
    }
}

impl<T: JsonSchema> OperationInput for Patch<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        describe_body(context, operation, MERGE_PATCH, schemas::of_patch::<T>());
    }
}

/// The versions that the caller has seen, if they say.
pub struct IfMatch(Option<String>);

impl IfMatch {
    pub fn check(&self, revision: &str) -> Result<()> {
        // A proxy that compresses a reply marks its ETag as weak.
        let fits = |tag: &str| tag == "*" || tag.trim_start_matches("W/").trim_matches('"') == revision;
        let holds = self.0.as_ref().is_none_or(|tags| tags.split(',').map(str::trim).any(fits));
        if holds { Ok(()) } else { Err(Misuse::Stale.into()) }
    }
}

impl FromRequestParts<Holdfast> for IfMatch {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Holdfast) -> Result<Self> {
        let lines = parts.headers.get_all(header::IF_MATCH).iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        Ok(Self((!lines.is_empty()).then(|| lines.join(","))))
    }
}

impl OperationInput for IfMatch {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let description = "The ETag that you read. If it has changed since, the reply is 412 and nothing is written.";
        let schema = json_schema!({ "properties": { "If-Match": { "type": "string", "description": description } } });
        let parameters = parameters_from_schema(context, schema, ParamLocation::Header);
        add_parameters(context, operation, parameters);
    }
}

fn describe_body(context: &mut GenContext, operation: &mut Operation, media_type: &str, schema: Schema) {
    let content = [schemas::content(media_type, schema)].into();
    set_body(context, operation, RequestBody { content, required: true, ..RequestBody::default() });
}

pub(super) async fn read_body(body: Body) -> Result<Bytes> {
    axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| Misuse::TooLarge.into())
}

async fn read_json<T: JsonSchema>(request: Request) -> Result<Value> {
    let declared = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    if !declared.is_some_and(|given| [JSON, MERGE_PATCH].iter().any(|own| own.eq_ignore_ascii_case(given.trim()))) {
        return Err(Misuse::NotJson.into());
    }
    let bytes = read_body(request.into_body()).await?;
    let value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|error| FieldError::new("body", format!("is not JSON: {error}")))?;
    check_fields(&value, &schemars::schema_for!(T))?;
    Ok(value)
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, FieldError> {
    serde_path_to_error::deserialize(value).map_err(|error| at_field("body", error))
}

/// serde reports a field that is missing or repeated at the object around it.
fn at_field(whole: &str, error: serde_path_to_error::Error<impl Display>) -> FieldError {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let within = Some(path).filter(|path| path != ".");
    for (lead, complaint) in [("missing field `", "is required"), ("duplicate field `", "is given twice")] {
        if let Some(name) = message.strip_prefix(lead).and_then(|rest| rest.strip_suffix('`')) {
            return FieldError::new(within.map_or(name.to_owned(), |path| format!("{path}.{name}")), complaint);
        }
    }
    FieldError::new(within.unwrap_or(whole.to_owned()), message)
}
