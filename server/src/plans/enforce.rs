//! Puts an active plan's policies in place, proves them, and takes them away again.

use std::time::Duration;

use holdfast_model::{
    FieldError,
    access::Actor,
    enforcement::{DeployedKind, Output, Rendered, RuleSet, built_in_kinds},
    ledger::PlanEvent,
    plans::Coverage,
    resources::{PlanHealth, ProtectionPlan, Terms},
    views::PlanSummary,
};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::{
    Armed,
    design::Design,
    proof::{Finding, Proof, probe},
};
use crate::{Error, Holdfast, Result, clock::until, history, now};

const NATIVE_PATIENCE: SignedDuration = SignedDuration::from_secs(5);
const KYVERNO_PATIENCE: SignedDuration = SignedDuration::from_secs(15);
/// The API server reloads policies once a second. A probe before that would meet the policy as it was before the damage.
pub(super) const RELOAD: SignedDuration = SignedDuration::from_millis(1100);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_DEPLOY: SignedDuration = SignedDuration::from_secs(2);

/// What to write back to the plan.
pub struct Outcome {
    /// Nothing while new policies are loading: the last finding stands.
    pub health: Option<PlanHealth>,
    pub detail: Vec<String>,
    pub proven: bool,
    /// Why nothing at all could be deployed.
    pub failure: Option<String>,
    pub names: Vec<String>,
    pub fingerprints: Vec<String>,
    pub coverage: Option<Coverage>,
    pub next_at: Option<Timestamp>,
}

impl Default for Outcome {
    fn default() -> Self {
        let health = Some(PlanHealth::Unknown);
        Self {
            health,
            detail: Vec::new(),
            proven: false,
            failure: None,
            names: Vec::new(),
            fingerprints: Vec::new(),
            coverage: None,
            next_at: None,
        }
    }
}

pub struct Enforcer {
    holdfast: Holdfast,
    id: String,
    proof: Option<Proof>,
    /// The objects that were put back and have not been proven since.
    repaired: Vec<String>,
}

impl Enforcer {
    pub fn new(holdfast: Holdfast, id: &str) -> Self {
        Self { holdfast, id: id.to_owned(), proof: None, repaired: Vec::new() }
    }

    pub async fn disarm(&mut self) -> Result<()> {
        self.remove_all_but(&[]).await?;
        (self.proof, self.repaired) = (None, Vec::new());
        self.holdfast.plans.armed.set(&self.id, None);
        Ok(())
    }

    /// `deadline` is the plan's next edge, which no probe may delay.
    pub async fn arm(
        &mut self,
        plan: &ProtectionPlan,
        terms: &Terms,
        cause: Actor,
        deadline: Option<Timestamp>,
    ) -> Result<Outcome> {
        let holdfast = self.holdfast.clone();
        let status = plan.status.clone().unwrap_or_default();
        let design = Design::new(&holdfast, &self.id, terms, plan.coverage(), &plan.spec.exemptions).await?;
        let mut outcome =
            Outcome { coverage: Some(design.coverage.clone()), fingerprints: status.deployed, ..Outcome::default() };
        let running = holdfast.ledger.journal(&self.id, |journal| journal.running);
        match self.deploy(plan, &design, &mut outcome, deadline, (!running).then_some(cause)).await {
            Ok(()) => {}
            // The cluster refuses, so whatever was deployed before stays as it is.
            Err(error) if matches!(error, Error::Invalid(_)) || error.api_code().is_some() => {
                let cause = format!("its policies could not be deployed: {error}");
                outcome.next_at = Some(now() + RETRY_DEPLOY);
                if running {
                    self.record_gap(Some((now(), cause.clone()))).await;
                    (outcome.health, outcome.detail) =
                        (Some(PlanHealth::Degraded), vec![format!("The plan is not up to date: {cause}")]);
                } else {
                    holdfast.plans.armed.set(&self.id, None);
                    outcome.failure = Some(cause);
                }
            }
            Err(error) => return Err(error),
        }
        outcome.detail.extend(design.caveats);
        outcome.names = holdfast.plans.deployer.deployed(&self.id).iter().map(ToString::to_string).collect();
        Ok(outcome)
    }

    async fn deploy(
        &mut self,
        plan: &ProtectionPlan,
        design: &Design,
        outcome: &mut Outcome,
        deadline: Option<Timestamp>,
        starter: Option<Actor>,
    ) -> Result<()> {
        let holdfast = self.holdfast.clone();
        let blueprint = design.blueprint(design.output);
        let rules = RuleSet::new(&blueprint)?;
        if rules.namespaces.is_empty() {
            return Err(FieldError::new("scope.applicationIds", "none of these applications exists").into());
        }
        self.publish(plan, design);
        let mut objects = rules.policies();
        if let Some(endpoint) = holdfast.witness.endpoint() {
            // Enforcement never depends on the witness.
            let witness = rules.witness(&endpoint);
            let registered = holdfast.plans.deployer.ensure(&witness).await;
            outcome
                .detail
                .extend(registered.err().map(|error| format!("The witness could not be registered: {error}")));
            objects.push(witness);
        }
        self.keep_native_bridge(design).await?;
        let repaired = self.ensure(&objects, &mut outcome.fingerprints).await?;
        let (terms, trusted) = (design.terms.clone(), design.trusted.clone());
        if holdfast.ledger.journal(&self.id, |journal| journal.enforced != Some((terms.clone(), trusted.clone()))) {
            holdfast
                .ledger
                .record(&self.id, &Actor::Holdfast, [PlanEvent::Enforced { terms: terms.into(), trusted }])
                .await;
        }
        if let Some(starter) = starter {
            holdfast.ledger.record(&self.id, &starter, [PlanEvent::Started]).await;
            // Or what lands from now on would join a cycle that began before the plan.
            let is_covered = |id: &str| {
                holdfast.discovery.index.read().catalog().get(id).is_some_and(|it| design.terms.scope.includes(it))
            };
            history::close_cycles(&holdfast, |cycle| {
                cycle.freezes.iter().all(|it| it.id != self.id) && is_covered(&cycle.application_id)
            });
        }

        let mut proof = self.proof_of(&rules.probe_name, design.output, repaired).await;
        let timeout =
            deadline.map_or(PROBE_TIMEOUT, |deadline| (until(deadline) + Duration::from_secs(1)).min(PROBE_TIMEOUT));
        if now() >= proof.next_at {
            let sent = now();
            let findings =
                probe(&holdfast.client, &rules.namespaces, &proof.probe_name, design.terms.mode, timeout).await;
            proof.note(findings, holdfast.witness.heard_probe(&self.id, sent));
        }
        self.judge(&proof, outcome).await;
        self.proof = Some(proof);
        self.publish(plan, design);
        // What an earlier engine or scope left goes only now, so that an edit leaves no gap.
        if outcome.proven { self.remove_all_but(&objects).await } else { Ok(()) }
    }

    /// The proof so far, or a fresh one for policies that are new or were repaired. A repair is journalled.
    async fn proof_of(&mut self, probe_name: &str, output: Output, repaired: Vec<String>) -> Proof {
        let patience = if output == Output::Native { NATIVE_PATIENCE } else { KYVERNO_PATIENCE };
        let before = self.proof.take();
        if repaired.is_empty() {
            let current = before.filter(|proof| proof.probe_name == probe_name);
            // Kyverno can answer the probe before the API server has loaded the native guard.
            let first_probe = if output == Output::Native { now() } else { now() + RELOAD };
            return current.unwrap_or_else(|| Proof::new(probe_name, patience, first_probe));
        }
        // Before the first proof of this run, the damage may be as old as Holdfast's absence.
        let away_since = if before.is_none() { self.holdfast.heartbeat.last_run_ended() } else { None };
        let drift = repaired.iter().map(|object| PlanEvent::Drift { object: object.clone() });
        self.holdfast.ledger.record(&self.id, &Actor::Holdfast, drift).await;
        let cause = format!("{} was changed or deleted", repaired.join(", "));
        self.record_gap(Some((away_since.unwrap_or(now()), cause))).await;
        self.repaired = repaired;
        Proof::new(probe_name, patience, now() + RELOAD)
    }

    /// Returns the objects that had been deployed just so, and had to be put back.
    async fn ensure(&self, objects: &[Rendered], fingerprints: &mut Vec<String>) -> Result<Vec<String>> {
        let (mut repaired, mut deployed) = (Vec::new(), Vec::new());
        for policy in objects.iter().filter(|object| !object.address.kind.is_witness()) {
            let fingerprint = policy.fingerprint();
            match self.holdfast.plans.deployer.ensure(policy).await {
                Ok(true) if fingerprints.contains(&fingerprint) => repaired.push(policy.address.to_string()),
                // A Kyverno policy waits for its namespace to exist.
                Err(error) if error.api_code() == Some(404) && policy.address.namespace.is_some() => continue,
                ensured => drop(ensured?),
            }
            deployed.push(fingerprint);
        }
        *fingerprints = deployed;
        Ok(repaired)
    }

    /// On the way to Kyverno the native policy is kept current until Kyverno's is proven, which may be never.
    async fn keep_native_bridge(&self, design: &Design) -> Result<()> {
        let deployer = &self.holdfast.plans.deployer;
        if design.output == Output::Native {
            return Ok(());
        }
        let deployed = deployer.deployed(&self.id);
        let native = RuleSet::new(&design.blueprint(Output::Native))?.policies();
        if native.iter().any(|object| {
            object.address.kind == DeployedKind::ValidatingAdmissionPolicy && deployed.contains(&object.address)
        }) {
            for object in &native {
                deployer.ensure(object).await?;
            }
        }
        Ok(())
    }

    async fn judge(&mut self, proof: &Proof, outcome: &mut Outcome) {
        (outcome.proven, outcome.next_at) = (proof.holds(), Some(proof.next_at));
        outcome.health = match proof.verdict() {
            Some(Finding::Holds) => {
                self.repaired.clear();
                self.record_gap(None).await;
                Some(PlanHealth::Healthy)
            }
            Some(Finding::NothingToProbe) => Some(PlanHealth::Unknown),
            Some(Finding::Fails(cause)) => {
                self.record_gap(Some((proof.held_at, cause.clone()))).await;
                outcome.detail.push(format!("The plan is not proven: {cause}."));
                Some(PlanHealth::Degraded)
            }
            None => (!self.repaired.is_empty()).then_some(PlanHealth::Drifted),
        };
        outcome.detail.extend(
            proof.missing_namespaces.iter().map(|name| format!("The namespace {name} does not exist at present.")),
        );
        outcome.detail.extend(
            self.repaired.iter().map(|object| format!("{object} was changed or deleted, and has been put back.")),
        );

        let was_lost = self.holdfast.ledger.journal(&self.id, |journal| journal.witness_lost);
        let change = match (was_lost, proof.is_witnessed) {
            (true, true) => Some(PlanEvent::WitnessBack),
            (false, false) if proof.witness_is_lost() => Some(PlanEvent::WitnessLost { from: proof.witnessed_at }),
            _ => None,
        };
        self.holdfast.ledger.record(&self.id, &Actor::Holdfast, change).await;
    }

    /// Journals only transitions.
    async fn record_gap(&self, gap: Option<(Timestamp, String)>) {
        let change = match (self.holdfast.ledger.journal(&self.id, |journal| journal.gap_open), gap) {
            (false, Some((from, cause))) => Some(PlanEvent::GapOpened { from, cause }),
            (true, None) => Some(PlanEvent::GapClosed),
            _ => None,
        };
        self.holdfast.ledger.record(&self.id, &Actor::Holdfast, change).await;
    }

    fn publish(&self, plan: &ProtectionPlan, design: &Design) {
        let built_in = built_in_kinds();
        let kinds = design.kinds.iter().chain(design.owners.iter().map(|owner| &owner.kind));
        let terms = &design.terms;
        let armed = Armed {
            summary: PlanSummary {
                id: self.id.clone(),
                name: terms.name.clone(),
                mode: terms.mode,
                until: design.until,
            }
            .into(),
            uid: plan.uid().unwrap_or_default(),
            scope: terms.scope.clone(),
            output: design.output,
            exemptions: design.exemptions.clone(),
            more_kinds: kinds.filter(|kind| !built_in.contains(kind)).cloned().collect(),
            seems_to_hold: self.proof.as_ref().is_some_and(|proof| !matches!(proof.verdict(), Some(Finding::Fails(_)))),
            probed_at: self.proof.as_ref().and_then(|proof| Some(proof.latest.as_ref()?.0)),
        };
        self.holdfast.plans.armed.set(&self.id, Some(armed));
    }

    /// In reverse order, so that a binding goes before its policy and the witness goes last.
    async fn remove_all_but(&self, wanted: &[Rendered]) -> Result<()> {
        let deployer = &self.holdfast.plans.deployer;
        for address in deployer
            .deployed(&self.id)
            .iter()
            .rev()
            .filter(|address| wanted.iter().all(|object| object.address != **address))
        {
            deployer.remove(address).await?;
        }
        Ok(())
    }
}
