//! Rollbacks that are under way or done.

use holdfast_model::access::Action;
use holdfast_model::{
    history::HistoryView,
    resources::{HealthStatus, RollbackEntry, RollbackProgress, RollbackStatus},
};
use jiff::SignedDuration;
use leptos::{prelude::*, server_fn::ServerFn};

use super::{actions::AbortRollback, parts::rollback_button};
use crate::{components::*, text::capitalized, web::Visit};

const NEWS_FOR: SignedDuration = SignedDuration::from_mins(15);

impl State for RollbackStatus {
    fn look(&self) -> Look {
        match self {
            Self::Pending => Look::new(Tone::Accent, Glyph::Clock, "Pending"),
            Self::InProgress => Look::new(Tone::Accent, Glyph::Turning, "In progress"),
            Self::Success => Look::new(Tone::Good, Glyph::Check, "Succeeded"),
            Self::Failed => Look::new(Tone::Bad, Glyph::Cross, "Failed"),
            Self::Aborted => Look::new(Tone::Warn, Glyph::Ban, "Aborted"),
        }
    }
}

/// The rollback that is under way, or that has just ended.
pub fn latest(visit: &Visit, history: &HistoryView) -> Option<AnyView> {
    let just_ended = history.rollbacks.last().filter(|it| it.completed_at.is_some_and(|at| visit.now < at + NEWS_FOR));
    // Whatever has gone wrong since is the news now.
    let trouble_since = history.deleted_at.or(history.incident.as_ref().map(|incident| incident.since));
    let just_ended = just_ended.filter(|entry| entry.completed_at > trouble_since);
    let entry = history.rollbacks.iter().find(|entry| entry.is_unfinished()).or(just_ended)?;
    let target = entry.target_generation;
    let title = match entry.status {
        RollbackStatus::Pending | RollbackStatus::InProgress => format!("Rolling back to generation {target}"),
        RollbackStatus::Success => format!("Rolled back to generation {target}"),
        RollbackStatus::Failed => format!("The rollback to generation {target} failed"),
        RollbackStatus::Aborted => format!("The rollback to generation {target} was aborted"),
    };
    let is_ailing = entry.health.is_some_and(|health| health < HealthStatus::Progressing);
    let tone = if is_ailing { Tone::Warn } else { entry.status.look().tone };
    let RollbackProgress { done, total } = entry.progress.unwrap_or_default();
    let bar = entry
        .is_unfinished()
        .then(|| view! { <progress aria-label="Progress" value=done max=total.max(1)></progress> });
    let action = match entry.undo_generation {
        _ if entry.is_unfinished() => Some(abort_button(visit, &history.id)),
        Some(undo) if done > 0 => Some(rollback_button(visit, &history.id, undo, "Undo", Emphasis::Plain)),
        _ => None,
    };
    let (outcome, left) = (outcome(entry), entry.left.clone());
    let banner = view! {
        <Banner id="rollback" tone title>
            <p>{outcome}</p>
            {left.into_iter().map(|left| view! { <p class="hint">"Left alone: "{left}</p> }).collect_view()}
            <div class="mt-2 flex items-center gap-3 empty:hidden">{bar}{action}</div>
        </Banner>
    };
    Some(banner.into_any())
}

fn abort_button(visit: &Visit, id: &str) -> AnyView {
    let (id, refusal) = (id.to_owned(), visit.obstacle_on(Action::RollBack, id));
    view! {
        <Form action=AbortRollback::PATH class="contents">
            <Hidden name="id" value=id />
            <Button label="Abort" refusal />
        </Form>
    }
    .into_any()
}

fn outcome(entry: &RollbackEntry) -> String {
    let progress = match entry.progress {
        Some(RollbackProgress { total: 0, .. }) => "Nothing needed changing.".to_owned(),
        Some(RollbackProgress { done, total }) => format!("{done} of {total} changed."),
        None if entry.is_unfinished() => "Checking with a dry run.".to_owned(),
        None => "Nothing was changed.".to_owned(),
    };
    let health = entry.health.map(|health| match health {
        HealthStatus::Healthy => "The application became healthy.".to_owned(),
        HealthStatus::Progressing => "Waiting for the application to become healthy.".to_owned(),
        other => format!("The application did not become healthy: it is {other}."),
    });
    let error = entry.error.as_ref().map(|error| capitalized(error.trim_end_matches('.')) + ".");
    error.into_iter().chain([progress]).chain(health).collect::<Vec<_>>().join(" ")
}

pub fn card(history: &HistoryView) -> Option<AnyView> {
    let item = |entry: &RollbackEntry| {
        let overrode = entry.override_reason.as_ref().map(|why| format!("Override: {why}"));
        let lines = entry.reason.clone().into_iter().chain(overrode).chain([outcome(entry)]);
        view! {
            <li>
                <div>
                    <p class="font-medium">{format!("To generation {}", entry.target_generation)}</p>
                    <p class="hint">
                        {entry.requested_by.as_ref().map(|name| format!("{name} · "))}
                        {entry.requested_at.map(|at| view! { <Ago at /> })}
                    </p>
                    {lines.map(|line| view! { <p class="hint">{line}</p> }).collect_view()}
                </div>
                <Badge look=entry.status.look() />
            </li>
        }
        .into_any()
    };
    let items: Vec<AnyView> = history.rollbacks.iter().rev().map(item).collect();
    (!items.is_empty()).then(|| {
        view! {
            <Card id="rollbacks" title="Rollbacks">
                <ul class="items">{items}</ul>
            </Card>
        }
        .into_any()
    })
}
