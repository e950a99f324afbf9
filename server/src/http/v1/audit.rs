use aide::{OperationOutput, generate::GenContext, openapi::Operation};
use axum::{
    body::Body,
    extract::State,
    response::{IntoResponse, Response},
};
use holdfast_model::{
    access::Action,
    audit::{AuditFormat, AuditPage, AuditQuery},
};
use http::{StatusCode, header};
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;
use strum::VariantArray;

use crate::{
    Holdfast, Result,
    http::{By, Described, Json, Paging, Query, Routes, described},
};

pub fn routes() -> Routes {
    Routes::about("Audit log")
        .get("/audit", Action::ViewAudit, "List sign-ins, refusals and changes, newest first", list)
        .get("/audit/export", Action::ExportAudit, "Download every entry that matches", export)
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<AuditQuery>,
    Query(paging): Paging,
) -> Result<Json<AuditPage>> {
    holdfast.audit_log(&caller, &query, &paging).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Form {
    /// CSV when left out.
    format: Option<AuditFormat>,
}

async fn export(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<AuditQuery>,
    Query(Form { format }): Query<Form>,
) -> Result<Export> {
    let format = format.unwrap_or_default();
    Ok(Export(format, Body::from_stream(holdfast.export_audit_log(&caller, query, format).await?)))
}

struct Export(AuditFormat, Body);

impl IntoResponse for Export {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, self.0.content_type())], self.1).into_response()
    }
}

impl OperationOutput for Export {
    type Inner = Self;

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Described {
        let forms =
            AuditFormat::VARIANTS.iter().map(|format| (format.content_type(), json_schema!({ "type": "string" })));
        described(StatusCode::OK, forms)
    }
}
