//! Gathers what a plan's policies depend on, and checks that they can be made.

use holdfast_model::{
    discovery::{Kind, ObjectRef},
    enforcement::{ApiKind, Blueprint, Output, ResolvedOwner, RuleSet, built_in_kinds},
    plans::{Coverage, Schedule, Surroundings, ownerships, validate},
    resources::{Engine, Exemption, Terms, TrustedController},
};
use jiff::Timestamp;

use crate::{Holdfast, Result, now};

/// A plan's terms together with what they mean in this cluster at this moment.
pub(super) struct Design {
    id: String,
    instance: String,
    url: String,
    pub terms: Terms,
    pub coverage: Coverage,
    pub objects: Vec<ObjectRef>,
    pub kinds: Vec<ApiKind>,
    pub owners: Vec<ResolvedOwner>,
    claim_droppers: Vec<ObjectRef>,
    pub exemptions: Vec<Exemption>,
    pub trusted: Vec<TrustedController>,
    pub until: Option<Timestamp>,
    pub output: Output,
    /// What is not as the plan or the settings ask.
    pub caveats: Vec<String>,
}

impl Design {
    pub async fn new(
        holdfast: &Holdfast,
        id: &str,
        terms: &Terms,
        before: Option<&Coverage>,
        exemptions: &[Exemption],
    ) -> Result<Self> {
        let (now, discovery, mut caveats) = (now(), &holdfast.discovery, Vec::new());
        let coverage = holdfast.follow_coverage(terms, before);
        let (claim_droppers, objects, owned) = {
            let index = discovery.index.read();
            let objects = coverage.objects(terms, &index);
            let vanished = terms.scope.application_ids.iter().filter(|id| index.catalog().get(id).is_none());
            caveats.extend(vanished.map(|id| format!("The application {id} does not exist at present.")));
            let owned = ownerships(&objects, &index);
            let drops_claims = |object: &&ObjectRef| {
                index.object(object).and_then(|object| object.workload()).is_some_and(|workload| workload.drops_claims)
            };
            (objects.iter().filter(drops_claims).cloned().collect(), objects, owned)
        };
        let mut kinds = built_in_kinds();
        kinds.retain(|kind| kind.kind.parse::<Kind>().ok().is_none_or(|tracked| discovery.may_exist(tracked)));
        for extra in &terms.extra_kinds {
            match holdfast.plans.resolver.kind(extra).await? {
                Some(kind) if kinds.contains(&kind) => {}
                Some(kind) => kinds.push(kind),
                None => caveats.push(format!("The cluster no longer serves {} in {}.", extra.kind, extra.api_version)),
            }
        }
        let settings = holdfast.config().spec.enforcement.clone();
        let output = match settings.engine {
            Engine::Native => Output::Native,
            Engine::Kyverno => holdfast.plans.deployer.kyverno_output(settings.legacy_kyverno_policies),
        };
        if settings.engine == Engine::Kyverno && output == Output::Native {
            caveats.push("Kyverno is not installed, so the native engine enforces this plan.".to_owned());
        }
        Ok(Self {
            id: id.to_owned(),
            instance: holdfast.options.namespace.clone(),
            url: format!("{}/plans/{id}", holdfast.origin()),
            terms: terms.clone(),
            owners: holdfast.plans.resolver.owners(owned).await,
            exemptions: exemptions.iter().filter(|exemption| exemption.expires_at > now).cloned().collect(),
            trusted: settings.trusted_controllers,
            until: Schedule::of(terms)?.window_at(now).map(|window| window.end),
            claim_droppers,
            coverage,
            objects,
            kinds,
            output,
            caveats,
        })
    }

    pub fn blueprint(&self, output: Output) -> Blueprint<'_> {
        Blueprint {
            plan_id: &self.id,
            instance: &self.instance,
            terms: &self.terms,
            coverage: &self.coverage,
            kinds: &self.kinds,
            owners: &self.owners,
            claim_droppers: &self.claim_droppers,
            exemptions: &self.exemptions,
            trusted: &self.trusted,
            until: self.until,
            plan_url: &self.url,
            output,
        }
    }
}

impl Holdfast {
    pub(super) fn follow_coverage(&self, terms: &Terms, before: Option<&Coverage>) -> Coverage {
        let index = self.discovery.index.read();
        before
            .unwrap_or(&Coverage::default())
            .follow(&terms.scope, &index, |object| self.discovery.is_gone(&index, object))
    }

    /// Every check that new terms must pass, for the dashboard and for kubectl alike.
    pub(super) async fn check_terms(&self, id: &str, terms: &Terms, previous: Option<&Terms>) -> Result<Design> {
        let excluded = self.excluded_namespaces();
        let is_excluded = &|namespace: &str| excluded.contains(namespace);
        let application_exists = &|id: &str| self.discovery.index.read().catalog().get(id).is_some();
        validate(terms, previous, &Surroundings { is_excluded, application_exists, now: now() })?;
        self.plans.resolver.check_extra_kinds(&terms.extra_kinds).await?;
        let design = Design::new(self, id, terms, None, &[]).await?;
        RuleSet::new(&design.blueprint(design.output))?;
        Ok(design)
    }
}
