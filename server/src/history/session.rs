//! One turn at an application's chronicle: read it, bring it up to date, change it, commit it.

use std::sync::Arc;

use holdfast_model::{
    history::{Chronicle, Cycle},
    resources::HealthStatus,
};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::MutexGuard;

use super::{
    Summary, Tracked,
    archive::Packed,
    capture::{Capture, Sight},
    evidence, freezes,
    recorder::is_trouble,
    salvage,
};
use crate::{Holdfast, Result, Topic, live::Subject, now};

/// The subject of the notice that says why nothing is being stored.
pub const WRITING: &str = "Writing the history";
/// No watch says when a member that was out of sight turns out to be gone.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(15);

/// Dropping it without [`Self::commit`] leaves the stored history as it was.
pub struct Session<'a> {
    pub(super) holdfast: &'a Holdfast,
    pub chronicle: Chronicle,
    pub(super) stored: Option<Chronicle>,
    pub(super) tracked: Tracked,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> Session<'a> {
    pub async fn open(holdfast: &'a Holdfast, id: &Arc<str>) -> Result<Self> {
        let history = &holdfast.history;
        let turn = history.turn(id).await;
        let (chronicle, is_stored) = salvage::load(holdfast, id).await?;
        let mut tracked = history.tracked(id);
        if !is_stored {
            tracked.recorded = None;
        } else if tracked.summary.is_none() {
            tracked.summary = Some(Summary::of(&chronicle).into());
            history.track(id, tracked.clone());
            history.changes.send(id.clone());
            // Holdfast may have stopped between storing a cycle and reporting it.
            freezes::report(holdfast, &chronicle.recent).await;
        }
        let stored = is_stored.then(|| chronicle.clone());
        Ok(Self { holdfast, chronicle, stored, tracked, _turn: turn })
    }

    pub(super) fn is_first_look(&self) -> bool {
        self.tracked.recorded.is_none() && self.tracked.open.is_none()
    }

    /// Compares the application with its chronicle. With `close`, a difference does not wait for further writes.
    pub async fn compare(&mut self, close: bool) -> Result<()> {
        let capture = Capture::take(self.holdfast, &self.chronicle.id).await;
        // What was so before this run began needs no time to prove itself.
        let is_old_news = close && self.is_first_look();
        self.tracked.observe(capture.health());
        let was_unsure = std::mem::take(&mut self.tracked.sight) != Sight::Whole;
        if was_unsure || self.tracked.recorded != Some(capture.fingerprint) || self.tracked.open.is_some() {
            self.compare_members(&capture, close).await?;
        }
        let is_due = self.tracked.due().is_some_and(|due| is_old_news || due <= now());
        if is_due && self.tracked.open.is_none() && self.tracked.sight != Sight::Blind {
            self.judge(&capture).await;
        }
        Ok(())
    }

    /// Writes the current state again, which mends its blobs and proves that the store takes writes.
    pub async fn secure_current(&self) -> Result<()> {
        let (history, id) = (&self.holdfast.history, &self.chronicle.id);
        let packed = Packed::new(&Capture::take(self.holdfast, id).await.state(history.keys()?)?)?;
        match self.chronicle.current.as_ref() == Some(&packed.stored) {
            true => history.archive.put_state(id, &packed).await,
            false => Ok(()),
        }
    }

    async fn judge(&mut self, capture: &Capture) {
        let (health, chronicle) = (capture.health(), &mut self.chronicle);
        let changed_since = |since| chronicle.last_change.as_ref().is_some_and(|change| change.detected_at > since);
        match chronicle.incident.as_ref().map(|incident| incident.since) {
            _ if health == HealthStatus::Healthy => chronicle.note_healthy(capture.runs_pods(), now()),
            _ if !is_trouble(health) => {}
            None => chronicle.open_incident(health, evidence::gather(self.holdfast, &chronicle.id).await, now()),
            Some(since) if changed_since(since) => {
                chronicle.update_incident(evidence::gather(self.holdfast, &chronicle.id).await)
            }
            Some(_) => {}
        }
        self.tracked.is_judged = true;
    }

    /// Returns when to look again if nothing happens before.
    pub async fn commit(mut self) -> Result<Option<Timestamp>> {
        let (holdfast, id) = (self.holdfast, self.chronicle.id.clone());
        let (history, resource) = (&holdfast.history, holdfast.exporter.applications.get(&id));
        let asked_for = resource.iter().flat_map(|it| &it.spec.rollbacks).filter(|entry| entry.is_unfinished());
        let needed: Vec<i64> = asked_for.map(|entry| entry.target_generation).collect();
        self.chronicle.prune(holdfast.max_snapshots(), &needed, now());

        let is_spent = self.chronicle.is_spent(now());
        let is_changed =
            is_spent || (!self.chronicle.recent.is_empty() && self.stored.as_ref() != Some(&self.chronicle));
        let known_up_to = self.stored.as_ref().map_or(0, |stored| stored.generation);
        let new: Vec<Cycle> = self.chronicle.recent.iter().filter(|it| it.generation > known_up_to).cloned().collect();
        if is_changed {
            self.store(is_spent).await?;
        }
        // While the cycle still counts as open, so that a final report waits for this.
        freezes::report(holdfast, &new).await;
        let was_open = history.tracked(&id).open.is_some();
        history.track(&id, self.tracked.clone());
        if is_changed || (was_open && self.tracked.open.is_none()) {
            history.changes.send(id.clone());
            holdfast.topics.send_about(Topic::History, [Subject::Application(id)]);
        }
        let Tracked { sight, summary, .. } = &self.tracked;
        let is_unsure = *sight != Sight::Whole && summary.as_ref().is_some_and(|it| !it.is_excluded(holdfast));
        let due = self.tracked.due().filter(|_| *sight != Sight::Blind);
        Ok(due.or(is_unsure.then(|| now() + LOOK_AGAIN)))
    }

    async fn store(&mut self, is_spent: bool) -> Result<()> {
        let (archive, chronicle) = (&self.holdfast.history.archive, &mut self.chronicle);
        if is_spent {
            archive.sweep(&Chronicle { id: chronicle.id.clone(), ..Chronicle::default() }).await?;
            self.tracked.summary = None;
            return archive.delete_chronicle(&chronicle.id).await;
        }
        let has_let_go = self.stored.as_ref().is_some_and(|stored| {
            !stored.blobs().is_subset(&chronicle.blobs()) || stored.segments.len() > chronicle.segments.len()
        });
        if let Some(older) = chronicle.spill() {
            archive.put_segment(&chronicle.id, &older).await?;
        }
        archive.put_chronicle(chronicle).await?;
        self.holdfast.notices.clear(WRITING);
        self.tracked.summary = Some(Summary::of(chronicle).into());
        if has_let_go {
            self.holdfast.notices.track("Removing old snapshots", archive.sweep(chronicle).await);
        }
        Ok(())
    }
}
