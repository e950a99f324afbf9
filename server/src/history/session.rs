//! One turn at an application's chronicle: read it, bring it up to date, change it, commit it.

use std::sync::Arc;

use holdfast_model::{
    history::{Chronicle, Cycle, ObjectChange, State, is_deliberate},
    resources::HealthStatus,
};
use jiff::Timestamp;
use tokio::sync::MutexGuard;

use super::{
    OpenCycle, Summary, Tracked,
    archive::Packed,
    capture::Capture,
    evidence, freezes,
    recorder::{LONGEST_CYCLE, QUIET, is_trouble},
    salvage,
};
use crate::{Error, Holdfast, Result, Topic, now};

/// The subject of the notice that says why nothing is being stored.
pub const WRITING: &str = "Writing the history";

/// Dropping it without [`Self::commit`] leaves the stored history as it was.
pub struct Session<'a> {
    holdfast: &'a Holdfast,
    pub chronicle: Chronicle,
    stored: Option<Chronicle>,
    tracked: Tracked,
    /// A workload is out of sight, so neither the members nor the health can be trusted.
    is_blind: bool,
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
        Ok(Self { holdfast, chronicle, stored, tracked, is_blind: false, _turn: turn })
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
        if self.tracked.recorded != Some(capture.fingerprint) || self.tracked.open.is_some() {
            self.compare_members(&capture, close).await?;
        }
        let is_due = self.tracked.due().is_some_and(|due| is_old_news || due <= now());
        if is_due && self.tracked.open.is_none() && !self.is_blind {
            self.judge(capture.health()).await;
        }
        Ok(())
    }

    /// Writes the current state again, which mends its blobs and proves that the store takes writes.
    pub async fn secure_current(&self) -> Result<()> {
        let (history, id) = (&self.holdfast.history, &self.chronicle.id);
        let packed = Packed::new(&Capture::take(self.holdfast, id).await.state(history.keys()?))?;
        match self.chronicle.current.as_ref() == Some(&packed.stored) {
            true => history.archive.put_state(id, &packed).await,
            false => Ok(()),
        }
    }

    async fn compare_members(&mut self, capture: &Capture, close: bool) -> Result<()> {
        let (holdfast, id) = (self.holdfast, self.chronicle.id.clone());
        let mut state = capture.state(holdfast.history.keys()?);
        let packed = |state: &State| (!state.is_empty()).then(|| Packed::new(state)).transpose();
        if packed(&state)?.map(|packed| packed.stored) != self.chronicle.current {
            let (before, note) = self.baseline().await?;
            let Some(changes) = capture.changes(holdfast, &before, &mut state) else {
                (self.is_blind, self.tracked.open) = (true, None);
                return Ok(());
            };
            if !changes.is_empty() || note.is_some() {
                let open = self.show(capture, changes, note);
                if !close && (self.chronicle.rollback.is_some() || now() < open.closes_at) {
                    return Ok(());
                }
                let packed = packed(&state)?;
                if let Some(packed) = &packed {
                    holdfast.history.archive.put_state(&id, packed).await?;
                }
                self.chronicle.record((*open.cycle).clone(), packed.map(|packed| packed.stored), &capture.dangling);
                self.tracked.is_judged = false;
            }
        }
        let tracked = &mut self.tracked;
        (tracked.recorded, tracked.sequence, tracked.open) = (Some(capture.fingerprint), capture.sequence, None);
        Ok(())
    }

    /// The last stored state, and what keeps it from being compared in full.
    async fn baseline(&self) -> Result<(State, Option<String>)> {
        let history = &self.holdfast.history;
        let Some(current) = &self.chronicle.current else { return Ok((State::new(), None)) };
        let mut state = match history.archive.state(&self.chronicle.id, &current.name).await {
            Err(error @ Error::Damaged { .. }) => {
                return Ok((State::new(), Some(format!("Every resource is listed as added, because {error}."))));
            }
            state => state?,
        };
        let mut note = None;
        for (object, tree) in &mut state {
            match history.keys()?.resealed(object, tree.clone()) {
                Ok(resealed) => *tree = resealed,
                Err(_) => note = Some("The encryption key was replaced, so every masked value is listed as changed."),
            }
        }
        Ok((state, note.map(str::to_owned)))
    }

    /// Opens a cycle or brings the open one up to date, and has pages show it before anything is stored.
    fn show(&mut self, capture: &Capture, mut changes: Vec<ObjectChange>, note: Option<String>) -> OpenCycle {
        let (holdfast, now) = (self.holdfast, now());
        let unwatched = self.tracked.recorded.is_none();
        for change in &mut changes {
            change.authors = capture.authors(holdfast, change, self.tracked.sequence, unwatched);
        }
        if let Some(application) = &capture.application {
            self.chronicle.name = application.name.clone();
            let mut known = std::mem::take(&mut self.chronicle.namespaces);
            for namespace in &application.namespaces {
                let metadata = holdfast.history.namespaces.metadata(namespace).or(known.remove(namespace));
                self.chronicle.namespaces.insert(namespace.clone(), metadata.unwrap_or_default());
            }
        }
        let earlier = self.tracked.open.take();
        let opened_at = earlier.as_ref().map_or(now, |open| open.cycle.detected_at);
        let cycle = self.chronicle.next_cycle(opened_at, changes, capture.application.is_some());
        let mut cycle = Cycle { open: true, note: note.or(cycle.note), ..cycle };
        let was_there_at_start = unwatched && holdfast.history.is_catching_up();
        if is_deliberate(cycle.class) && !(was_there_at_start && self.stored.is_none()) {
            let landed_at = if was_there_at_start { holdfast.history.started_at } else { opened_at };
            cycle.freezes = freezes::in_force(holdfast, &self.chronicle, landed_at);
        }
        let unchanged = earlier.filter(|open| open.fingerprint == capture.fingerprint);
        let closes_at = unchanged.map_or((now + QUIET).min(opened_at + LONGEST_CYCLE), |open| open.closes_at);
        let open = OpenCycle { cycle: cycle.into(), fingerprint: capture.fingerprint, closes_at };
        self.tracked.open = Some(open.clone());
        holdfast.history.track(&self.chronicle.id, self.tracked.clone());
        holdfast.topics.send(Topic::History);
        open
    }

    async fn judge(&mut self, health: HealthStatus) {
        if health == HealthStatus::Healthy {
            self.chronicle.note_healthy(now());
        } else if is_trouble(health) && self.chronicle.incident.is_none() {
            let evidence = evidence::gather(self.holdfast, &self.chronicle.id).await;
            self.chronicle.open_incident(health, evidence, now());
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
        let was_open = history.tracked(&id).open.is_some();
        history.track(&id, self.tracked.clone());
        if is_changed || (was_open && self.tracked.open.is_none()) {
            history.changes.send(id);
            holdfast.topics.send(Topic::History);
        }
        freezes::report(holdfast, &new).await;
        Ok(self.tracked.due().filter(|_| !self.is_blind))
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
