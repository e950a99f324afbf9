//! Operators. Where OLM is installed they are its own, and Holdfast only reads them.

mod queries;
mod reconciler;
mod scan;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use kube::ResourceExt;

use crate::{
    Holdfast, Topic,
    foreign::{Controllers, ForeignKind},
};

const OLM_LABEL: &str = "app=olm-operator";
const OLM_MANAGER: &str = "olm";

#[derive(Default)]
pub struct Operators {
    pub kind: ForeignKind,
    olm: Arc<Controllers>,
    is_reconciling: AtomicBool,
}

impl Operators {
    /// Whether the kind is served, and OLM is known to be absent.
    pub fn is_reconciling(&self) -> bool {
        self.is_reconciling.load(Ordering::Relaxed) && self.kind.is_installed().unwrap_or(false)
    }
}

impl Holdfast {
    pub(crate) fn has_olm(&self) -> bool {
        let operators = self.exporter.operators.list();
        let mut writers = operators.iter().flat_map(|operator| operator.managed_fields());
        self.operators.olm.first().is_some() || writers.any(|entry| entry.manager.as_deref() == Some(OLM_MANAGER))
    }
}

pub async fn run(holdfast: Holdfast) {
    let work = || holdfast.operators.olm.during(&holdfast.watcher, OLM_LABEL, reconciler::run(&holdfast));
    holdfast.operators.kind.run(&holdfast, &holdfast.exporter.operators, Topic::Operators, work).await;
}
