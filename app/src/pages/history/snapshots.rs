//! The generations that can be restored.

use axum::{
    extract::{Path, rejection::PathRejection},
    http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use holdfast_model::access::Action;
use holdfast_model::history::{HistoryView, Snapshot, to_yaml};
use leptos::{prelude::*, server_fn::ServerFn};

use super::{
    actions::PinSnapshot,
    parts::{change_path, compare_path, rollback_button},
};
use crate::{
    components::*,
    pages::applications::parts::application_path,
    shell::Section,
    web::{Paged, Visit},
};

pub fn card(visit: &Visit, history: &HistoryView) -> AnyView {
    let Paged { items, position } = visit.page_of("snapshots", history.snapshots.iter().rev().collect());
    let aside = match &history.snapshots[..] {
        [.., before, last] => see_all("Compare", compare_path(&history.id, before.generation, last.generation)),
        _ => ().into_any(),
    };
    let content = match items.is_empty() {
        true => view! { <Empty glyph=Glyph::Disk title="No snapshots" detail="One is taken after each change." /> }
            .into_any(),
        false => {
            view! { <ul class="items">{items.into_iter().map(|it| item(visit, &history.id, it)).collect_view()}</ul> }
                .into_any()
        }
    };
    view! {
        <Card id="snapshots" title="Snapshots" aside>
            {content}
            <Pager position anchor="snapshots" />
        </Card>
    }
    .into_any()
}

fn item(visit: &Visit, id: &str, snapshot: &Snapshot) -> AnyView {
    let Snapshot { generation, taken_at, healthy, pinned, .. } = *snapshot;
    let marks = [
        healthy.then(|| Look::new(Tone::Good, Glyph::Check, "Was healthy")),
        pinned.then(|| Look::new(Tone::Neutral, Glyph::Lock, "Pinned")),
    ];
    let owned_id = id.to_owned();
    let pin = visit.obstacle_on(Action::PinSnapshots, id).is_none().then(|| {
        view! {
            <Form action=PinSnapshot::PATH class="contents">
                <Hidden name="id" value=owned_id />
                <Hidden name="generation" value=generation.to_string() />
                <Hidden name="pinned" value=(!pinned).to_string() />
                <button class="link">{if pinned { "Unpin" } else { "Pin" }}</button>
            </Form>
        }
    });
    view! {
        <li id=format!("snapshot-{generation}")>
            <div>
                <a class="name" href=change_path(id, generation)>
                    {format!("Generation {generation}")}
                </a>
                " "
                <span class="badges">
                    {marks.into_iter().flatten().map(|look| view! { <Badge look /> }).collect_view()}
                </span>
                <div class="hint mt-1 flex flex-wrap gap-x-3">
                    <Ago at=taken_at />
                    <a class="link" href=format!("{}/snapshots/{generation}", application_path(id))>
                        "Download"
                    </a>
                    {pin}
                </div>
            </div>
            {rollback_button(visit, id, generation, "Roll back", Emphasis::Plain)}
        </li>
    }
    .into_any()
}

pub async fn download(visit: Visit, path: Result<Path<(String, i64)>, PathRejection>) -> Response {
    let Ok(Path((id, generation))) = path else { return crate::pages::not_found(visit).await };
    let objects = match visit.holdfast.snapshot(&visit.caller, &id, generation).await {
        Ok(objects) => objects,
        Err(error) => return visit.show(Some(Section::Applications), &[], || Err(error.into())),
    };
    let disposition = format!("attachment; filename=\"{id}-{generation}.yaml\"");
    let headers =
        [(CONTENT_TYPE, "application/yaml"), (CONTENT_DISPOSITION, &disposition), (CACHE_CONTROL, "no-store")];
    let heading = format!("# {id}, generation {generation}. Credentials are masked: applying this would replace them.");
    (headers, format!("{heading}\n{}", to_yaml(&objects))).into_response()
}
