//! Kubernetes Events on Holdfast's own resources, for `kubectl describe`. The ledger is the record, so one may be lost.

use kube::{
    Resource,
    runtime::events::{Event, EventType, Recorder},
};

use crate::{Holdfast, cluster::answer};

/// The API server takes no more.
const MAX_NOTE_BYTES: usize = 1024;

impl Holdfast {
    /// Tells of a transition, without waiting for the API server.
    pub(crate) fn announce(
        &self,
        about: &impl Resource<DynamicType = ()>,
        is_trouble: bool,
        reason: String,
        note: &str,
    ) {
        let event = Event {
            type_: if is_trouble { EventType::Warning } else { EventType::Normal },
            reason,
            note: Some(note[..note.floor_char_boundary(MAX_NOTE_BYTES)].to_owned()),
            action: "Reconcile".to_owned(),
            secondary: None,
        };
        let (recorder, reference) = (Recorder::new(self.client.clone(), "holdfast".into()), about.object_ref(&()));
        self.spawn(async move {
            if let Err(error) = answer(recorder.publish(&event, &reference)).await {
                tracing::debug!(%error, "an Event was not written");
            }
        });
    }
}
