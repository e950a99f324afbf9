//! Reading summaries. Whoever may see the subject may see its summary.

use std::sync::Arc;

use holdfast_model::{
    access::{Action, Caller},
    ai::{Prompt, Subject, SummaryState},
    history::Incident,
};

use super::Job;
use crate::{Error, Holdfast, Result};

const MOST_JOBS: usize = 100;

impl Holdfast {
    /// It never waits for the provider: a summary that is not there yet is written in the background.
    pub async fn summary(&self, caller: &Caller, id: &str, subject: Subject) -> Result<SummaryState> {
        self.require_on_application(caller, Action::ViewApplications, id)?;
        let config = self.config();
        if !config.spec.ai.enabled {
            return Ok(SummaryState::Off);
        }
        let (prompt, is_final) = self.prompt_as_it_stands(caller, id, subject).await?;
        let destination = match config.spec.ai.destination() {
            Ok(destination) => destination,
            Err(error) => {
                return Ok(SummaryState::Unavailable { reason: format!("the settings are at fault: {error}") });
            }
        };
        if !is_final {
            return Ok(SummaryState::Pending);
        }
        let digest: Arc<str> = prompt.digest(&destination).into();
        if let Some(summary) = self.summaries.cache.get(&digest).await? {
            return Ok(SummaryState::Ready(summary));
        }
        let mut jobs = self.summaries.jobs.lock();
        if let Some(job) = jobs.get(&digest) {
            return Ok(job.state.clone());
        }
        if jobs.len() >= MOST_JOBS {
            return Ok(SummaryState::Unavailable {
                reason: format!("{MOST_JOBS} others are waiting; come back later"),
            });
        }
        jobs.insert(
            digest.clone(),
            Job { application_id: id.into(), prompt, destination, failures: 0, state: SummaryState::Pending },
        );
        self.summaries.due.extend([digest]);
        Ok(SummaryState::Pending)
    }

    /// Exactly what a provider would be told. It works while summaries are off, and sends nothing.
    pub async fn prompt(&self, caller: &Caller, id: &str, subject: Subject) -> Result<Prompt> {
        caller.reach(Action::ViewApplications)?;
        Ok(self.prompt_as_it_stands(caller, id, subject).await?.0)
    }

    /// Also whether it is final, which that of an open cycle is not.
    async fn prompt_as_it_stands(&self, caller: &Caller, id: &str, subject: Subject) -> Result<(Prompt, bool)> {
        match subject {
            Subject::Application => {
                let application = self.application(caller, id)?.application;
                Ok((Prompt::of_application(&application, &self.discovery.index.read()), true))
            }
            Subject::Incident => {
                let incident = self.history(caller, id).await?.incident;
                let incident = incident.ok_or_else(|| Error::not_found("open incident of the application", id))?;
                Ok((self.incident_prompt(caller, id, &incident).await?, true))
            }
            Subject::Generation(generation) => {
                let cycle = self.change(caller, id, generation).await?;
                match &cycle.incident {
                    Some(incident) => Ok((self.incident_prompt(caller, id, incident).await?, true)),
                    None if cycle.changes.is_empty() => {
                        Err(Error::not_found("change in generation", &generation.to_string()))
                    }
                    None => Ok((Prompt::of_change(&cycle), !cycle.open)),
                }
            }
        }
    }

    async fn incident_prompt(&self, caller: &Caller, id: &str, incident: &Incident) -> Result<Prompt> {
        let suspect = match &incident.suspect {
            Some(suspect) => match self.change(caller, id, suspect.generation).await {
                Err(Error::NotFound { .. }) => None,
                found => Some(found?),
            },
            None => None,
        };
        Ok(Prompt::of_incident(id, incident, suspect.as_deref()))
    }
}
