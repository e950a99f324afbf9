//! One rollback, from its entry to its outcome. Every stage can be repeated, which is how it resumes after a crash.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use holdfast_model::{
    access::Actor,
    history::Underway,
    resources::{ApplicationAsResource, HealthStatus, RollbackEntry, RollbackProgress, RollbackStatus},
    rollback::Verb,
};
use jiff::SignedDuration;

use super::{
    exemptions,
    objects::{self, Manner},
    rehearsal::Rehearsal,
    stranded,
};
use crate::{Error, Holdfast, Result, discovery::Expectation, exporter::last_manager, history::Session, now};

const MOST_LEFT_LISTED: usize = 20;
const MAX_ERROR_CHARACTERS: usize = 1000;
const EXEMPTION_PATIENCE: SignedDuration = SignedDuration::from_secs(45);
/// Writing the progress after every step would take longer than the steps do.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
const EXEMPTION_CHECK: Duration = Duration::from_millis(300);

struct Run<'a> {
    holdfast: &'a Holdfast,
    id: &'a Arc<str>,
    /// Its progress may be ahead of what is stored.
    entry: RollbackEntry,
    requester: Actor,
    written: Vec<Expectation>,
}

/// Carries out the application's next rollback. An error means that its outcome could not be recorded.
pub async fn next(holdfast: &Holdfast, id: &Arc<str>) -> Result<()> {
    let mut writer = Actor::Unknown;
    let resource = holdfast.exporter.applications.update(id, |resource| {
        // Claiming rewrites the list, and with that the record of who wrote it.
        writer = last_manager(resource);
        claim(resource);
        Ok(())
    });
    let resource = resource.await?;
    let Some(position) = resource.spec.next_rollback() else { return Ok(()) };
    let entry = resource.spec.rollbacks[position].clone();
    let requester = entry.requested_by.clone().map_or(writer, Actor::User);
    let mut run = Run { holdfast, id, entry, requester, written: Vec::new() };
    let outcome = if run.entry.override_reason.is_some() {
        let _alone = holdfast.rollbacks.passage.write().await;
        let outcome = run.restore().await;
        exemptions::revoke_all(holdfast, id).await?;
        outcome
    } else {
        let _among_others = holdfast.rollbacks.passage.read().await;
        run.restore().await
    };
    run.conclude(outcome).await
}

fn claim(resource: &mut ApplicationAsResource) {
    let spec = &mut resource.spec;
    spec.drop_old_rollbacks();
    let Some(position) = spec.next_rollback() else { return };
    // What becomes of the application from here on is no longer an earlier rollback's doing.
    for earlier in &mut spec.rollbacks {
        earlier.health.take_if(|health| *health == HealthStatus::Progressing);
    }
    let entry = &mut spec.rollbacks[position];
    if entry.status == RollbackStatus::Pending || entry.id.is_none() {
        (entry.status, entry.id) = (RollbackStatus::InProgress, Some(uuid::Uuid::new_v4().to_string()));
        (entry.error, entry.undo_generation, entry.progress, entry.completed_at) = (None, None, None, None);
        entry.requested_at.get_or_insert_with(now);
    }
}

impl<'a> Run<'a> {
    async fn restore(&mut self) -> Result<()> {
        let rehearsal = self.rehearse().await?;
        let undo = self.snapshot_first().await?;
        let preview = &rehearsal.preview;
        let done_before = self.entry.progress.map_or(0, |progress| progress.done);
        let total = done_before + i32::try_from(preview.taken().count()).unwrap_or_default();
        self.entry.progress = Some(RollbackProgress { done: done_before, total });
        self.note(|entry| {
            (entry.undo_generation, entry.left) = (undo, preview.left().take(MOST_LEFT_LISTED).collect())
        })
        .await?;
        for namespace in &preview.missing_namespaces {
            self.check_wanted()?;
            let metadata = rehearsal.chronicle.namespaces.get(namespace);
            objects::create_namespace(self.holdfast, namespace, metadata, Manner::ForReal).await?;
        }
        // What goes into a new namespace could not be tried before, and a plan may cover it.
        let rehearsal = if preview.missing_namespaces.is_empty() { rehearsal } else { self.rehearse().await? };
        let mut noted_at = Instant::now();
        for (step, done) in rehearsal.preview.taken().zip(done_before + 1..) {
            self.check_wanted()?;
            let version = rehearsal.take(step, Manner::ForReal).await?;
            let version =
                version.map_err(|obstacle| Error::Refused(format!("{}: {}", step.object, obstacle.message)))?;
            if version.is_some() || step.verb == Verb::Remove {
                self.written.push((step.object.clone(), version));
            }
            self.entry.progress = Some(RollbackProgress { done, total: total.max(done) });
            if noted_at.elapsed() >= PROGRESS_INTERVAL {
                self.note(|_| {}).await?;
                noted_at = Instant::now();
            }
            if step.may_strand_pods()
                && let Err(error) = stranded::replace_pods(self.holdfast, self.id, &step.object).await
            {
                self.note(|entry| entry.left.push(format!("{}: delete its stuck pods by hand: {error}", step.object)))
                    .await?;
            }
        }
        Ok(())
    }

    /// Returns once the dry run passes. With an override, each plan that refuses is given an exemption.
    async fn rehearse(&mut self) -> Result<Rehearsal<'a>> {
        let (deadline, mut exempted) = (now() + EXEMPTION_PATIENCE, Vec::new());
        loop {
            let RollbackEntry { target_generation, include, override_reason, .. } = &self.entry;
            let rehearsal = Rehearsal::hold(self.holdfast, None, self.id, *target_generation, include).await?;
            let why = override_reason.as_ref().filter(|_| now() < deadline);
            if let Some(refusal) = rehearsal.preview.refusal(why.is_some()) {
                return Err(Error::Refused(refusal));
            }
            let plans: Vec<String> = rehearsal.preview.obstacles().filter_map(|(_, it)| it.plan_id.clone()).collect();
            let Some(why) = why.filter(|_| !plans.is_empty()) else { return Ok(rehearsal) };
            for plan_id in plans {
                if !exempted.contains(&plan_id) {
                    exemptions::grant(self.holdfast, &plan_id, self.id, &self.requester.to_string(), why).await?;
                    exempted.push(plan_id);
                }
            }
            tokio::time::sleep(EXEMPTION_CHECK).await;
            self.check_wanted()?;
        }
    }

    /// Stores the state as it is, and has all that follows join one cycle. Returns the generation that undoes it.
    async fn snapshot_first(&self) -> Result<Option<i64>> {
        let mut session = Session::open(self.holdfast, self.id).await?;
        if session.chronicle.rollback.is_none() {
            session.compare(true).await?;
            session.secure_current().await?;
            let chronicle = &mut session.chronicle;
            let latest = chronicle.snapshots.last().filter(|_| chronicle.deleted_at.is_none());
            chronicle.undo = self.entry.undo_generation.or(latest.map(|snapshot| snapshot.generation));
            chronicle.rollback = Some(Underway {
                id: self.entry.id.clone().unwrap_or_default(),
                target: self.entry.target_generation,
                requested_by: self.requester.clone(),
                reason: self.entry.reason.clone(),
                complete: false,
            });
        }
        let undo = session.chronicle.undo;
        session.commit().await.map(|_| undo)
    }

    async fn conclude(&mut self, outcome: Result<()>) -> Result<()> {
        // The cycle is made from the index, so that has to show the writes first.
        self.holdfast.discovery.laggard(&self.written).await;
        if self.holdfast.history.summary(self.id).is_some_and(|summary| summary.rollback.is_some()) {
            close_cycle(self.holdfast, self.id, outcome.is_ok()).await?;
        }
        let error = outcome.err().map(|error| error.to_string().chars().take(MAX_ERROR_CHARACTERS).collect::<String>());
        self.note(|entry| {
            entry.completed_at = Some(now());
            match (entry.status, &error) {
                (RollbackStatus::InProgress, None) => {
                    (entry.status, entry.health) = (RollbackStatus::Success, Some(HealthStatus::Progressing));
                }
                (RollbackStatus::InProgress, Some(_)) => {
                    (entry.status, entry.error) = (RollbackStatus::Failed, error.clone());
                }
                _ => {}
            }
        })
        .await?;
        if let Some(resource) = self.holdfast.exporter.applications.get(self.id) {
            let RollbackEntry { status, target_generation, error, .. } = &self.entry;
            let note = format!("To generation {target_generation}. {}", error.as_deref().unwrap_or_default());
            let is_trouble = *status != RollbackStatus::Success;
            self.holdfast.announce(&*resource, is_trouble, format!("Rollback{status:?}"), note.trim_end());
        }
        Ok(())
    }

    /// Changes the entry, and learns what others have done to it. One that was removed counts as aborted.
    async fn note(&mut self, change: impl Fn(&mut RollbackEntry) + Sync) -> Result<()> {
        let (own_id, progress) = (self.entry.id.clone(), self.entry.progress);
        let write = self.holdfast.exporter.applications.update(self.id, |resource| {
            for entry in resource.spec.rollbacks.iter_mut().filter(|entry| entry.id == own_id) {
                entry.progress = progress;
                change(entry);
            }
            Ok(())
        });
        let resource = write.await?;
        match resource.spec.rollbacks.iter().find(|entry| entry.id == own_id) {
            Some(entry) => self.entry = entry.clone(),
            None => self.entry.status = RollbackStatus::Aborted,
        }
        Ok(())
    }

    fn check_wanted(&self) -> Result<()> {
        let resource = self.holdfast.exporter.applications.require(self.id)?;
        let is_running =
            |entry: &RollbackEntry| entry.id == self.entry.id && entry.status == RollbackStatus::InProgress;
        match resource.spec.rollbacks.iter().any(is_running) {
            true => Ok(()),
            false => Err(Error::Refused("the rollback was aborted".into())),
        }
    }
}

/// Records what a rollback has changed as one cycle.
pub async fn close_cycle(holdfast: &Holdfast, id: &Arc<str>, complete: bool) -> Result<()> {
    let mut session = Session::open(holdfast, id).await?;
    session.chronicle.rollback.iter_mut().for_each(|rollback| rollback.complete = complete);
    session.compare(true).await?;
    session.chronicle.rollback = None;
    session.commit().await?;
    // The recorder has left the application's health alone meanwhile.
    holdfast.discovery.changes.send(id.clone());
    Ok(())
}
