//! Works through the jobs, one at a time and within the rate cap.

use std::{sync::Arc, time::Duration};

use holdfast_model::{
    ai::{RateCap, SummaryState},
    outbound::Failure,
    resources::AiSettings,
};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Job, provider};
use crate::{Error, Holdfast, Topic, live::Subject, now, queue::work_through};

const MOST_CACHED: usize = 2000;
const MOST_ATTEMPTS: u32 = 3;
/// After its last attempt a job rests this long. Then it is dropped, and the next reader starts another.
const REST: SignedDuration = SignedDuration::from_mins(15);

#[derive(Default)]
struct Pace {
    cap: RateCap,
    /// A 429 is meant for every job.
    paused_until: Option<Timestamp>,
}

pub async fn run(holdfast: Holdfast) {
    let (holdfast, pace, settings) = (&holdfast, &Mutex::<Pace>::default(), holdfast.exporter.config.changes());
    let forgetting = async {
        loop {
            settings.take().await;
            pace.lock().paused_until = None;
            holdfast.forget_summary_jobs();
        }
    };
    let work = |digest: Arc<str>| async move { attend(holdfast, &digest, pace).await };
    tokio::join!(forgetting, work_through(&holdfast.summaries.due, 1, work));
}

impl Holdfast {
    /// Open pages ask again, under the settings as they now are.
    pub(super) fn forget_summary_jobs(&self) {
        if !std::mem::take(&mut *self.summaries.jobs.lock()).is_empty() {
            self.topics.send(Topic::Summaries);
        }
    }
}

/// Returns when to look again.
async fn attend(holdfast: &Holdfast, digest: &Arc<str>, pace: &Mutex<Pace>) -> Option<Timestamp> {
    let jobs = &holdfast.summaries.jobs;
    let mut job = jobs.lock().get(digest)?.clone();
    let delay = advance(holdfast, digest, &mut job, pace).await;
    let next = delay.as_ref().map(|(_, at)| *at);
    match delay {
        // Not if it was forgotten meanwhile.
        Some((reason, retry_at)) => jobs.lock().get_mut(digest).into_iter().for_each(|own| {
            (own.failures, own.state) = (job.failures, SummaryState::Delayed { reason: reason.clone(), retry_at });
        }),
        None => drop(jobs.lock().remove(digest)),
    }
    holdfast.topics.send_about(Topic::Summaries, [Subject::Application(job.application_id)]);
    next
}

/// Returns why and until when the job waits, or nothing once it is over.
async fn advance(holdfast: &Holdfast, digest: &str, job: &mut Job, pace: &Mutex<Pace>) -> Option<(String, Timestamp)> {
    // A reader can miss the cache just before the answer is put there.
    let is_answered = matches!(holdfast.summaries.cache.get::<serde_json::Value>(digest).await, Ok(Some(_)));
    let settings = holdfast.config().spec.ai.clone();
    let is_wanted = settings.enabled && settings.destination().as_ref() == Ok(&job.destination);
    if is_answered || !is_wanted || job.failures >= MOST_ATTEMPTS {
        return None;
    }
    if let Some(until) = pace.lock().paused_until.filter(|until| now() < *until) {
        return Some(("the provider has asked for a pause".to_owned(), until));
    }
    let failure = match write(holdfast, digest, job, &settings, pace).await {
        Ok(()) => return None,
        Err(Setback::Capped(until)) => {
            return Some((format!("the cap of {} requests an hour is reached", settings.requests_per_hour), until));
        }
        Err(Setback::Failed(failure)) => failure,
    };
    tracing::warn!(%failure, "a summary was not written");
    let wait = failure.back_off(job.failures + 1);
    job.failures = if wait.is_some() { job.failures + 1 } else { MOST_ATTEMPTS };
    if let Failure::Status { code: 429, .. } = failure {
        pace.lock().paused_until = wait.map(|wait| now() + wait);
    }
    Some((failure.to_string(), now() + wait.filter(|_| job.failures < MOST_ATTEMPTS).unwrap_or(REST)))
}

enum Setback {
    Capped(Timestamp),
    Failed(Failure),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Failed(Failure::NotReady(error.to_string()))
    }
}

async fn write(
    holdfast: &Holdfast,
    digest: &str,
    job: &Job,
    settings: &AiSettings,
    pace: &Mutex<Pace>,
) -> Result<(), Setback> {
    let (cache, stored) = (&holdfast.summaries.cache, holdfast.ai_key(settings).await?);
    let key = job.destination.key(&stored).map_err(Error::from)?;
    pace.lock().cap.take(settings.requests_per_hour.unsigned_abs() as usize, now()).map_err(Setback::Capped)?;
    let patience = Duration::from_secs(settings.timeout_seconds.unsigned_abs().into());
    let summary = provider::ask(&job.destination, key, &job.prompt, patience).await.map_err(Setback::Failed)?;
    cache.put(digest, &summary).await?;
    for name in cache.names().await?.iter().skip(MOST_CACHED) {
        cache.delete(name).await?;
    }
    Ok(())
}
