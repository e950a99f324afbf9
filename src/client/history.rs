//! `holdfast history` and `holdfast diff`.

use anyhow::Result;
use clap::{Args, value_parser};
use holdfast_model::{
    history::{Cycle, HistoryView, Incident, LinePair, ObjectComparison, named},
    resources::ChangeClass,
};

use super::{
    Common,
    output::{lines, moment, note, table},
    target::resolve,
};
use crate::cli::one_of;

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast history checkout -n shop
  holdfast history checkout.shop --author alice --limit 5")]
pub struct HistoryArguments {
    /// An application's name or ID
    app: String,
    /// Part of a name
    #[arg(long)]
    author: Option<String>,
    /// Without it, every class but autoscaling
    #[arg(long, ignore_case = true, value_parser = one_of::<ChangeClass>())]
    class: Option<ChangeClass>,
    /// How many at most, newest first
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
    limit: u32,
    #[command(flatten)]
    common: Common,
}

pub async fn history(arguments: HistoryArguments, namespace: Option<&str>) -> Result<()> {
    let HistoryArguments { app, author, class, limit, common } = arguments;
    let api = common.server.connect()?;
    let id = resolve(&api, &app, namespace).await?;
    let history: HistoryView = api.get(&["applications", &id, "history"]).value().await?;
    let call = api.get(&["changes"]).with("application", &id).with("author", author).with("class", class);
    let found = call.list::<Cycle>(Some(limit)).await?;
    let row = |cycle: Cycle| {
        let snapshot = match history.snapshots.iter().find(|snapshot| snapshot.generation == cycle.generation) {
            Some(snapshot) if snapshot.pinned => "pinned",
            Some(_) => "kept",
            None if cycle.open => "pending",
            None => "",
        };
        let (when, by) = (moment(cycle.detected_at), named(&cycle.changed_by).unwrap_or_default());
        [cycle.generation.to_string(), when, cycle.class.to_string(), by, snapshot.to_owned(), cycle.summary]
    };
    let columns = ["Generation", "Time", "Class", "By", "Snapshot", "Summary"];
    common.output.show(&found.raw, || table("changes", &columns, found.value.into_iter().map(row)))?;
    if let Some(incident @ Incident { cause, .. }) = &history.incident
        && let Some(healthy) = history.way_back(incident)
    {
        note(format!(
            "Open incident: {cause}. To go back to when it was healthy: holdfast rollback {id} --to {healthy}"
        ));
    }
    Ok(())
}

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast diff checkout 3 5 -n shop
  holdfast diff checkout.shop 5 4 -o json")]
pub struct DiffArguments {
    /// An application's name or ID
    app: String,
    /// A generation that has a snapshot, as `holdfast history` lists them
    from: i64,
    /// Another one, earlier or later
    to: i64,
    #[command(flatten)]
    common: Common,
}

pub async fn diff(DiffArguments { app, from, to, common }: DiffArguments, namespace: Option<&str>) -> Result<()> {
    let api = common.server.connect()?;
    let id = resolve(&api, &app, namespace).await?;
    let found = api.get(&["applications", &id, "diff"]).with("from", from).with("to", to).reply::<Comparison>().await?;
    if found.value.items.is_empty() {
        note(format!("Generations {from} and {to} do not differ."));
    }
    let of_object = |ObjectComparison { object, hunks, .. }| {
        let heading = [format!("--- {object}, generation {from}"), format!("+++ {object}, generation {to}")];
        heading.into_iter().chain(hunks.into_iter().flat_map(|hunk| unified(&hunk)))
    };
    common.output.show(&found.raw, || lines(found.value.items.into_iter().flat_map(of_object)))
}

#[derive(serde::Deserialize)]
struct Comparison {
    items: Vec<ObjectComparison>,
}

fn unified(hunk: &[LinePair]) -> Vec<String> {
    let mut lines = vec!["@@".to_owned()];
    for run in hunk.chunk_by(|one, next| one.differs == next.differs) {
        let mark = if run.iter().any(|pair| pair.differs) { '-' } else { ' ' };
        lines.extend(run.iter().filter_map(|pair| Some(format!("{mark}{}", pair.before.as_ref()?))));
        lines.extend(
            run.iter().filter(|pair| pair.differs).filter_map(|pair| Some(format!("+{}", pair.after.as_ref()?))),
        );
    }
    lines
}
