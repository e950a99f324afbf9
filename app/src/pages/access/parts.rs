//! What the access pages share.

use axum::response::Response;
use holdfast_model::access::{Action, Named, RoleStanding, UserState};
use holdfast_server::Topic;
use leptos::prelude::*;

use crate::{
    components::*,
    shell::{Screen, Section},
    web::{Result, Visit},
};

pub fn user_path(id: &str) -> String {
    format!("/access/users/{id}")
}

pub fn group_path(id: &str) -> String {
    format!("/access/groups/{id}")
}

pub fn role_path(id: &str) -> String {
    format!("/access/roles/{id}")
}

pub fn show(visit: &Visit, page: impl FnOnce() -> Result<Screen>) -> Response {
    visit.show(Some(Section::Access), &[Topic::Access], page)
}

/// One of the four lists. The tabs stay when the caller may not see it, as they may see another.
pub fn show_list(visit: &Visit, title: &str, buttons: AnyView, list: impl FnOnce() -> Result<AnyView>) -> Response {
    show(visit, || {
        let tabs = [
            ("Users", "/access"),
            ("Groups", "/access/groups"),
            ("Roles", "/access/roles"),
            ("Categories", "/access/categories"),
        ];
        let tabs = tabs.map(|(label, path)| (label, path.to_owned())).to_vec();
        let screen = |content: AnyView| {
            let body = view! {
                <PageHeader title="Access" summary="Who may use Holdfast, and for what".into_any()>
                    {buttons}
                </PageHeader>
                <div>
                    <Tabs label="Access" tabs />
                </div>
                {content}
                <RevealDialog />
            };
            Screen::new(title, body)
        };
        Ok(match list() {
            Ok(content) => screen(content),
            Err(refusal) => screen(view! { <Failure refusal=refusal.clone() /> }.into_any()).refusing(refusal),
        })
    })
}

/// Links to some of them, and the number of the rest.
pub fn links(named: &[Named], path: fn(&str) -> String, at_most: usize) -> AnyView {
    let link = |(position, Named { id, name }): (usize, &Named)| {
        (
            (position > 0).then_some(", "),
            view! {
                <a class="link" href=path(id)>
                    {name.clone()}
                </a>
            },
        )
    };
    let rest = named.len().checked_sub(at_most).filter(|rest| *rest > 0).map(|rest| format!(" and {rest} more"));
    let none = named.is_empty().then(|| view! { <span class="text-muted">"None"</span> });
    (named.iter().take(at_most).enumerate().map(link).collect_view(), rest, none).into_any()
}

pub fn new_button(visit: &Visit, label: &'static str, path: fn(&str) -> String, needs: Action) -> AnyView {
    let (press, refusal) = (Press::Visit(path("new")), visit.obstacle(needs));
    view! { <Button label press glyph=Glyph::Plus emphasis=Emphasis::Primary refusal /> }.into_any()
}

impl State for UserState {
    fn look(&self) -> Look {
        match self {
            Self::Active => Look::new(Tone::Good, Glyph::Check, "Active"),
            Self::Invited => Look::new(Tone::Accent, Glyph::Dashed, "Invited"),
            Self::Suspended => Look::new(Tone::Warn, Glyph::Ban, "Suspended"),
        }
    }
}

impl State for RoleStanding {
    fn look(&self) -> Look {
        match self {
            Self::InForce => Look::new(Tone::Good, Glyph::Check, "Active"),
            Self::NotYet => Look::new(Tone::Accent, Glyph::Clock, "Not yet"),
            Self::Expired => Look::new(Tone::Neutral, Glyph::Clock, "Expired"),
            Self::Deprecated => Look::new(Tone::Warn, Glyph::Minus, "Deprecated"),
            Self::Deleted => Look::new(Tone::Neutral, Glyph::Cross, "Deleted"),
        }
    }
}
