//! What each user has typed into the wizard. It may hold credentials, so it is kept in memory alone.

use std::collections::HashMap;

use holdfast_model::{
    access::{Action, Caller},
    trilio::{Draft, Typed},
};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::json;

use crate::{Holdfast, Result, now};

const KEPT: SignedDuration = SignedDuration::from_hours(24);

/// A user's ID, and the key of the instance that they edit.
type Desk = (String, Option<String>);

#[derive(Default)]
pub struct Drafts {
    kept: Mutex<HashMap<Desk, (Draft, Timestamp)>>,
    typing: Mutex<()>,
}

fn desk(caller: &Caller, editing: Option<&str>) -> Desk {
    (caller.user_id.clone(), editing.map(str::to_owned))
}

impl Drafts {
    fn get(&self, desk: &Desk) -> Option<Draft> {
        let mut drafts = self.kept.lock();
        drafts.retain(|_, (_, touched)| now() < *touched + KEPT);
        drafts.get(desk).map(|(draft, _)| draft.clone())
    }

    fn set(&self, desk: Desk, draft: Draft) {
        self.kept.lock().insert(desk, (draft, now()));
    }
}

impl Holdfast {
    /// The caller's draft of a new instance, or with `editing` their changes on top of that instance as it is now.
    pub fn trilio_draft(&self, caller: &Caller, editing: Option<&str>) -> Result<Draft> {
        caller.require(Action::ManageTrilio)?;
        let kept = self.trilio.drafts.get(&desk(caller, editing));
        let Some(key) = editing else {
            return Ok(kept.unwrap_or_else(|| Draft::blank(&self.first_trilio_namespace())));
        };
        let mut draft = Draft::of(&*self.require_trilio_instance(key)?);
        (draft.typed, draft.turn) = kept.map(|kept| (kept.typed, kept.turn)).unwrap_or_default();
        Ok(draft)
    }

    /// `turn` comes with what is sent while the user types. Without it, they are taking a step.
    pub fn type_into_trilio_draft(
        &self,
        caller: &Caller,
        editing: Option<&str>,
        texts: &Typed,
        turn: Option<u32>,
    ) -> Result<Draft> {
        let _alone = self.trilio.drafts.typing.lock();
        let mut draft = self.trilio_draft(caller, editing)?;
        if turn.is_none_or(|turn| turn == draft.turn) {
            draft.enter(texts)?;
            draft.turn += u32::from(turn.is_none());
            self.trilio.drafts.set(desk(caller, editing), draft.clone());
        }
        Ok(draft)
    }

    /// As far as that can be told without the chart.
    pub fn check_trilio_draft(&self, caller: &Caller, editing: Option<&str>) -> Result<()> {
        let instance = self.trilio_draft(caller, editing)?.instance()?;
        self.proposed_instance(editing, json!(instance)).map(drop)
    }

    /// Replaces the caller's draft of a new instance.
    pub fn import_trilio_draft(&self, caller: &Caller, text: &str) -> Result<()> {
        self.trilio.drafts.set(desk(caller, None), Draft::of(&self.import_trilio(caller, text)?));
        Ok(())
    }

    pub fn discard_trilio_draft(&self, caller: &Caller, editing: Option<&str>) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        self.trilio.drafts.kept.lock().remove(&desk(caller, editing));
        Ok(())
    }
}
