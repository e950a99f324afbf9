//! Reports, on demand and as saved when a plan ended.

use std::collections::BTreeSet;

use holdfast_model::{
    access::{Action, Caller},
    ledger::Journal,
    report::Report,
};
use jiff::Timestamp;
use object_store::{ObjectStoreExt, path::Path};

use super::{Chain, FOLDER};
use crate::{Error, Holdfast, Result, history, now};

impl Holdfast {
    /// With `saved`, the report as of that end of the plan. It works for a deleted plan too.
    pub async fn report(&self, caller: &Caller, plan_id: &str, saved: Option<Timestamp>) -> Result<Report> {
        self.require_on_report(caller, plan_id)?;
        let report = self.find_report(plan_id, saved).await?;
        require_in(caller, &self.namespaces_of_report(&report)).map(|()| report)
    }

    /// Whether the ledger knows of the plan, and the caller may read its report.
    pub fn has_report(&self, caller: &Caller, plan_id: &str) -> bool {
        self.ledger.journal(plan_id, |journal| !journal.records.is_empty())
            && self.require_on_report(caller, plan_id).is_ok()
    }

    fn require_on_report(&self, caller: &Caller, plan_id: &str) -> Result<()> {
        let (reach, namespaces) = (caller.reach(Action::ViewPlans)?, self.namespaces_of_journal(plan_id));
        if !reach.touches(&namespaces) {
            return Err(Error::not_found("plan", plan_id));
        }
        require_in(caller, &namespaces)
    }

    /// As `report`, for one that is handed to the caller, which the audit log notes.
    pub async fn export_report(&self, caller: &Caller, plan_id: &str, saved: Option<Timestamp>) -> Result<Report> {
        let report = self.report(caller, plan_id, saved).await?;
        self.audit_export(caller, Action::ReadReports, format!("the report of the plan {plan_id}")).await;
        Ok(report)
    }

    async fn find_report(&self, plan_id: &str, saved: Option<Timestamp>) -> Result<Report> {
        let Some(ended) = saved else {
            return self.build_report(plan_id, &self.ledger.journal(plan_id, Journal::clone)).await;
        };
        match self.blobs.store.get(&path(plan_id, ended)).await {
            Ok(saved) => Ok(serde_json::from_slice(&saved.bytes().await?)?),
            // It is about to be saved, or Holdfast stopped before it could be.
            Err(object_store::Error::NotFound { .. }) => {
                let journal = self.ledger.journal(plan_id, |journal| journal.as_it_ended(ended));
                let journal = journal.ok_or_else(|| Error::not_found("saved report of the plan", plan_id))?;
                self.save_report(plan_id, &journal, ended).await
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Call this right after the plan's end was journalled.
    pub(crate) fn save_final_report(&self, plan_id: &str) {
        let (holdfast, plan_id) = (self.clone(), plan_id.to_owned());
        let journal = self.ledger.journal(&plan_id, Journal::clone);
        let Some(ended) = journal.endings.last().copied() else { return };
        self.spawn(async move {
            holdfast.notices.track("Saving a report", holdfast.save_report(&plan_id, &journal, ended).await);
        });
    }

    async fn save_report(&self, plan_id: &str, journal: &Journal, ended: Timestamp) -> Result<Report> {
        crate::witness::concluded(ended).await;
        // A change in the plan's last seconds is journalled only when its cycle closes.
        history::close_cycles(self, |cycle| cycle.freezes.iter().any(|freeze| freeze.id == plan_id)).await?;
        // A namesake may have taken the journal over.
        let completed = self.ledger.journal(plan_id, |journal| journal.as_it_ended(ended));
        let report = self.build_report(plan_id, completed.as_ref().unwrap_or(journal)).await?;
        self.blobs.store.put(&path(plan_id, ended), serde_json::to_vec(&report)?.into()).await?;
        Ok(report)
    }

    async fn build_report(&self, plan_id: &str, journal: &Journal) -> Result<Report> {
        let written = {
            let mut segments = self.ledger.segments.lock().await;
            self.ledger.store(&mut segments).await;
            segments.head().clone()
        };
        let verification = Chain::new(self.blobs.clone(), FOLDER).verify(&written).await?;
        let book = self.ledger.book.read();
        Report::build(plan_id, journal, &book.violations, &book.downtimes, verification, now())
            .ok_or_else(|| Error::not_found("plan", plan_id))
    }
}

fn require_in(caller: &Caller, namespaces: &BTreeSet<String>) -> Result<()> {
    let rights = [Action::ViewPlans, Action::ViewViolations, Action::ReadReports];
    Ok(rights.into_iter().try_for_each(|action| caller.require_in(action, namespaces))?)
}

fn path(plan_id: &str, ended: Timestamp) -> Path {
    Path::from_iter(["reports", plan_id, &format!("{}.json", ended.as_millisecond())])
}
