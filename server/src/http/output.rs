//! Replies. Each describes itself.

use aide::{
    OperationOutput,
    generate::GenContext,
    openapi::{self, Header, Operation, ParameterSchemaOrContent, ReferenceOr},
};
pub use axum::response::NoContent;
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};
use schemars::{JsonSchema, Schema, json_schema};
use serde::Serialize;

use super::schemas::{self, JSON};
use crate::Error;

pub type Described = Vec<(Option<openapi::StatusCode>, openapi::Response)>;

/// A reply that comes in any of these media types.
pub fn described<'a>(status: StatusCode, forms: impl IntoIterator<Item = (&'a str, Schema)>) -> Described {
    let content = forms.into_iter().map(|(media_type, schema)| schemas::content(media_type, schema)).collect();
    let description = status.canonical_reason().unwrap_or_default().to_owned();
    let response = openapi::Response { description, content, ..openapi::Response::default() };
    vec![(Some(openapi::StatusCode::Code(status.as_u16())), response)]
}

macro_rules! json_replies {
    ($($(#[$doc:meta])* $name:ident $status:ident),*) => {$(
        $(#[$doc])*
        pub struct $name<T>(pub T);

        impl<T: Serialize> IntoResponse for $name<T> {
            fn into_response(self) -> Response {
                (StatusCode::$status, axum::Json(self.0)).into_response()
            }
        }

        impl<T: JsonSchema> OperationOutput for $name<T> {
            type Inner = T;

            fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Described {
                described(StatusCode::$status, [(JSON, context.schema.subschema_for::<T>())])
            }
        }
    )*};
}

json_replies!(
    /// A request's body, or a reply with 200.
    Json OK,
    Created CREATED,
    /// Work that goes on after the reply.
    Accepted ACCEPTED
);

/// A list that is never long enough for paging.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List", description = "")]
pub struct Items<T> {
    pub items: Vec<T>,
}

impl<T> From<Vec<T>> for Json<Items<T>> {
    fn from(items: Vec<T>) -> Self {
        Self(Items { items })
    }
}

/// A reply with the ETag that `IfMatch` is checked against.
pub struct Tagged<R> {
    pub revision: String,
    pub reply: R,
}

impl<R: IntoResponse> IntoResponse for Tagged<R> {
    fn into_response(self) -> Response {
        ([(header::ETAG, format!("\"{}\"", self.revision))], self.reply).into_response()
    }
}

impl<R: OperationOutput> OperationOutput for Tagged<R> {
    type Inner = R::Inner;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Described {
        let mut responses = R::inferred_responses(context, operation);
        for (_, response) in &mut responses {
            let tag = Header {
                description: Some("Send it as If-Match with a change.".to_owned()),
                required: true,
                format: ParameterSchemaOrContent::Schema(schemas::object(json_schema!({ "type": "string" }))),
                style: Default::default(),
                deprecated: None,
                example: None,
                examples: Default::default(),
                extensions: Default::default(),
            };
            response.headers.insert("ETag".to_owned(), ReferenceOr::Item(tag));
        }
        responses
    }
}

/// Every operation is described with the same problems.
impl OperationOutput for Error {
    type Inner = Self;
}
