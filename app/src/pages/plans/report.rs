use axum::{
    extract::Path,
    http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    response::{IntoResponse, Response},
};
use holdfast_model::report::Format;
use jiff::Timestamp;
use serde::Deserialize;

use super::parts::plan_path;
use crate::{
    shell::Section,
    web::{Location, Result, Visit},
};

/// The HTML report carries its own stylesheet, and nothing else.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Deserialize)]
struct Request {
    #[serde(default)]
    format: Format,
    /// Names a report that was saved when the plan ended.
    saved: Option<Timestamp>,
}

pub fn report_link(id: &str, format: Format, saved: Option<Timestamp>) -> String {
    let saved = saved.map(|at| at.to_string()).unwrap_or_default();
    Location::at(plan_path(id) + "/report").with("format", format).with("saved", saved).href()
}

pub async fn download(visit: Visit, Path(id): Path<String>) -> Response {
    render(&visit, &id).await.unwrap_or_else(|refusal| visit.show(Some(Section::Plans), &[], || Err(refusal)))
}

async fn render(visit: &Visit, id: &str) -> Result<Response> {
    let Request { format, saved } = visit.location.parse()?;
    let report = visit.holdfast.export_report(&visit.caller, id, saved).await?;
    let manner = if format == Format::Html { "inline" } else { "attachment" };
    let day = report.generated_at.strftime("%Y-%m-%d");
    let disposition = format!("{manner}; filename=\"{}-{day}.{format}\"", report.plan_id);
    let headers = [
        (CONTENT_TYPE, format.content_type()),
        (CONTENT_DISPOSITION, &disposition),
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, report.render(format)).into_response())
}
