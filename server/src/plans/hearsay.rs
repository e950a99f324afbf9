//! Copies what Kyverno reports into the ledger, where the witness has not recorded it already.

use std::{sync::Arc, time::Duration};

use holdfast_model::{
    discovery::api_resource, enforcement::Hearsay, ledger::Attempt, names::joined_id, resources::Engine,
};
use kube::ResourceExt;
use tokio::task::JoinSet;

use crate::{
    Holdfast,
    cluster::{Name, Raw, Sink, Source},
    witness,
};

struct HearsaySink {
    holdfast: Holdfast,
    read: fn(&str) -> serde_json::Result<Vec<Hearsay>>,
}

/// Watches only while Kyverno is the engine: a cluster can hold a report for every object.
pub async fn run(holdfast: Holdfast) {
    let settings = holdfast.exporter.config.changes();
    let mut watches = JoinSet::new();
    loop {
        match holdfast.config().spec.enforcement.engine {
            Engine::Native => watches.shutdown().await,
            Engine::Kyverno if watches.is_empty() => {
                let mut start = |source: Source, read| {
                    let sink = Arc::new(HearsaySink { holdfast: holdfast.clone(), read });
                    watches.spawn(holdfast.watcher.watch(Source { optional: true, ..source }, sink).0);
                };
                start(
                    api_resource("wgpolicyk8s.io", "v1alpha2", "PolicyReport", "policyreports").into(),
                    Hearsay::from_report,
                );
                start(api_resource("openreports.io", "v1alpha1", "Report", "reports").into(), Hearsay::from_report);
                let mut events = Source::from(api_resource("", "v1", "Event", "events"));
                events.config.field_selector = Some("reason=PolicyViolation".to_owned());
                start(events, Hearsay::from_event);
            }
            Engine::Kyverno => {}
        }
        settings.take().await;
    }
}

impl Sink for HearsaySink {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        for hearsay in (self.read)(object.json)? {
            let at = hearsay.at;
            let Some(attempt) = self.attempt(hearsay) else { continue };
            // The witness knows more, so it gets to speak first.
            let holdfast = self.holdfast.clone();
            self.holdfast.spawn(async move {
                witness::concluded(crate::now() + Duration::from_millis(500)).await;
                if !holdfast.witness.was_dry_run(&attempt, at) {
                    holdfast.ledger.count_attempt(attempt, at);
                }
            });
        }
        Ok(object.name())
    }
}

impl HearsaySink {
    /// Nothing unless it is about a plan of this Holdfast.
    fn attempt(&self, hearsay: Hearsay) -> Option<Attempt> {
        let Hearsay { policy_name, target, outcome, source, template, operation, user, at, .. } = hearsay;
        let plans = self.holdfast.exporter.plans.list();
        let plan =
            plans.iter().find(|plan| joined_id(&self.holdfast.options.namespace, &plan.name_any()) == policy_name)?;
        let (plan_id, plan_name, plan_uid) = (plan.name_any(), plan.spec.terms.name.clone(), plan.uid()?);
        (at >= plan.creation_timestamp()?.0).then_some(Attempt {
            plan_id,
            plan_name,
            plan_uid,
            template,
            outcome,
            user,
            operation,
            target,
            source,
        })
    }
}
