//! Changes that land while a plan is in force.

use holdfast_model::{
    access::Actor,
    history::{Chronicle, Cycle, Freeze},
    ledger::{Journal, PlanEvent},
};
use jiff::Timestamp;

use crate::{Holdfast, now};

/// The ledger is asked, because it also knows what was deployed while Holdfast was away.
pub fn in_force(holdfast: &Holdfast, chronicle: &Chronicle, at: Timestamp) -> Vec<Freeze> {
    let name_if_covering = |journal: &Journal| {
        let (terms, _) = journal.enforced.as_ref()?;
        let covers = terms.scope.application_ids.iter().any(|id| **id == *chronicle.id)
            || terms.scope.namespaces.iter().any(|namespace| chronicle.namespaces.contains_key(namespace.as_str()));
        (covers && journal.runs(now()).iter().any(|run| (run.start..=run.end).contains(&at)))
            .then(|| terms.name.clone())
    };
    let mut ids = holdfast.ledger.open_plans();
    ids.sort();
    ids.into_iter()
        .filter_map(|id| Some(Freeze { name: holdfast.ledger.journal(&id, name_if_covering)?, id }))
        .collect()
}

/// Puts each cycle into the journals of its freezes, unless it is there already.
pub async fn report(holdfast: &Holdfast, cycles: &[Cycle]) {
    for cycle in cycles {
        for Freeze { id, .. } in &cycle.freezes {
            let event = PlanEvent::ChangeLanded {
                application_id: cycle.application_id.to_string(),
                generation: cycle.generation,
                summary: cycle.summary.clone(),
                detected_at: Some(cycle.detected_at),
            };
            let is_due = holdfast.ledger.journal(id, |journal| {
                // A later plan may have taken the ID.
                journal.audit.created_at.is_some_and(|created| created <= cycle.detected_at)
                    && journal.records.iter().all(|record| !tells_of(&record.event, cycle))
            });
            if is_due {
                holdfast.ledger.record(id, cycle.changed_by.first().unwrap_or(&Actor::Unknown), [event]).await;
            }
        }
    }
}

fn tells_of(event: &PlanEvent, cycle: &Cycle) -> bool {
    matches!(event, PlanEvent::ChangeLanded { application_id, generation, .. }
        if **application_id == *cycle.application_id && *generation == cycle.generation)
}
