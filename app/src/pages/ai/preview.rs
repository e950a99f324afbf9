//! Exactly what a provider would be told about one application.

use holdfast_model::{
    ai::{Prompt, Subject},
    discovery::ApplicationQuery,
    history::ChangeQuery,
    paging::PageRequest,
};
use leptos::prelude::*;

use crate::{
    components::*,
    web::{Result, Visit},
};

const APPLICATIONS_OFFERED: usize = 50;
const CYCLES_SEARCHED: usize = 10;

pub struct Preview {
    offered: Vec<String>,
    prompts: Vec<(String, Prompt)>,
}

/// Of the application that the address names, or else the first. Of its generation likewise, or else its last change.
pub async fn read(Visit { holdfast, caller, location, .. }: &Visit) -> Result<Preview> {
    let listed =
        holdfast.applications(caller, &ApplicationQuery::default(), &PageRequest::first(APPLICATIONS_OFFERED))?;
    let offered: Vec<String> = listed.items.iter().map(|row| row.application.id.to_string()).collect();
    let named = Some(location.get("application").to_owned()).filter(|id| !id.is_empty());
    let Some(id) = named.or(offered.first().cloned()) else { return Ok(Preview { offered, prompts: Vec::new() }) };

    let query = ChangeQuery { application: id.clone(), ..ChangeQuery::default() };
    let cycles = holdfast.timeline(caller, &query, &PageRequest::first(CYCLES_SEARCHED)).await?.items;
    let last_change = cycles.iter().find(|cycle| !cycle.changes.is_empty()).map(|cycle| cycle.generation);
    let generation = location.get("generation").parse().ok().or(last_change);
    let subjects = [(format!("For the application {id}"), Subject::Application)]
        .into_iter()
        .chain(generation.map(|it| (format!("For its generation {it}"), Subject::Generation(it))))
        .chain([("For its open incident".to_owned(), Subject::Incident)]);
    let mut prompts = Vec::new();
    for (title, subject) in subjects {
        prompts.extend(holdfast.prompt(caller, &id, subject).await.ok().map(|prompt| (title, prompt)));
    }
    Ok(Preview { offered, prompts })
}

pub fn card(preview: Result<Preview>) -> AnyView {
    let content = or_failure(preview.map(content));
    view! {
        <Card id="preview" title="What the model is told">
            {content}
        </Card>
    }
    .into_any()
}

fn content(Preview { offered, prompts }: Preview) -> AnyView {
    let prompt = |(title, Prompt { instructions, facts })| {
        view! {
            <section class="prompt grid grid-cols-1 gap-1.5">
                <h3 class="font-medium">{title}</h3>
                <pre>{instructions}</pre>
                <pre>{facts}</pre>
            </section>
        }
    };
    let empty = prompts.is_empty().then(|| {
        view! { <Empty glyph=Glyph::Cube title="Nothing to show" detail="There is no application to describe." /> }
    });
    let options = options(&offered, String::clone);
    view! {
        <div class="grid grid-cols-1 gap-4 p-4">
            <p class="text-muted">
                "Each summary is one request with these two messages and nothing else. Values of Secrets, ConfigMaps "
                "and environment variables are never in them. Looking here sends nothing."
            </p>
            <Filters>
                <FilterSelect name="application" label="Application" any="The first application" options />
            </Filters>
            {prompts.into_iter().map(prompt).collect_view()}
            {empty}
        </div>
    }
    .into_any()
}
