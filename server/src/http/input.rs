//! Extractors for a request's head. Each describes itself, and refuses with a problem that names the field.

use std::fmt::Display;

use aide::{
    OperationInput,
    generate::GenContext,
    openapi::{Operation, ParameterSchemaOrContent},
    operation::{ParamLocation, add_parameters, parameters_from_schema},
};
use axum::extract::{FromRequestParts, RawPathParams, path::ErrorKind, rejection::PathRejection};
use holdfast_model::{FieldError, access::Caller, paging::PageRequest};
use http::{header, request::Parts};
use schemars::{JsonSchema, Schema, json_schema};
use serde::de::DeserializeOwned;

use super::{Misuse, schemas};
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

/// serde reports a field that is missing or repeated at the object around it.
pub(super) fn at_field(whole: &str, error: serde_path_to_error::Error<impl Display>) -> FieldError {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let within = Some(path).filter(|path| path != ".");
    for (lead, complaint) in [("missing field `", "is required"), ("duplicate field `", "is given twice")] {
        if let Some(name) = message.strip_prefix(lead).and_then(|rest| rest.strip_suffix('`')) {
            return FieldError::new(within.map_or(name.to_owned(), |path| format!("{path}.{name}")), complaint);
        }
    }
    FieldError::new(within.unwrap_or(whole.to_owned()), message)
}
