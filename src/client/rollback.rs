//! `holdfast rollback`.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use holdfast_model::{
    discovery::ObjectRef,
    history::{FieldChange, HistoryView},
    resources::{RollbackEntry, RollbackStatus},
    rollback::{Choice, RollbackPreview, RollbackRequest, Step, Verb},
};
use serde_json::json;

use super::{
    Common,
    api::Api,
    output::{Progress, lines, note},
    target::resolve,
};

const POLL: Duration = Duration::from_millis(50);

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast rollback checkout -n shop --to 4 --dry-run
  holdfast rollback checkout -n shop --to 4 --reason 'errors since 1.8'
  holdfast rollback checkout.shop --to 4 --include ConfigMap/shop/flags")]
pub struct Arguments {
    /// An application's name or ID
    app: String,
    /// A generation that has a snapshot, as `holdfast history` lists them
    #[arg(long, value_name = "GENERATION")]
    to: i64,
    /// Show what would change, and fail if it cannot work
    #[arg(long)]
    dry_run: bool,
    /// Also remove or restore an object that the dry run leaves alone
    #[arg(long, value_name = "KIND/NAMESPACE/NAME")]
    include: Vec<ObjectRef>,
    /// Kept in the history
    #[arg(long)]
    reason: Option<String>,
    /// Pass a freeze, for this reason; it goes into the plan's report
    #[arg(long, value_name = "REASON")]
    override_freeze: Option<String>,
    /// Return once it is queued
    #[arg(long, conflicts_with = "dry_run")]
    no_wait: bool,
    #[command(flatten)]
    common: Common,
}

pub async fn run(arguments: Arguments, namespace: Option<&str>) -> Result<()> {
    let Arguments { app, to, dry_run, include, reason, override_freeze, no_wait, common } = arguments;
    let api = common.server.connect()?;
    let id = resolve(&api, &app, namespace).await?;
    let request = RollbackRequest { target_generation: to, include, reason, override_reason: override_freeze };
    let preview = api.post(&["applications", &id, "rollbacks", "preview"], &request).reply::<RollbackPreview>().await?;
    let is_a_step = |object: &&ObjectRef| preview.value.steps.iter().any(|step| step.object == **object);
    if let Some(stray) = request.include.iter().find(|object| !is_a_step(object)) {
        bail!("--include: {stray} is not among the differences; --dry-run lists them");
    }
    preview.value.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    if dry_run {
        common.output.show(&preview.raw, || describe(&preview.value))?;
        return preview.value.refusal(request.override_reason.is_some()).map_or(Ok(()), |refusal| bail!(refusal));
    }
    let mut entry: RollbackEntry = api.post(&["applications", &id, "rollbacks"], &request).value().await?;
    if !no_wait {
        entry = follow(&api, &id, &entry)
            .await
            .map_err(|error| anyhow!("the rollback has started, but how it ends is not known: {error}"))?;
    }
    let RollbackEntry { status, undo_generation, left, error, .. } = &entry;
    let is_failure = matches!(status, RollbackStatus::Failed | RollbackStatus::Aborted);
    let undo = undo_generation.map(|generation| format!("To undo it: holdfast rollback {id} --to {generation}"));
    let outcome = match status {
        RollbackStatus::Success => Some(format!("Rolled {id} back to generation {to}.")),
        _ => (!is_failure).then(|| format!("The rollback of {id} to generation {to} is queued.")),
    };
    let left = left.iter().map(|left| format!("Left alone: {left}"));
    common.output.show(&json!(entry), || lines(outcome.into_iter().chain(left).chain(undo)))?;
    if is_failure {
        bail!("the rollback did not finish: {}", error.as_deref().unwrap_or("it was aborted"));
    }
    Ok(())
}

async fn follow(api: &Api, id: &str, asked: &RollbackEntry) -> Result<RollbackEntry> {
    let progress = Progress::new();
    loop {
        let history: HistoryView = api.get(&["applications", id, "history"]).value().await?;
        let entry = history.rollbacks.into_iter().rfind(|entry| entry.requested_at == asked.requested_at);
        let entry = entry.context("it is no longer listed")?;
        if !entry.is_unfinished() {
            return Ok(entry);
        }
        let count = entry
            .progress
            .filter(|at| at.done > 0)
            .map(|at| format!(": {} of {} objects", at.done, at.total))
            .unwrap_or_default();
        progress.say(format!("Rolling back {id}{count}"));
        tokio::time::sleep(POLL).await;
    }
}

fn describe(preview: &RollbackPreview) -> String {
    if preview.steps.is_empty() {
        return format!("Nothing differs from generation {}.", preview.target_generation);
    }
    let namespaces = preview.missing_namespaces.iter().map(|namespace| format!("create Namespace {namespace}"));
    lines(namespaces.chain(preview.steps.iter().flat_map(describe_step)))
}

fn describe_step(step: &Step) -> Vec<String> {
    let Step { object, verb, choice, note, fields, obstacle, .. } = step;
    let verb = match verb {
        _ if !step.is_taken() => "leave",
        Verb::Create => "create",
        Verb::Update => "update",
        Verb::Remove => "remove",
    };
    let field = |FieldChange { path, before, after }: &FieldChange| {
        let [before, after] = [before, after].map(|value| value.as_deref().unwrap_or("(none)"));
        format!("{path}: {before} → {after}")
    };
    let details = (fields.iter().filter(|_| step.is_taken()).map(field))
        .chain(note.clone())
        .chain((*choice == Choice::Unticked).then(|| format!("to take it along: --include {}", object.key())))
        .chain(obstacle.iter().map(|obstacle| format!("refused: {}", obstacle.message)));
    [format!("{verb} {object}")].into_iter().chain(details.map(|detail| format!("  {detail}"))).collect()
}
