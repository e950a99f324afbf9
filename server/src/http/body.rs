//! Extractors for a request's body, which is JSON with no field that the operation does not know.

use std::marker::PhantomData;

use aide::{
    OperationInput,
    generate::GenContext,
    openapi::{Operation, RequestBody},
    operation::set_body,
};
use axum::{
    body::{Body, Bytes},
    extract::{FromRequest, Request},
};
use holdfast_model::FieldError;
use http::header;
use schemars::{JsonSchema, Schema};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Json, MAX_BODY_BYTES, Misuse,
    input::at_field,
    schemas::{self, JSON, MERGE_PATCH},
    strict::check_fields,
};
use crate::{Error, Holdfast, Result};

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
