//! The pipeline gate. It says "free" only when it is sure.

use std::{sync::Arc, time::Duration};

use holdfast_model::{
    FieldError,
    access::{Action, Caller, Reach},
    discovery::Application,
    names::is_dns_label,
    plans::{Bearing, Clearance, Destination, GatePlan, GateQuery, Intent, Schedule},
    resources::{Phase, ProtectionPlan, Terms},
};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ListParams};

use super::enforce::RELOAD;
use crate::{Error, Holdfast, Result, clock::sleep_until, cluster::answer, now};

const PATIENCE: SignedDuration = SignedDuration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_millis(200);

impl Holdfast {
    /// Every plan counts, also one that the caller may not open: a refusal would tell them its name and end too.
    pub async fn check(&self, caller: &Caller, query: &GateQuery) -> Result<Clearance> {
        caller.reach(Action::ViewPlans)?;
        if !self.plans.started.initialized() {
            return Err(Error::NotReady);
        }
        let tidy = |name: &Option<String>| name.as_ref().map(|name| name.trim().to_lowercase());
        match (tidy(&query.application), tidy(&query.namespace)) {
            (Some(id), None) => {
                let application = self.application_to_check(caller, &id)?;
                self.clear(Destination::Application(&application), query).await
            }
            (None, Some(namespace)) => {
                caller.require_in(Action::ViewPlans, [namespace.as_str()])?;
                self.require_namespace(&namespace).await?;
                self.clear(Destination::Namespace(&namespace), query).await
            }
            _ => Err(FieldError::new("application", "give either this or `namespace`").into()),
        }
    }

    fn application_to_check(&self, caller: &Caller, id: &str) -> Result<Arc<Application>> {
        let found = self.discovery.index.read().catalog().get(id).cloned();
        let visible = found.filter(|found| caller.require_in(Action::ViewPlans, &found.namespaces).is_ok());
        visible.ok_or_else(|| Error::not_found("application", id))
    }

    /// A misspelt namespace has no plans, and would pass for free.
    async fn require_namespace(&self, name: &str) -> Result<()> {
        let holds_applications =
            self.discovery.index.read().catalog().namespaces(&Reach::EVERYWHERE).any(|known| **known == *name);
        let namespaces = Api::<Namespace>::all(self.client.clone());
        if holds_applications || (is_dns_label(name) && answer(namespaces.get_opt(name)).await?.is_some()) {
            return Ok(());
        }
        Err(Error::not_found("namespace", name))
    }

    async fn clear(&self, destination: Destination<'_>, query: &GateQuery) -> Result<Clearance> {
        let give_up = now() + PATIENCE;
        while self.clearance(destination, query).free && !self.is_settled(destination).await? {
            if now() > give_up {
                return Err(Error::Undecided);
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
        if self.clearance(destination, query).free {
            // The API server goes on refusing for a moment after a policy is removed.
            sleep_until(Some(self.plans.armed.changed_at() + RELOAD)).await;
        }
        Ok(self.clearance(destination, query))
    }

    fn clearance(&self, destination: Destination, query: &GateQuery) -> Clearance {
        let now = now();
        let in_the_way = |plan: &Arc<ProtectionPlan>| {
            let (id, terms) = (plan.name_any(), plan.accepted()?);
            let until = open_until(terms, now)?;
            let bearing = self.bearing(destination, plan, terms)?;
            let armed = self.plans.armed.get(&id);
            let deployed = |exemption: &&_| armed.as_ref().is_none_or(|armed| armed.exemptions.contains(exemption));
            let is_exempt = plan.spec.exemptions.iter().filter(deployed).any(|it| query.is_exempt(it, now));
            let templates = terms.policies.iter().map(|policy| policy.template).collect();
            let bearing = if is_exempt { Bearing::Exempts } else { bearing };
            Some(GatePlan { id, name: terms.name.clone(), bearing, templates, until })
        };
        self.exporter.plans.list().iter().filter_map(in_the_way).collect()
    }

    fn bearing(&self, destination: Destination, plan: &ProtectionPlan, terms: &Terms) -> Option<Bearing> {
        destination.bearing(terms, &self.follow_coverage(terms, plan.coverage()))
    }

    /// Whether memory holds every plan as the cluster does, and none is on its way into or out of force here.
    /// It is the one read that goes to the API server, since a watch can lag unnoticed.
    async fn is_settled(&self, destination: Destination<'_>) -> Result<bool> {
        let (store, api) =
            (&self.exporter.plans, Api::<ProtectionPlan>::namespaced(self.client.clone(), &self.options.namespace));
        let is_known = answer(api.list_metadata(&ListParams::default())).await?.iter().all(|stored| {
            let known = store.get(&stored.name_any());
            known.is_some_and(|known| {
                known.uid() == stored.uid() && known.metadata.generation >= stored.metadata.generation
            })
        });
        let is_moving = |plan: &Arc<ProtectionPlan>| {
            let refuses = |terms| self.bearing(destination, plan, terms) == Some(Bearing::Refuses);
            let is_open = |terms| open_until(terms, now()).is_some();
            let mut conditions = plan.status.iter().flat_map(|status| &status.conditions);
            let is_seen = conditions.any(|condition| condition.observed_generation == plan.metadata.generation);
            let latest = &plan.spec.terms;
            let is_new = !is_seen && Intent::of(plan).hold.is_none() && plan.accepted() != Some(latest);
            (is_new && is_open(latest) && refuses(latest))
                || (plan.phase() == Phase::Active
                    && plan.accepted().is_some_and(|terms| !is_open(terms) && refuses(terms)))
        };
        let has_leftovers = self.plans.deployer.plan_ids().into_iter().any(|id| store.get(&id).is_none());
        Ok(is_known && !has_leftovers && !store.list().iter().any(is_moving))
    }
}

/// Nothing unless the terms are in force by the clock; then their end, if they have one.
fn open_until(terms: &Terms, now: Timestamp) -> Option<Option<Timestamp>> {
    match Schedule::of(terms).ok()? {
        Schedule::Permanent => Some(None),
        schedule => schedule.window_at(now).filter(|window| window.is_armed(now)).map(|window| Some(window.end)),
    }
}
