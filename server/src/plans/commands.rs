//! What people do to plans.

use std::sync::Arc;

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    ledger::PlanEvent,
    names::fingerprint,
    plans::BREAK_GLASS_LASTS,
    resources::{Exemption, Phase, PlanSpec, ProtectionPlan, SubjectKind, Terms},
    views::PlanAction,
};
use serde_json::json;

use super::handle;
use crate::{Error, Holdfast, Result, Topic, now};

/// `/plans/new` and `/plans/calendar` are pages.
const RESERVED_IDS: [&str; 2] = ["new", "calendar"];

/// One change to a plan, applied with the plan to itself.
enum Command {
    Create(Box<PlanSpec>),
    Edit { revision: String, terms: Box<Terms> },
    Activate,
    Approve { revision: String },
    Reject { revision: String, reason: String },
    Cancel,
    Delete,
    Grant(Exemption),
    Revoke { kind: SubjectKind, name: String },
}

impl Holdfast {
    /// Returns the plan's ID.
    pub async fn create_plan(&self, caller: &Caller, terms: Terms, draft: bool) -> Result<String> {
        self.require_on_terms(caller, Action::WritePlans, &terms)?;
        let id = self.free_plan_id(&terms.name);
        self.check_participants(&terms, None)?;
        self.check_terms(&id, &terms, None).await?;
        let spec = PlanSpec { terms, phase: draft.then_some(Phase::Draft), ..PlanSpec::default() };
        self.command(caller, &id, Command::Create(spec.into())).await.map(|()| id)
    }

    /// The copy is a draft, so it may hold a window that is over. Returns its ID.
    pub async fn duplicate_plan(&self, caller: &Caller, id: &str) -> Result<String> {
        caller.reach(Action::WritePlans)?;
        let mut terms = self.plan_for(caller, id)?.spec.terms.clone();
        self.require_on_terms(caller, Action::WritePlans, &terms)?;
        terms.name = format!("{} (copy)", terms.name.chars().take(110).collect::<String>());
        let id = self.free_plan_id(&terms.name);
        let spec = PlanSpec { terms, phase: Some(Phase::Draft), ..PlanSpec::default() };
        self.command(caller, &id, Command::Create(spec.into())).await.map(|()| id)
    }

    pub async fn edit_plan(&self, caller: &Caller, id: &str, revision: &str, terms: Terms) -> Result<()> {
        self.command(caller, id, Command::Edit { revision: revision.to_owned(), terms: terms.into() }).await
    }

    pub async fn activate_plan(&self, caller: &Caller, id: &str) -> Result<()> {
        self.command(caller, id, Command::Activate).await
    }

    pub async fn approve_plan(&self, caller: &Caller, id: &str, revision: &str) -> Result<()> {
        self.command(caller, id, Command::Approve { revision: revision.to_owned() }).await
    }

    pub async fn reject_plan(&self, caller: &Caller, id: &str, revision: &str, reason: &str) -> Result<()> {
        caller.reach(Action::ApprovePlans)?;
        if !(1..=500).contains(&reason.trim().chars().count()) {
            return Err(FieldError::new("reason", "say why, in at most 500 characters").into());
        }
        self.command(caller, id, Command::Reject { revision: revision.to_owned(), reason: reason.trim().to_owned() })
            .await
    }

    pub async fn cancel_plan(&self, caller: &Caller, id: &str) -> Result<()> {
        self.command(caller, id, Command::Cancel).await
    }

    pub async fn delete_plan(&self, caller: &Caller, id: &str) -> Result<()> {
        self.command(caller, id, Command::Delete).await
    }

    pub async fn grant_exemption(&self, caller: &Caller, id: &str, exemption: Exemption) -> Result<()> {
        self.command(caller, id, Command::Grant(Exemption { break_glass: false, ..exemption })).await
    }

    pub async fn revoke_exemption(&self, caller: &Caller, id: &str, kind: SubjectKind, name: &str) -> Result<()> {
        self.command(caller, id, Command::Revoke { kind, name: name.to_owned() }).await
    }

    /// Lets the caller's own kubectl identity through for half an hour.
    pub async fn break_glass(&self, caller: &Caller, id: &str, reason: &str) -> Result<()> {
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty()).unwrap_or("Emergency").to_owned();
        let (name, expires_at) = (caller.kubernetes_username.clone(), now() + BREAK_GLASS_LASTS);
        self.command(
            caller,
            id,
            Command::Grant(Exemption { kind: SubjectKind::User, name, reason, expires_at, break_glass: true }),
        )
        .await?;
        self.topics.send(Topic::System);
        Ok(())
    }

    /// Readable, and never that of an earlier plan, whose report stays at its address.
    pub(super) fn free_plan_id(&self, name: &str) -> String {
        self.exporter.plans.free_id(name, |id| {
            !RESERVED_IDS.contains(&id) && self.ledger.journal(id, |journal| journal.records.is_empty())
        })
    }

    /// Runs to its end even when the caller hangs up, and returns with the plan reconciled.
    async fn command(&self, caller: &Caller, id: &str, command: Command) -> Result<()> {
        command.action().rights().iter().map(|&right| caller.reach(right)).reduce(Result::or).transpose()?;
        if !self.plans.started.initialized() {
            return Err(Error::NotReady);
        }
        let (holdfast, caller, id) = (self.clone(), caller.clone(), id.to_owned());
        let work = tokio::spawn(async move {
            let handle = handle(&holdfast, &id);
            let mut reconciler = handle.reconciler.lock().await;
            // What came in through kubectl a moment ago is not this caller's doing.
            reconciler.observe(None).await;
            let (before, action) = (holdfast.exporter.plans.get(&id), command.action());
            let outcome = holdfast.apply(&caller, &id, command).await;
            reconciler.observe(outcome.is_ok().then(|| caller.actor())).await;
            reconciler.pass().await;
            handle.wake.notify_one();
            if outcome.is_ok() {
                let after = holdfast.exporter.plans.get(&id).filter(|_| action != PlanAction::Delete);
                let right = before.as_ref().map_or(Action::WritePlans, |plan| plan.right_for(action));
                holdfast.audit(&caller, right, format!("plan {id}"), &before.map(audited), &after.map(audited)).await;
            }
            outcome
        });
        work.await?
    }

    async fn apply(&self, caller: &Caller, id: &str, command: Command) -> Result<()> {
        let store = &self.exporter.plans;
        if let Command::Create(spec) = command {
            return store.create(ProtectionPlan::new(id, *spec)).await.map(drop);
        }
        let plan = self.plan_for(caller, id)?;
        let namespaces = self.namespaces_of_plan(&plan);
        self.ledger.journal(id, |journal| plan.permits(command.action(), caller, &namespaces, journal))?;
        if command.revision().is_some_and(|seen| seen != fingerprint(&plan.spec.terms)) {
            return Err(Error::Outdated);
        }
        let current = &plan.spec.terms;
        let decide = async |event| {
            self.ledger.record(id, &caller.actor(), [event]).await;
            Ok(())
        };
        let change = async |change: &(dyn Fn(&mut PlanSpec) + Sync)| {
            let write = store.update(id, |latest| {
                if latest.spec.terms != *current {
                    return Err(Error::Outdated);
                }
                change(&mut latest.spec);
                Ok(())
            });
            write.await.map(drop)
        };
        match command {
            Command::Create(_) => Ok(()),
            Command::Edit { terms, .. } => {
                self.require_on_terms(caller, plan.right_for(PlanAction::Edit), &terms)?;
                self.check_participants(&terms, Some(current))?;
                self.check_terms(id, &terms, Some(current)).await?;
                // Saving terms of unknown authorship as they are puts the caller's name to them.
                if *terms == *current && self.ledger.journal(id, |journal| !journal.knows_editor()) {
                    return decide(PlanEvent::Edited { terms }).await;
                }
                change(&|spec| spec.terms = (*terms).clone()).await
            }
            Command::Activate => {
                self.check_terms(id, current, Some(current)).await?;
                change(&|spec| spec.phase = None).await
            }
            Command::Approve { revision } => {
                self.check_terms(id, current, Some(current)).await?;
                decide(PlanEvent::Approved { revision }).await
            }
            Command::Reject { revision, reason } => decide(PlanEvent::Rejected { revision, reason }).await,
            Command::Cancel => change(&|spec| spec.phase = Some(Phase::Canceled)).await,
            Command::Delete => store.delete(id).await,
            Command::Grant(exemption) => {
                let now = now();
                exemption.validate(now)?;
                change(&|spec| {
                    spec.exemptions.retain(|other| other.expires_at > now && other != &exemption);
                    spec.exemptions.push(exemption.clone());
                })
                .await
            }
            Command::Revoke { kind, name } => {
                let is_theirs = |exemption: &Exemption| (exemption.kind, &exemption.name) == (kind, &name);
                // A misspelt name must not look like a revocation.
                if !plan.spec.exemptions.iter().any(|exemption| is_theirs(exemption) && exemption.expires_at > now()) {
                    return Err(Error::not_found(format!("exemption of the {kind}"), &name));
                }
                change(&|spec| spec.exemptions.retain(|exemption| !is_theirs(exemption))).await
            }
        }
    }
}

/// What people decide of a plan, without what the reconciler writes beside it.
fn audited(plan: Arc<ProtectionPlan>) -> serde_json::Value {
    let PlanSpec { terms, exemptions, phase, .. } = &plan.spec;
    json!({ "phase": phase, "awaitsApproval": plan.awaits_approval(), "terms": terms, "exemptions": exemptions })
}

impl Command {
    fn action(&self) -> PlanAction {
        match self {
            // It takes the same right.
            Self::Create(_) => PlanAction::Duplicate,
            Self::Edit { .. } => PlanAction::Edit,
            Self::Activate => PlanAction::Activate,
            Self::Approve { .. } => PlanAction::Approve,
            Self::Reject { .. } => PlanAction::Reject,
            Self::Cancel => PlanAction::Cancel,
            Self::Delete => PlanAction::Delete,
            Self::Grant(Exemption { break_glass: true, .. }) => PlanAction::BreakGlass,
            Self::Grant(_) | Self::Revoke { .. } => PlanAction::Exempt,
        }
    }

    /// The terms that the caller had before them.
    fn revision(&self) -> Option<&str> {
        match self {
            Self::Edit { revision, .. } | Self::Approve { revision } | Self::Reject { revision, .. } => Some(revision),
            _ => None,
        }
    }
}
