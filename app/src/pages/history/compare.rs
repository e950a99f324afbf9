//! Two retained generations, side by side.

use axum::{extract::Path, response::Response};
use holdfast_model::history::{LinePair, ObjectComparison};
use leptos::prelude::*;
use serde::Deserialize;

use super::parts::{ObjectName, history_link};
use crate::{
    components::*,
    shell::{Screen, Section},
    text::capitalized,
    web::{Result, Visit},
};

#[derive(Clone, Copy, Deserialize)]
struct Sides {
    from: i64,
    to: i64,
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    let Visit { holdfast, caller, .. } = &visit;
    let found: Result<_> = async {
        let sides @ Sides { from, to } = visit.location.parse()?;
        Ok((sides, holdfast.history(caller, &id).await?, holdfast.compare(caller, &id, from, to).await))
    }
    .await;
    visit.show(Some(Section::Applications), &[], || {
        let (sides, history, compared) = found?;
        let retained: Vec<i64> = history.snapshots.iter().map(|snapshot| snapshot.generation).collect();
        let choice = |name: &str, label: &'static str, chosen: i64| {
            let options = options(&retained, |generation| format!("{label} generation {generation}"));
            view! { <Select name=name.to_owned() label options value=chosen.to_string() /> }
        };
        let choices = (choice("from", "From", sides.from), choice("to", "To", sides.to));
        let content = or_failure(compared.map(|objects| differences(objects, sides)).map_err(Into::into));
        let body = view! {
            <PageHeader title="Compare generations" parent=history_link(&id) />
            <Filters>{choices}</Filters>
            <div id="comparison" class="card">
                {content}
            </div>
        };
        Ok(Screen::new(format!("Generations of {}", history.name), body))
    })
}

fn differences(objects: Vec<ObjectComparison>, Sides { from, to }: Sides) -> AnyView {
    if objects.is_empty() {
        let detail = "Every resource is the same in both generations.";
        return view! { <Empty glyph=Glyph::Check title="No differences" detail /> }.into_any();
    }
    let object = |ObjectComparison { object, action, hunks }| {
        let label = object.to_string();
        let hunk = |lines: Vec<LinePair>| view! { <tbody>{lines.into_iter().map(row).collect_view()}</tbody> };
        view! {
            <li>
                <header>
                    <ObjectName object />
                    <span class="text-muted">{capitalized(action)}</span>
                </header>
                <table class="sides" aria-label=label>
                    <thead>
                        <tr>
                            <th scope="col">{format!("Generation {from}")}</th>
                            <th scope="col">{format!("Generation {to}")}</th>
                        </tr>
                    </thead>
                    {hunks.into_iter().map(hunk).collect_view()}
                </table>
            </li>
        }
    };
    view! { <ul class="objects">{objects.into_iter().map(object).collect_view()}</ul> }.into_any()
}

pub fn row(LinePair { before, after, differs }: LinePair) -> AnyView {
    let (before, after) = match differs {
        true => (
            before.map(|line| view! { <del>{line}</del> }).into_any(),
            after.map(|line| view! { <ins>{line}</ins> }).into_any(),
        ),
        false => (view! { <span>{before}</span> }.into_any(), view! { <span>{after}</span> }.into_any()),
    };
    view! {
        <tr>
            <td>{before}</td>
            <td>{after}</td>
        </tr>
    }
    .into_any()
}
