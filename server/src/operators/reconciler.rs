//! Keeps each Operator's components current, and gives each Trilio instance an Operator.

use std::{collections::BTreeSet, sync::atomic::Ordering, time::Duration};

use holdfast_model::{
    names::INSTANCE_LABEL,
    operators::selector_of,
    resources::{Operator, OperatorSpec, OperatorStatus},
    trilio::operator_name,
};
use kube::ResourceExt;

use super::scan::Scan;
use crate::{Error, Holdfast, Result, Topic};

const RETRY: Duration = Duration::from_secs(10);

pub async fn run(holdfast: &Holdfast) {
    let due = holdfast.operators.olm.changes.subscribe();
    let (operators, instances) = (holdfast.exporter.operators.changes(), holdfast.exporter.trilios.changes());
    let mut instance_kind = holdfast.trilio.kind.changes();
    let mut scan = None;
    loop {
        let is_reconciling = !holdfast.has_olm();
        if holdfast.operators.is_reconciling.swap(is_reconciling, Ordering::Relaxed) != is_reconciling {
            holdfast.topics.send(Topic::Operators);
            holdfast.wake_trilio_instances();
        }
        if !is_reconciling || holdfast.exporter.operators.list().is_empty() {
            scan = None;
        } else if scan.is_none() {
            scan = Some(Scan::start(&holdfast.watcher, &due).await);
            // OLM may have come meanwhile.
            continue;
        }
        let outcome = match is_reconciling {
            true => follow_instances(holdfast).await.and(record_components(holdfast, scan.as_ref()).await),
            false => Ok(()),
        };
        let has_failed = holdfast.notices.track("Writing Operators", outcome).is_none();
        tokio::select! {
            _ = due.take() => {}
            _ = operators.take() => {}
            _ = instances.take() => {}
            _ = instance_kind.changed() => {}
            () = tokio::time::sleep(RETRY), if has_failed => {}
        }
    }
}

async fn follow_instances(holdfast: &Holdfast) -> Result<()> {
    let (store, home) = (&holdfast.exporter.operators, &holdfast.options.namespace);
    let instances = holdfast.claimed_trilio_instances();
    let wanted: BTreeSet<String> = instances.iter().map(|instance| operator_name(instance)).collect();
    for name in wanted.iter().filter(|name| store.get(name).is_none()) {
        let mut blank = Operator::new(name, OperatorSpec {});
        blank.labels_mut().insert(INSTANCE_LABEL.to_owned(), home.clone());
        store.upsert(blank, |_| Ok(())).await?;
    }
    if holdfast.trilio.kind.is_installed().is_ok() {
        let own = store.list().into_iter().filter(|operator| operator.labels().get(INSTANCE_LABEL) == Some(home));
        for name in own.map(|operator| operator.name_any()).filter(|name| !wanted.contains(name)) {
            store.delete(&name).await?;
        }
    }
    Ok(())
}

/// One that cannot be written does not hold up the others.
async fn record_components(holdfast: &Holdfast, scan: Option<&Scan>) -> Result<()> {
    let Some(scan) = scan else { return Ok(()) };
    let mut outcome = Ok(());
    for name in holdfast.exporter.operators.list().iter().map(|operator| operator.name_any()) {
        let record = |operator: &mut Operator| {
            operator.status = Some(OperatorStatus { components: Some(scan.components(selector_of(operator))) });
            Ok(())
        };
        match holdfast.exporter.operators.update_status(&name, record).await {
            Ok(_) | Err(Error::NotFound { .. }) => {}
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}
