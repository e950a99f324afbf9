//! Turns a difference between an application and its last stored state into a cycle.

use holdfast_model::history::{CompactState, Cycle, ObjectChange, is_deliberate};

use super::{
    OpenCycle, Session,
    archive::Packed,
    capture::{Capture, Sight},
    freezes,
    recorder::{LONGEST_CYCLE, QUIET},
};
use crate::{Error, Result, Topic, live::Subject, now};

impl Session<'_> {
    pub(super) async fn compare_members(&mut self, capture: &Capture, close: bool) -> Result<()> {
        let (holdfast, id) = (self.holdfast, self.chronicle.id.clone());
        let mut state = capture.state(holdfast.history.keys()?)?;
        let packed = |state: &CompactState| (!state.is_empty()).then(|| Packed::new(state)).transpose();
        if packed(&state)?.map(|packed| packed.stored) != self.chronicle.current {
            let (stored, note) = self.stored_state(&state).await?;
            let (changes, sight) = capture.changes(holdfast, stored, &mut state)?;
            self.tracked.sight = sight;
            if sight == Sight::Blind {
                self.tracked.open = None;
                return Ok(());
            }
            if !changes.is_empty() || note.is_some() {
                let open = self.show(capture, changes, note, close);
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

    /// The last stored state, fit to compare with `live`, and what keeps them from being compared in full.
    async fn stored_state(&self, live: &CompactState) -> Result<(CompactState, Option<String>)> {
        let history = &self.holdfast.history;
        let Some(current) = &self.chronicle.current else { return Ok((CompactState::new(), None)) };
        let mut stored = match history.archive.state(&self.chronicle.id, &current.name).await {
            Err(error @ Error::Damaged { .. }) => {
                return Ok((CompactState::new(), Some(format!("Every resource is listed as added, because {error}."))));
            }
            stored => stored?,
        };
        let is_key_lost = history.keys()?.reseal_unlike(&mut stored, live)?;
        let note = "The encryption key was replaced, so every masked value is listed as changed.";
        Ok((stored, is_key_lost.then(|| note.to_owned())))
    }

    /// Opens a cycle or brings the open one up to date, and has pages show it before anything is stored.
    fn show(
        &mut self,
        capture: &Capture,
        mut changes: Vec<ObjectChange>,
        note: Option<String>,
        close: bool,
    ) -> OpenCycle {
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
        if let Some(rollback) = self.chronicle.rollback.as_ref().filter(|_| !close) {
            cycle.summary = format!("Rolling back to generation {}", rollback.target);
        }
        let was_there_at_start = unwatched && holdfast.history.is_catching_up();
        if is_deliberate(cycle.class) && !(was_there_at_start && self.stored.is_none()) {
            let landed_at = if was_there_at_start { *holdfast.history.started_at.read() } else { opened_at };
            cycle.freezes = freezes::in_force(holdfast, &self.chronicle, landed_at);
            // The ledger no longer lists a plan that was deleted since the cycle opened.
            let known = earlier.iter().flat_map(|open| &open.cycle.freezes);
            let deleted: Vec<_> = known.filter(|it| cycle.freezes.iter().all(|own| own.id != it.id)).cloned().collect();
            cycle.freezes.extend(deleted);
        }
        let unchanged = earlier.filter(|open| open.fingerprint == capture.fingerprint);
        let closes_at = unchanged.map_or((now + QUIET).min(opened_at + LONGEST_CYCLE), |open| open.closes_at);
        let open = OpenCycle { cycle: cycle.into(), fingerprint: capture.fingerprint, closes_at };
        self.tracked.open = Some(open.clone());
        holdfast.history.track(&self.chronicle.id, self.tracked.clone());
        holdfast.topics.send_about(Topic::History, [Subject::Application(self.chronicle.id.clone())]);
        open
    }
}
