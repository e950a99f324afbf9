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
use crate::{Error, Holdfast, Result, now};

impl Holdfast {
    /// With `saved`, the report as of that end of the plan. It works for a deleted plan too.
    pub async fn report(&self, caller: &Caller, plan_id: &str, saved: Option<Timestamp>) -> Result<Report> {
        let may_read = |namespaces: &BTreeSet<String>| {
            let rights = [Action::ViewPlans, Action::ViewViolations, Action::ReadReports];
            rights.into_iter().try_for_each(|action| caller.require_in(action, namespaces))
        };
        let mut namespaces = self.namespaces_of_journal(plan_id);
        if !caller.reach(Action::ViewPlans)?.touches(&namespaces) {
            return Err(Error::not_found("plan", plan_id));
        }
        may_read(&namespaces)?;
        let report = self.find_report(plan_id, saved).await?;
        // One of its applications may have spanned more namespaces then than now.
        namespaces.extend(report.attempts.iter().map(|row| row.attempt.target.home().to_owned()));
        may_read(&namespaces)?;
        Ok(report)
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
                self.save_report(
                    plan_id,
                    &journal.ok_or_else(|| Error::not_found("saved report of the plan", plan_id))?,
                    ended,
                )
                .await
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
        let report = self.build_report(plan_id, journal).await?;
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

fn path(plan_id: &str, ended: Timestamp) -> Path {
    Path::from_iter(["reports", plan_id, &format!("{}.json", ended.as_millisecond())])
}
