//! Reading plans.

use std::{cmp::Reverse, sync::Arc};

use holdfast_model::{
    access::{Action, Caller},
    enforcement::Output,
    ledger::PlanEvent,
    names::fingerprint,
    paging::{Page, PageRequest, mentions},
    plans::{Schedule, Window},
    resources::{Engine, Exemption, Phase, ProtectionPlan, Terms},
    views::{BrokenGlass, CalendarEntry, PlanAction, PlanDetail, PlanQuery, PlanView},
};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use strum::VariantArray;

use crate::{Holdfast, Result, now};

const BROKEN_GLASS_SHOWS: SignedDuration = SignedDuration::from_hours(24);

type SortKey = (Phase, Reverse<i32>, String);

fn sort_key(plan: &ProtectionPlan) -> SortKey {
    (plan.phase(), Reverse(plan.spec.terms.priority), plan.name_any())
}

/// The terms that count: the accepted ones, or else those that were asked for.
fn effective(plan: &ProtectionPlan) -> &Terms {
    plan.accepted().unwrap_or(&plan.spec.terms)
}

fn whole_view(plan: &ProtectionPlan) -> PlanView {
    let (spec, now) = (&plan.spec, now());
    PlanView {
        id: plan.name_any(),
        terms: spec.terms.clone(),
        accepted: plan.accepted().filter(|accepted| **accepted != spec.terms).cloned(),
        revision: fingerprint(&spec.terms),
        phase: plan.phase(),
        reason: spec.reason.clone(),
        health: spec.health.unwrap_or_default(),
        health_detail: spec.health_detail.clone(),
        window: Schedule::of(effective(plan)).ok().and_then(|schedule| schedule.window_at(now)),
        exemptions: spec.exemptions.iter().filter(|exemption| exemption.expires_at > now).cloned().collect(),
        rendered_policies: spec.rendered_policies.clone(),
        audit: spec.audit.clone(),
    }
}

impl Holdfast {
    fn view(&self, caller: &Caller, plan: &ProtectionPlan) -> PlanView {
        let (mut view, reach) = (whole_view(plan), caller.rights.reach(Action::ViewPlans));
        if !reach.is_everywhere() && !reach.covers(self.namespaces_of_plan(plan)) {
            self.narrow(&mut view, reach);
        }
        view
    }

    pub(super) fn sorted_plans(
        &self,
        caller: &Caller,
        wanted: impl Fn(&ProtectionPlan) -> bool,
    ) -> Result<Vec<Arc<ProtectionPlan>>> {
        let reach = caller.reach(Action::ViewPlans)?;
        let mut plans = self.exporter.plans.list();
        plans.retain(|plan| self.shows(plan, reach) && wanted(plan));
        plans.sort_by_cached_key(|plan| sort_key(plan));
        Ok(plans)
    }

    pub(crate) fn plans_where(&self, caller: &Caller, wanted: impl Fn(&Terms) -> bool) -> Result<Vec<PlanView>> {
        Ok(self
            .sorted_plans(caller, |plan| wanted(effective(plan)))?
            .iter()
            .map(|plan| self.view(caller, plan))
            .collect())
    }

    pub fn plans(&self, caller: &Caller, query: &PlanQuery, paging: &PageRequest) -> Result<Page<PlanView>> {
        let plans = self.sorted_plans(caller, |plan| {
            let is_mentioned = || {
                let PlanView { id, terms, .. } = self.view(caller, plan);
                let mut texts =
                    [&terms.name, &id].into_iter().chain(&terms.scope.application_ids).chain(&terms.scope.namespaces);
                texts.any(|text| mentions(text, query.q.trim()))
            };
            let namespace = query.namespace.trim().to_lowercase();
            let is_there = || {
                caller.rights.reach(Action::ViewPlans).includes(&namespace)
                    && self.namespaces_of_plan(plan).contains(&namespace)
            };
            query.phase.is_none_or(|phase| phase == plan.phase())
                && (namespace.is_empty() || is_there())
                && (query.q.is_empty() || is_mentioned())
        })?;
        let cursor = paging.after::<SortKey>()?;
        let rest = plans
            .iter()
            .map(|plan| (sort_key(plan), plan))
            .filter(|(key, _)| cursor.as_ref().is_none_or(|cursor| key > cursor));
        Ok(paging.cut(rest, plans.len())?.map(|plan| self.view(caller, plan)))
    }

    pub fn plan(&self, caller: &Caller, id: &str) -> Result<PlanDetail> {
        let (plan, reach) = (self.plan_for(caller, id)?, caller.reach(Action::ViewPlans)?);
        let (shown, namespaces) = (self.view(caller, &plan), self.namespaces_of_plan(&plan));
        let sees_past = reach.is_everywhere() || reach.covers(self.namespaces_of_journal(id));
        let (terms, armed) = (effective(&plan), self.plans.armed.get(id));
        let mut covered = self.follow_coverage(terms, plan.coverage()).objects(terms, &self.discovery.index.read());
        covered.retain(|object| reach.includes(&object.namespace));
        let engine = match &armed {
            Some(armed) if armed.output == Output::Native => Engine::Native,
            _ => self.config().spec.enforcement.engine,
        };
        Ok(self.ledger.journal(id, |journal| {
            let refusal = |action: &PlanAction| {
                Some((*action, plan.permits(*action, caller, &namespaces, journal).err()?.to_string()))
            };
            PlanDetail {
                plan: shown,
                engine,
                probed_at: armed.and_then(|armed| armed.probed_at),
                attempts_unrecorded: journal.witness_lost,
                awaits_approval: plan.awaits_approval(),
                covered,
                journal: if sees_past { journal.records.clone() } else { Vec::new() },
                saved_reports: if sees_past { journal.endings.clone() } else { Vec::new() },
                clock_notes: Schedule::of(terms).map(|schedule| schedule.clock_notes(now())).unwrap_or_default(),
                refusals: PlanAction::VARIANTS.iter().filter_map(refusal).collect(),
            }
        }))
    }

    /// What was in force within the period, and what is planned for it.
    pub fn calendar(&self, caller: &Caller, from: Timestamp, to: Timestamp) -> Result<Vec<CalendarEntry>> {
        let now = now();
        let entries = self.sorted_plans(caller, |_| true)?.into_iter().map(|plan| {
            let mut windows = self.ledger.journal(&plan.name_any(), |journal| journal.runs(now));
            windows.iter_mut().for_each(|run| *run = run.as_scheduled(now));
            if matches!(plan.phase(), Phase::Active | Phase::Scheduled | Phase::PendingApproval) {
                windows.extend(match Schedule::of(effective(&plan)) {
                    Ok(Schedule::Permanent) => vec![Window { start: now, end: to }],
                    Ok(schedule) => schedule
                        .windows(from.max(now), to)
                        .into_iter()
                        .map(|window| Window { start: window.start.max(now), ..window })
                        .collect(),
                    Err(_) => Vec::new(),
                });
            }
            CalendarEntry { plan: self.view(caller, &plan), windows: Window::merged(windows, from, to) }
        });
        Ok(entries.filter(|entry| !entry.windows.is_empty()).collect())
    }

    pub(crate) fn broken_glass(&self, caller: &Caller) -> Vec<BrokenGlass> {
        let is_caller = |id: &String| {
            *id == caller.user_id
                || self.exporter.groups.get(id).is_some_and(|group| group.spec.member_ids.contains(&caller.user_id))
        };
        let (since, mut found) = (now() - BROKEN_GLASS_SHOWS, Vec::new());
        for plan in
            self.sorted_plans(caller, |plan| effective(plan).participant_ids.iter().any(is_caller)).unwrap_or_default()
        {
            self.ledger.journal(&plan.name_any(), |journal| {
                for record in journal.records.iter().rev().take_while(|record| record.at >= since) {
                    if let PlanEvent::ExemptionGranted { exemption: Exemption { break_glass: true, reason, .. } } =
                        &record.event
                    {
                        let (plan_id, plan_name) = (plan.name_any(), plan.spec.terms.name.clone());
                        found.push(BrokenGlass {
                            plan_id,
                            plan_name,
                            by: record.actor.to_string(),
                            at: record.at,
                            reason: reason.clone(),
                        });
                    }
                }
            });
        }
        found
    }
}
