//! One application's timeline, snapshots and rollbacks.

use axum::{extract::Path, response::Response};
use holdfast_model::access::Action;
use holdfast_model::{
    history::{HistoryView, RESTORABLE_FOR},
    resources::{ForceSync, ForceSyncPhase},
};
use holdfast_server::Topic;
use leptos::{prelude::*, server_fn::ServerFn};

use super::{
    actions, incident,
    parts::{application_tabs, rollback_button},
    rollbacks, snapshots, timeline,
};
use crate::{
    components::*,
    shell::{Screen, Section},
    web::Visit,
};

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    let (history, found) = tokio::join!(visit.holdfast.history(&visit.caller, &id), timeline::read(&visit, Some(&id)));
    visit.show(Some(Section::Applications), &[Topic::History], || {
        let (history, list) = (history?, timeline::list(&visit, found?, false));
        let (snapshots, rollbacks) = (snapshots::card(&visit, &history), rollbacks::card(&history));
        let body = view! {
            {header(&visit, &history)}
            {deleted(&visit, &history)}
            {rollbacks::latest(&visit, &history)}
            {incident::current(&visit, &history)}
            {timeline::filters(&visit, false)}
            <div id="columns" class="beside">
                <Card id="timeline" title="Timeline">
                    {list}
                </Card>
                <div id="aside" class="grid grid-cols-1 gap-4">
                    {snapshots}
                    {rollbacks}
                </div>
            </div>
        };
        Ok(Screen::new(format!("History of {}", history.name), body))
    })
}

fn header(visit: &Visit, history: &HistoryView) -> AnyView {
    let (id, refusal) = (history.id.to_string(), visit.obstacle_on(Action::SyncApplications, &history.id));
    let summary = view! {
        <code>{id.clone()}</code>
        {history.last_force_sync.clone().map(last_sync)}
    };
    let tabs = history.deleted_at.is_none().then(|| application_tabs(&id));
    view! {
        <PageHeader title=&*history.name parent=("Applications", "/applications") summary=summary.into_any()>
            {tabs}
            <Form action=actions::ForceSync::PATH class="contents">
                <Hidden name="id" value=id />
                <Button label="Force sync" glyph=Glyph::Turning refusal />
            </Form>
        </PageHeader>
    }
    .into_any()
}

fn last_sync(ForceSync { phase, completed_at, error, .. }: ForceSync) -> AnyView {
    let text = match phase {
        ForceSyncPhase::Queued => "Sync queued",
        ForceSyncPhase::Running => "Syncing",
        ForceSyncPhase::Completed => "Synced ",
        ForceSyncPhase::Failed => "Sync failed ",
    };
    view! {
        <span id="last-sync">
            {text}{completed_at.map(|at| view! { <Ago at /> })}{error.map(|error| format!(": {error}"))}
        </span>
    }
    .into_any()
}

fn deleted(visit: &Visit, history: &HistoryView) -> Option<AnyView> {
    let at = history.deleted_at?;
    // Deleting takes several steps, and the very last snapshot may be from halfway through.
    let whole = history.snapshots.iter().rfind(|snapshot| snapshot.healthy).or(history.snapshots.last());
    let offer = whole.map(|snapshot| {
        view! {
            <p>"It can be restored, namespace included, until "<Moment at=at + RESTORABLE_FOR />"."</p>
            <p class="mt-2">{rollback_button(visit, &history.id, snapshot.generation, "Restore", Emphasis::Primary)}</p>
        }
    });
    let banner = view! {
        <Banner id="deleted" tone=Tone::Warn title="This application was deleted">
            {offer}
        </Banner>
    };
    Some(banner.into_any())
}
