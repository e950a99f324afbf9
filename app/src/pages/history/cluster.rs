//! The timeline of every application.

use axum::response::Response;
use holdfast_model::history::DeletedApplication;
use holdfast_server::Topic;
use leptos::prelude::*;

use super::{parts::history_path, timeline};
use crate::{
    components::*,
    shell::{Screen, Section},
    web::{Paged, Result, Visit},
};

pub async fn page(visit: Visit) -> Response {
    let found = timeline::read(&visit, None).await;
    visit.show(Some(Section::Changes), &[Topic::History], || {
        let (list, deleted) = (timeline::list(&visit, found?, true), deleted(&visit)?);
        let body = view! {
            <PageHeader title="Changes" summary="What changed in the cluster, and who changed it".into_any() />
            {timeline::filters(&visit, true)}
            <div id="columns" class="beside">
                <section id="timeline" class="card" aria-label="Timeline">
                    {list}
                </section>
                {deleted}
            </div>
        };
        Ok(Screen::new("Changes", body))
    })
}

fn deleted(visit: &Visit) -> Result<Option<AnyView>> {
    let Paged { items, position } = visit.page_of("deleted", visit.holdfast.deleted_applications(&visit.caller)?);
    let item = |DeletedApplication { id, deleted_at }| {
        view! {
            <li>
                <div>
                    <a class="name" href=history_path(&id)>
                        {id.clone()}
                    </a>
                    <p class="hint">"Deleted "<Ago at=deleted_at />", and restorable"</p>
                </div>
            </li>
        }
    };
    Ok((!items.is_empty()).then(|| {
        view! {
            <Card id="deleted" title="Deleted applications">
                <ul class="items">{items.into_iter().map(item).collect_view()}</ul>
                <Pager position anchor="deleted" />
            </Card>
        }
        .into_any()
    }))
}
