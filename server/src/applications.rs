//! Reading applications.

use std::sync::Arc;

use holdfast_model::{
    access::Caller,
    discovery::{Application, ApplicationQuery},
    paging::{Page, PageRequest},
    resources::{Area, Level},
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
        caller.require(Area::Applications, Level::ReadOnly)?;
        let armed =
            if caller.require(Area::Plans, Level::ReadOnly).is_ok() { self.plans.armed.list() } else { Vec::new() };
        let is_protected = |application: &Application| armed.iter().any(|plan| plan.covers(application));
        let page = self.discovery.index.read().catalog().list(query, paging, is_protected)?;
        Ok(page.map(|application| {
            let plans =
                armed.iter().filter(|plan| plan.covers(&application)).map(|plan| plan.summary.clone()).collect();
            ApplicationRow { application, plans }
        }))
    }

    pub fn application(&self, caller: &Caller, id: &str) -> Result<ApplicationDetail> {
        caller.require(Area::Applications, Level::ReadOnly)?;
        let index = self.discovery.index.read();
        let missing = || if self.is_ready() { Error::not_found("application", id) } else { Error::NotReady };
        let application = index.catalog().get(id).ok_or_else(missing)?.clone();
        let graph = index.graph(id, now());
        drop(index);
        let plans = self.plans_where(caller, |plan| plan.scope.includes(&application)).unwrap_or_default();
        Ok(ApplicationDetail { application, graph, plans })
    }

    pub fn application_counts(&self, caller: &Caller) -> Result<ApplicationCounts> {
        caller.require(Area::Applications, Level::ReadOnly)?;
        Ok(self.discovery.index.read().catalog().counts())
    }

    /// The first namespaces that hold an application.
    pub fn namespaces(&self, caller: &Caller, limit: usize) -> Result<Vec<Arc<str>>> {
        caller.require(Area::Applications, Level::ReadOnly)?;
        Ok(self.discovery.index.read().catalog().namespaces().take(limit).cloned().collect())
    }
}
