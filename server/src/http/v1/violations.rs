use aide::{OperationOutput, generate::GenContext, openapi::Operation};
use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use holdfast_model::{
    FieldError,
    access::Action,
    ledger::{Bucket, Violation, ViolationQuery},
    paging::Page,
    report::{Format, Report},
};
use http::{StatusCode, header};
use jiff::Timestamp;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;
use strum::VariantArray;

use super::Period;
use crate::{
    Holdfast, Result,
    http::{By, Described, Items, Json, Paging, Path, Query, Routes, described},
};

const MAX_BUCKETS: usize = 1000;

pub fn routes() -> Routes {
    Routes::about("Violations and reports")
        .get("/violations", Action::ViewViolations, "List violations, newest first", list)
        .get("/violation-counts", Action::ViewViolations, "Count violations over a period", counts)
        .get("/plans/{id}/report", Action::ReadReports, "Read a plan's report, even after it is deleted", report)
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(query): Query<ViolationQuery>,
    Query(paging): Paging,
) -> Result<Json<Page<Violation>>> {
    holdfast.violations(&caller, &query, &paging).map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct Resolution {
    /// Into how many equal parts the period is cut; one when left out.
    #[schemars(range(min = 1, max = MAX_BUCKETS))]
    buckets: Option<usize>,
}

async fn counts(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(period): Query<Period>,
    Query(Resolution { buckets }): Query<Resolution>,
    Query(query): Query<ViolationQuery>,
) -> Result<Json<Items<Bucket>>> {
    let ((from, to), buckets) = (period.checked()?, buckets.unwrap_or(1));
    if !(1..=MAX_BUCKETS).contains(&buckets) {
        return Err(FieldError::new("buckets", format!("must be between 1 and {MAX_BUCKETS}")).into());
    }
    holdfast.violation_chart(&caller, &query, from, to, buckets).map(Json::from)
}

#[derive(Deserialize, JsonSchema)]
struct Edition {
    /// JSON when left out.
    format: Option<Format>,
    /// One of the plan's `savedReports`, for the report as of that end of the plan.
    saved: Option<Timestamp>,
}

async fn report(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Query(Edition { format, saved }): Query<Edition>,
) -> Result<Document> {
    Ok(Document(holdfast.export_report(&caller, &id, saved).await?, format.unwrap_or(Format::Json)))
}

struct Document(Report, Format);

impl IntoResponse for Document {
    fn into_response(self) -> Response {
        let Self(report, format) = self;
        ([(header::CONTENT_TYPE, format.content_type())], report.render(format)).into_response()
    }
}

impl OperationOutput for Document {
    type Inner = Report;

    fn inferred_responses(context: &mut GenContext, _: &mut Operation) -> Described {
        let form = |format: &Format| match format {
            Format::Json => (format.content_type(), context.schema.subschema_for::<Report>()),
            _ => (format.content_type(), json_schema!({ "type": "string" })),
        };
        described(StatusCode::OK, Format::VARIANTS.iter().map(form))
    }
}
