use axum::{
    Router,
    body::Body,
    http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use holdfast_model::{
    access::{Action, Actor},
    audit::{AuditFormat, AuditKind, AuditPage, AuditQuery, AuditRecord},
    history::diff,
    paging::PageRequest,
};
use holdfast_server::{Holdfast, Topic};
use leptos::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use strum::VariantArray;

use super::{history::parts::field_list, violations::Period};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::capitalized,
    web::{Result, Visit},
};

const NAMED_FIELDS: usize = 3;
const EXPORT_PATH: &str = "/audit/export";

#[derive(Deserialize)]
struct Choices {
    period: Option<Period>,
    cursor: Option<String>,
    #[serde(default)]
    format: AuditFormat,
}

pub fn routes() -> Router<Holdfast> {
    Router::new().route("/audit", get(page)).route(EXPORT_PATH, get(export))
}

fn asked(visit: &Visit) -> Result<(AuditQuery, Choices)> {
    let (mut query, choices): (AuditQuery, Choices) = (visit.location.parse()?, visit.location.parse()?);
    query.since = choices.period.map(|period| period.start(visit.now)).or(query.since);
    Ok((query, choices))
}

async fn export(visit: Visit) -> Response {
    let download = async || -> Result<Response> {
        let (query, Choices { format, .. }) = asked(&visit)?;
        let lines = visit.holdfast.export_audit_log(&visit.caller, query, format).await?;
        let name = format!("attachment; filename=\"holdfast-audit-{}.{format}\"", visit.now.strftime("%Y-%m-%d"));
        let headers =
            [(CONTENT_TYPE, format.content_type()), (CONTENT_DISPOSITION, &name), (CACHE_CONTROL, "no-store")];
        Ok((headers, Body::from_stream(lines)).into_response())
    };
    download().await.unwrap_or_else(|refusal| visit.show(Some(Section::Audit), &[], || Err(refusal)))
}

async fn page(visit: Visit) -> Response {
    let read = async || -> Result<AuditPage> {
        let (query, Choices { cursor, .. }) = asked(&visit)?;
        let paging = PageRequest { cursor, ..PageRequest::first(visit.preferences.page_size) };
        Ok(visit.holdfast.audit_log(&visit.caller, &query, &paging).await?)
    };
    let found = read().await;
    visit.show(Some(Section::Audit), &[Topic::Audit], || {
        let AuditPage { items, next_cursor } = found?;
        let content = if !items.is_empty() {
            let columns = vec![Column::new("What"), Column::wide("Who"), Column::wide("When"), Column::new("Kind")];
            view! {
                <Table label="Audit log" columns>
                    {items.into_iter().map(row).collect_view()}
                </Table>
                <CursorPager next_cursor />
            }
            .into_any()
        } else if !visit.location.has_query() {
            view! { <Empty glyph=Glyph::File title="Nothing yet" detail="The first sign-in starts the log." /> }
                .into_any()
        } else {
            no_match()
        };
        let exports =
            [("Export CSV", AuditFormat::Csv), ("Export JSON lines", AuditFormat::Jsonl)].map(|(label, format)| {
                let mut location = visit.location.clone().with("cursor", "").with("format", format);
                location.path = EXPORT_PATH.to_owned();
                let (press, refusal) = (Press::Visit(location.href()), visit.obstacle(Action::ExportAudit));
                view! { <Button label press glyph=Glyph::Download refusal /> }
            });
        let kinds = options(AuditKind::VARIANTS, |kind| kind.look().label);
        let periods = options(Period::VARIANTS, |period| period.label());
        let body = view! {
            <PageHeader title="Audit log" summary="Every sign-in, refusal and change made through Holdfast".into_any()>
                {exports}
            </PageHeader>
            <Filters>
                <SearchBox label="Search the log" />
                <SearchBox label="Who" name="actor" />
                <FilterSelect name="kind" label="Kind" any="Any kind" options=kinds />
                <FilterSelect name="period" label="Period" any="Any time" options=periods />
            </Filters>
            {list_card(content)}
        };
        Ok(Screen::new("Audit log", body))
    })
}

fn row(AuditRecord { at, actor, kind, action, target, detail, before, after }: AuditRecord) -> impl IntoView {
    let title = match kind {
        AuditKind::SignIn => format!("Signed in with {target}"),
        AuditKind::SignOut => "Signed out".to_owned(),
        AuditKind::Export => format!("Exported {target}"),
        AuditKind::Refusal | AuditKind::Change => capitalized(target),
    };
    let who = if actor == Actor::Unknown { "A stranger".to_owned() } else { actor.to_string() };
    let whole = match (before.is_null(), after.is_null()) {
        (true, _) if action == Some(Action::RollBack) => Some("Asked for"),
        (true, _) => Some("Added"),
        (false, true) => Some("Removed"),
        (false, false) => None,
    };
    let [before, after] =
        [before, after].map(|side| if side.is_null() { Value::Object(Default::default()) } else { side });
    let fields = diff(&before, &after);
    let change = (!fields.is_empty()).then(|| {
        let mut names = Vec::from_iter(fields.iter().filter_map(|field| field.path.split('[').next()));
        names.dedup();
        let more = if names.len() > NAMED_FIELDS { ", …" } else { "" };
        let paths = names[..names.len().min(NAMED_FIELDS)].join(", ");
        let what = whole.map_or(format!("Changed {paths}{more}"), str::to_owned);
        let summary = what + &action.map(|action| format!(" · {action}")).unwrap_or_default();
        view! {
            <details>
                <summary class="hint">{summary}</summary>
                <div class="mt-2">{field_list(fields)}</div>
            </details>
        }
    });
    view! {
        <tr id=format!("entry-{}", at.as_nanosecond()) class="*:align-top">
            <td class="w-full md:w-3/5">
                <p class="font-medium">{title}</p>
                <p class="hint">{detail}</p>
                <p class="hint narrow">{who.clone()}" · "<Ago at /></p>
                {change}
            </td>
            <td class="wide">{who.clone()}</td>
            <td class="wide figure">
                <Ago at />
            </td>
            <td>
                <Badge look=kind.look() />
            </td>
        </tr>
    }
}

impl State for AuditKind {
    fn look(&self) -> Look {
        match self {
            Self::SignIn => Look::new(Tone::Good, Glyph::Key, "Sign-in"),
            Self::SignOut => Look::new(Tone::Neutral, Glyph::Exit, "Sign-out"),
            Self::Refusal => Look::new(Tone::Bad, Glyph::Ban, "Refusal"),
            Self::Change => Look::new(Tone::Accent, Glyph::Pencil, "Change"),
            Self::Export => Look::new(Tone::Neutral, Glyph::Download, "Export"),
        }
    }
}
