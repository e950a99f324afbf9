//! What someone whose rights are limited to namespaces may see of a plan.
//!
//! A plan that touches one of their namespaces shows, since it binds them. Its other namespaces do not.

use std::{collections::BTreeSet, sync::Arc};

use holdfast_model::{
    access::{Action, Caller, Reach},
    ledger::{PlanEvent, PlanRecord},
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

    /// Those of its terms as written and as in force.
    pub(crate) fn namespaces_of_plan(&self, plan: &ProtectionPlan) -> BTreeSet<String> {
        let covered = plan.coverage().into_iter().flat_map(|coverage| &coverage.applications);
        let covered = covered.flat_map(|application| &application.namespaces).map(ToString::to_string);
        let versions = plan.accepted().into_iter().chain([&plan.spec.terms]);
        versions.flat_map(|terms| self.namespaces_of_terms(terms)).chain(covered).collect()
    }

    /// Those of every version that the plan has had.
    pub(crate) fn namespaces_of_journal(&self, id: &str) -> BTreeSet<String> {
        let terms = |record: &PlanRecord| match &record.event {
            PlanEvent::Created { terms, .. } | PlanEvent::Edited { terms } => Some(terms.clone()),
            _ => None,
        };
        let versions: Vec<_> = self.ledger.journal(id, |journal| journal.records.iter().filter_map(terms).collect());
        let present = self.exporter.plans.get(id).map(|plan| self.namespaces_of_plan(&plan)).unwrap_or_default();
        versions.iter().flat_map(|terms| self.namespaces_of_terms(terms)).chain(present).collect()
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
            terms.exclusions.retain(|exclusion| reach.covers(&exclusion.namespace));
        }
        // These quote objects and namespaces.
        (view.reason, view.health_detail, view.rendered_policies) = Default::default();
    }
}
