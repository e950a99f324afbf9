//! What a plan would do, shown before it is saved.

use std::collections::BTreeMap;

use holdfast_model::{
    access::{Action, Caller},
    discovery::ObjectRef,
    enforcement::{RuleSet, could_refuse, is_trusted},
    plans::{Schedule, service_account_username},
    resources::{ScopeKind, Terms},
    views::{PlanPreview, RefusedWriter},
};
use jiff::SignedDuration;

use super::design::Design;
use crate::{Holdfast, Result, now};

const PREVIEW_HORIZON: SignedDuration = SignedDuration::from_hours(5 * 7 * 24);
const PREVIEW_WINDOWS: usize = 5;

impl Holdfast {
    pub async fn preview_plan(&self, caller: &Caller, editing: Option<&str>, terms: Terms) -> Result<PlanPreview> {
        self.require_on_terms(caller, Action::WritePlans, &terms)?;
        let previous = editing.map(|id| self.plan_for(caller, id)).transpose()?;
        let id = editing.map_or_else(|| self.free_plan_id(&terms.name), String::from);
        let design = self.check_terms(&id, &terms, previous.as_ref().map(|plan| &plan.spec.terms)).await?;
        let (schedule, now) = (Schedule::of(&terms)?, now());
        let blueprint = design.blueprint(design.output);
        let horizon = schedule
            .window_at(now)
            .map_or(now, |first| first.start.max(now))
            .saturating_add(PREVIEW_HORIZON)
            .unwrap_or(now);
        Ok(PlanPreview {
            refused_automation: self.refused_automation(&design),
            policies: RuleSet::new(&blueprint)?.policies().into_iter().map(|policy| policy.manifest).collect(),
            windows: schedule.windows(now, horizon).into_iter().take(PREVIEW_WINDOWS).collect(),
            clock_notes: schedule.clock_notes(now),
            covered: design.objects.clone(),
        })
    }

    fn refused_automation(&self, design: &Design) -> Vec<RefusedWriter> {
        let (terms, mut writers) = (&design.terms, BTreeMap::<String, RefusedWriter>::new());
        // A rollback is not automation, and has its own way past a freeze.
        let own_accounts = service_account_username(&format!("{}/", self.options.namespace));
        for (write, at) in
            self.witness.recent_writes().into_iter().filter(|(it, _)| !it.user.starts_with(&own_accounts))
        {
            let target = &write.target;
            let in_scope = match terms.scope.kind {
                ScopeKind::Namespaces => terms.scope.namespaces.contains(&target.namespace),
                ScopeKind::Applications => target.kind.parse().is_ok_and(|kind| {
                    design.objects.contains(&ObjectRef::new(kind, &*target.namespace, &*target.name))
                }),
            };
            let subresource = target.subresource.as_deref().unwrap_or_default();
            let resource =
                if subresource.is_empty() { write.plural.clone() } else { format!("{}/{subresource}", write.plural) };
            let is_excluded = terms.excludes(&target.kind, &target.namespace, &target.name);
            if !in_scope || is_excluded || is_trusted(&design.trusted, &write.user, &resource) {
                continue;
            }
            for policy in terms
                .policies
                .iter()
                .filter(|policy| could_refuse(policy, &design.kinds, write.operation, &write.plural, subresource))
            {
                let blank = || RefusedWriter { username: write.user.clone(), templates: Vec::new(), last_write: at };
                let writer = writers.entry(write.user.clone()).or_insert_with(blank);
                writer.last_write = writer.last_write.max(at);
                if !writer.templates.contains(&policy.template) {
                    writer.templates.push(policy.template);
                }
            }
        }
        writers.into_values().collect()
    }
}
