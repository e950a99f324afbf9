//! Reading one application's history, and pinning its snapshots.

use std::sync::Arc;

use holdfast_model::{
    access::{Action, Caller},
    history::{
        Chronicle, CompactState, Cycle, DeletedApplication, HistoryView, ObjectComparison, compare_states,
        masked_objects,
    },
};
use serde_json::{Value, json};

use super::{History, Session};
use crate::{Error, Holdfast, Result};

impl History {
    /// With its credentials still sealed.
    pub async fn snapshot(&self, chronicle: &Chronicle, generation: i64) -> Result<CompactState> {
        let snapshot = chronicle.snapshot(generation).ok_or_else(|| no_snapshot(chronicle, generation))?;
        self.archive.state(&chronicle.id, &snapshot.stored.name).await
    }
}

fn no_snapshot(chronicle: &Chronicle, generation: i64) -> Error {
    let retained: Vec<String> = chronicle.snapshots.iter().map(|snapshot| snapshot.generation.to_string()).collect();
    let retained = if retained.is_empty() { "none".to_owned() } else { retained.join(", ") };
    Error::NoSnapshot { generation, retained }
}

impl Holdfast {
    async fn chronicle_for(&self, caller: &Caller, id: &str) -> Result<Chronicle> {
        self.require_on_application(caller, Action::ViewApplications, id)?;
        self.history.chronicle(id).await
    }

    /// An application may have spanned more namespaces then than now.
    async fn snapshot_for(&self, caller: &Caller, chronicle: &Chronicle, generation: i64) -> Result<CompactState> {
        let mut state = self.history.snapshot(chronicle, generation).await?;
        let reach = caller.reach(Action::ViewApplications)?;
        state.retain(|object, _| reach.includes(&object.namespace));
        Ok(state)
    }

    /// It works for a deleted application too, and for one whose first cycle is still open.
    pub async fn history(&self, caller: &Caller, id: &str) -> Result<HistoryView> {
        self.require_on_application(caller, Action::ViewApplications, id)?;
        if self.history.summary(id).is_none() {
            self.history.until_recalled().await?;
        }
        let live_name = self.discovery.index.read().catalog().get(id).map(|application| application.name.clone());
        let Chronicle { id, name, generation, deleted_at, incident, snapshots, .. } =
            match (self.history.chronicle(id).await, live_name) {
                (Err(Error::NotFound { .. } | Error::NotReady), Some(name)) => {
                    Chronicle { id: id.into(), name, ..Chronicle::default() }
                }
                (stored, _) => stored?,
            };
        let resource = self.exporter.applications.get(&id);
        let (rollbacks, last_force_sync) =
            resource.map(|it| (it.spec.rollbacks.clone(), it.spec.last_force_sync.clone())).unwrap_or_default();
        Ok(HistoryView { id, name, generation, deleted_at, incident, snapshots, rollbacks, last_force_sync })
    }

    pub async fn change(&self, caller: &Caller, id: &str, generation: i64) -> Result<Arc<Cycle>> {
        self.require_on_application(caller, Action::ViewApplications, id)?;
        let (cycle, reach) = (self.cycle(id, generation).await?, caller.reach(Action::ViewApplications)?);
        cycle.lies_within(reach).then_some(cycle).ok_or_else(|| Error::not_found("generation", &generation.to_string()))
    }

    pub(crate) async fn cycle(&self, id: &str, generation: i64) -> Result<Arc<Cycle>> {
        if let Some(open) = self.history.tracked(id).open.filter(|open| open.cycle.generation == generation) {
            return Ok(open.cycle);
        }
        let Chronicle { recent, segments, .. } = self.history.chronicle(id).await?;
        let is_older = recent.first().is_some_and(|first| generation < first.generation);
        let cycles = match segments.iter().rfind(|segment| is_older && segment.first_generation <= generation) {
            Some(segment) => self.history.archive.segment(id, segment.first_generation).await?,
            None => recent,
        };
        let found = cycles.into_iter().find(|cycle| cycle.generation == generation);
        found.map(Arc::new).ok_or_else(|| Error::not_found("generation", &generation.to_string()))
    }

    /// Whole objects, with Secret values and credentials masked.
    pub async fn snapshot(&self, caller: &Caller, id: &str, generation: i64) -> Result<Vec<Value>> {
        let chronicle = self.chronicle_for(caller, id).await?;
        let state = self.snapshot_for(caller, &chronicle, generation).await?;
        Ok(masked_objects(state)?)
    }

    pub async fn compare(&self, caller: &Caller, id: &str, from: i64, to: i64) -> Result<Vec<ObjectComparison>> {
        let (chronicle, keys) = (self.chronicle_for(caller, id).await?, self.history.keys()?);
        let (mut from, mut to) = tokio::try_join!(biased; self.snapshot_for(caller, &chronicle, from), self.snapshot_for(caller, &chronicle, to))?;
        // Without their key, sealed values can still be shown as masks.
        keys.reseal_unlike(&mut from, &to)?;
        keys.reseal_unlike(&mut to, &from)?;
        Ok(compare_states(&from, &to)?)
    }

    /// Those that can be restored, latest first.
    pub fn deleted_applications(&self, caller: &Caller) -> Result<Vec<DeletedApplication>> {
        let reach = caller.reach(Action::ViewApplications)?;
        let register = self.history.register.read();
        let restorable = register.deleted().filter(|(.., it)| it.has_snapshots && reach.covers(&it.namespaces));
        Ok(restorable.map(|(deleted_at, id, _)| DeletedApplication { deleted_at, id: id.clone() }).collect())
    }

    /// A pinned snapshot is kept whatever the retention says.
    pub async fn pin_snapshot(&self, caller: &Caller, id: &str, generation: i64, pinned: bool) -> Result<()> {
        self.require_on_application(caller, Action::PinSnapshots, id)?;
        let (holdfast, caller, id) = (self.clone(), caller.clone(), self.history.chronicle(id).await?.id);
        // A caller who hangs up must not cut a commit short.
        let work = tokio::spawn(async move {
            let mut session = Session::open(&holdfast, &id).await?;
            let chronicle = &mut session.chronicle;
            let position = chronicle.snapshots.iter().position(|snapshot| snapshot.generation == generation);
            let position = position.ok_or_else(|| no_snapshot(chronicle, generation))?;
            let before = json!({ "pinned": std::mem::replace(&mut chronicle.snapshots[position].pinned, pinned) });
            session.commit().await?;
            let target = format!("snapshot {generation} of {id}");
            holdfast.audit(&caller, Action::PinSnapshots, target, &before, &json!({ "pinned": pinned })).await;
            Ok(())
        });
        work.await?
    }
}
