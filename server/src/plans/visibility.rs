//! What someone whose rights are limited to namespaces may see of a plan.
//!
//! A plan that touches one of their namespaces shows, since it binds them. Its other namespaces do not.

use std::{collections::BTreeSet, sync::Arc};

use holdfast_model::{
    access::{Action, Caller, Reach},
    ledger::{PlanEvent, PlanRecord},
    report::Report,
    resources::{ProtectionPlan, Terms},
    views::PlanView,
};

use crate::{Error, Holdfast, Result};

impl Holdfast {
    /// Empty when one of them is unknown, so that only a right that holds everywhere covers them.
    pub(crate) fn namespaces_of_terms(&self, terms: &Terms) -> BTreeSet<String> {
        let of_applications: Vec<_> =
            terms.scope.application_ids.iter().map(|id| self.namespaces_of_application(id)).collect();
        if of_applications.iter().any(Vec::is_empty) {
            return BTreeSet::new();
        }
        let of_applications = of_applications.iter().flatten().map(ToString::to_string);
        terms.scope.namespaces.iter().cloned().chain(of_applications).collect()
    }

    /// For a union, in which an empty set would be lost. An unknown application counts by the namespace in its ID.
    fn namespaces_named(&self, terms: &Terms) -> BTreeSet<String> {
        let of_application = |id: &String| match &self.namespaces_of_application(id)[..] {
            [] => vec![id.rsplit('.').next().unwrap_or(id).to_owned()],
            known => known.iter().map(ToString::to_string).collect(),
        };
        terms.scope.application_ids.iter().flat_map(of_application).chain(terms.scope.namespaces.clone()).collect()
    }

    /// Those of its terms as written and as in force.
    pub(crate) fn namespaces_of_plan(&self, plan: &ProtectionPlan) -> BTreeSet<String> {
        let covered = plan.coverage().into_iter().flat_map(|coverage| &coverage.applications);
        let covered = covered.flat_map(|application| &application.namespaces).map(ToString::to_string);
        let versions = plan.accepted().into_iter().chain([&plan.spec.terms]);
        versions.flat_map(|terms| self.namespaces_named(terms)).chain(covered).collect()
    }

    /// Those of every version that the plan has had.
    pub(crate) fn namespaces_of_journal(&self, id: &str) -> BTreeSet<String> {
        // A copy, so that the ledger is not locked while the index is.
        let versions: Vec<Terms> = self.ledger.journal(id, |journal| versions_in(&journal.records).cloned().collect());
        let present = self.exporter.plans.get(id).map(|plan| self.namespaces_of_plan(&plan)).unwrap_or_default();
        versions.iter().flat_map(|terms| self.namespaces_named(terms)).chain(present).collect()
    }

    /// A saved one may be of an earlier plan with the same ID, and an application may have spanned more then than now.
    pub(crate) fn namespaces_of_report(&self, report: &Report) -> BTreeSet<String> {
        let attempted = report.attempts.iter().map(|row| row.attempt.target.home().to_owned());
        versions_in(&report.journal).flat_map(|terms| self.namespaces_named(terms)).chain(attempted).collect()
    }

    /// A plan that the caller may not see does not exist for them.
    pub(crate) fn plan_for(&self, caller: &Caller, id: &str) -> Result<Arc<ProtectionPlan>> {
        let reach = caller.reach(Action::ViewPlans)?;
        let visible = self.exporter.plans.get(id).filter(|plan| self.shows(plan, reach));
        visible.ok_or_else(|| Error::not_found("plan", id))
    }

    pub(super) fn shows(&self, plan: &ProtectionPlan, reach: &Reach) -> bool {
        reach.is_everywhere() || reach.touches(self.namespaces_of_plan(plan))
    }

    /// An empty scope is left for validation to name.
    pub(super) fn require_on_terms(&self, caller: &Caller, action: Action, terms: &Terms) -> Result<()> {
        caller.reach(action)?;
        if terms.scope.namespaces.is_empty() && terms.scope.application_ids.is_empty() {
            return Ok(());
        }
        Ok(caller.require_in(action, &self.namespaces_of_terms(terms))?)
    }

    pub(super) fn narrow(&self, view: &mut PlanView, reach: &Reach) {
        for terms in view.accepted.iter_mut().chain([&mut view.terms]) {
            terms.scope.namespaces.retain(|namespace| reach.includes(namespace));
            terms.scope.application_ids.retain(|id| reach.covers(self.namespaces_of_application(id)));
            terms.exclusions.retain(|it| it.namespace.as_ref().map_or(it.name.is_none(), |own| reach.includes(own)));
        }
        // These quote objects and namespaces.
        (view.reason, view.health_detail, view.rendered_policies) = Default::default();
    }
}

fn versions_in(records: &[PlanRecord]) -> impl Iterator<Item = &Terms> {
    records.iter().filter_map(|record| match &record.event {
        PlanEvent::Created { terms, .. } | PlanEvent::Edited { terms } => Some(&**terms),
        _ => None,
    })
}
