//! Reading applications.

use std::sync::Arc;

use holdfast_model::{
    access::{Action, Caller},
    discovery::{Application, ApplicationQuery},
    paging::{Page, PageRequest},
    views::{ApplicationCounts, ApplicationDetail, ApplicationRow},
};

use crate::{Error, Holdfast, Result, now};

impl Holdfast {
    pub fn applications(
        &self,
        caller: &Caller,
        query: &ApplicationQuery,
        paging: &PageRequest,
    ) -> Result<Page<ApplicationRow>> {
        let reach = caller.reach(Action::ViewApplications)?;
        let (armed, sees_plans) = (self.plans.armed.list(), caller.rights.reach(Action::ViewPlans));
        let covering = |application: &Application| -> Vec<_> {
            let shown = armed.iter().filter(|_| sees_plans.covers(&application.namespaces));
            shown.filter(|plan| plan.scope.includes(application)).map(|plan| plan.summary.clone()).collect()
        };
        let is_protected = |application: &Application| !covering(application).is_empty();
        let page = self.discovery.index.read().catalog().list(query, reach, paging, is_protected)?;
        Ok(page.map(|application| ApplicationRow { plans: covering(&application), application }))
    }

    /// Where it is, or was when it was deleted. Empty for an unknown ID.
    pub(crate) fn namespaces_of_application(&self, id: &str) -> Vec<Arc<str>> {
        let live = self.discovery.index.read().catalog().get(id).map(|application| application.namespaces.clone());
        live.or_else(|| Some(self.history.summary(id)?.namespaces.clone())).unwrap_or_default()
    }

    /// An application that the caller may not see does not exist for them.
    pub fn require_on_application(&self, caller: &Caller, action: Action, id: &str) -> Result<()> {
        caller.reach(action)?;
        let namespaces = self.namespaces_of_application(id);
        if !caller.reach(Action::ViewApplications)?.covers(&namespaces) {
            return Err(if self.is_ready() { Error::not_found("application", id) } else { Error::NotReady });
        }
        Ok(caller.require_in(action, &namespaces)?)
    }

    pub fn application(&self, caller: &Caller, id: &str) -> Result<ApplicationDetail> {
        self.require_on_application(caller, Action::ViewApplications, id)?;
        let index = self.discovery.index.read();
        let missing = || if self.is_ready() { Error::not_found("application", id) } else { Error::NotReady };
        let application = index.catalog().get(id).ok_or_else(missing)?.clone();
        let graph = index.graph(id, now());
        drop(index);
        let plans = self.plans_where(caller, |plan| plan.scope.includes(&application)).unwrap_or_default();
        Ok(ApplicationDetail { application, graph, plans })
    }

    pub fn application_counts(&self, caller: &Caller) -> Result<ApplicationCounts> {
        let reach = caller.reach(Action::ViewApplications)?;
        Ok(self.discovery.index.read().catalog().counts(reach))
    }

    /// The first namespaces that hold an application.
    pub fn namespaces(&self, caller: &Caller, limit: usize) -> Result<Vec<Arc<str>>> {
        let reach = caller.reach(Action::ViewApplications)?;
        Ok(self.discovery.index.read().catalog().namespaces(reach).take(limit).cloned().collect())
    }
}
