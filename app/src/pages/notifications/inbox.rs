use axum::response::Response;
use holdfast_model::{
    notifications::{InboxEntry, InboxQuery},
    paging::PageRequest,
    resources::NotificationKind,
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::actions::MarkRead;
use crate::{
    components::*,
    shell::Screen,
    web::{Paged, Visit},
};

pub async fn page(visit: Visit) -> Response {
    let Visit { holdfast, caller, .. } = &visit;
    visit.show(None, &[], || {
        let query: InboxQuery = visit.location.parse()?;
        let Paged { items, position } = visit.paged(|paging| holdfast.inbox(caller, &query, paging))?;
        let unread = InboxQuery { unread: true, ..InboxQuery::default() };
        let newest_unread = holdfast.inbox(caller, &unread, &PageRequest::first(1))?.items.pop();
        let content = if position.total > 0 {
            view! {
                <ul class="items inbox" aria-label="Notifications">
                    {items.into_iter().map(entry).collect_view()}
                </ul>
                <Pager position />
            }
            .into_any()
        } else if query == InboxQuery::default() {
            let detail = "Approvals, freezes, incidents and rollbacks that concern you show here as they happen.";
            view! { <Empty glyph=Glyph::Bell title="No notifications" detail /> }.into_any()
        } else if query == unread {
            view! { <Empty glyph=Glyph::Check title="Nothing unread" detail="You have seen it all." /> }.into_any()
        } else {
            no_match()
        };
        let kinds = options(NotificationKind::VARIANTS, |kind| kind.look().label);
        let states = vec![("true".to_owned(), "Unread".to_owned())];
        let body = view! {
            <PageHeader title="Notifications" summary="What concerns you, newest first".into_any()>
                {newest_unread.map(|newest| mark("Mark all read", "up_to", newest.id))}
            </PageHeader>
            <Filters>
                <FilterSelect name="kind" label="Kind" any="Any kind" options=kinds />
                <FilterSelect name="unread" label="State" any="Read or not" options=states />
            </Filters>
            {list_card(content)}
        };
        Ok(Screen::new("Notifications", body))
    })
}

fn mark(label: &'static str, name: &'static str, id: u64) -> AnyView {
    view! {
        <Form action=MarkRead::PATH class="shrink-0">
            <Hidden name value=id.to_string() />
            <Button label />
        </Form>
    }
    .into_any()
}

fn entry(InboxEntry { id, kind, at, title, detail, path, read }: InboxEntry) -> AnyView {
    let Look { tone, glyph, label } = kind.look();
    view! {
        <li id=format!("notification-{id}") class=format!("{} {}", tone.class(), if read { "" } else { "unread" })>
            <Icon glyph />
            <div>
                <a class=if read { "hover:text-accent" } else { "name" } href=path>
                    {title}
                </a>
                <p class="text-muted">{detail}</p>
                <p class="hint">{label}" · "<Ago at /></p>
            </div>
            {(!read).then(|| mark("Mark read", "id", id))}
        </li>
    }
    .into_any()
}
