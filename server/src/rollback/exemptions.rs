//! An override lets Holdfast's own identity through a plan for as long as one rollback takes.

use std::{sync::Arc, time::Duration};

use holdfast_model::resources::{ConditionStatus, Exemption, ProtectionPlan, SubjectKind};
use jiff::SignedDuration;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{Api, ResourceExt, api::PostParams};

use crate::{Error, Holdfast, Result, cluster::answer, now};

/// It ends by itself if Holdfast dies before it can remove it.
const LASTS: SignedDuration = SignedDuration::from_mins(5);
const MAX_REASON_CHARACTERS: usize = 500;
/// A plan that cannot be proven says so itself, and must not hold up rollbacks for ever.
const PROOF_PATIENCE: SignedDuration = SignedDuration::from_secs(45);
const PROOF_CHECK: Duration = Duration::from_millis(100);

fn stem(application_id: &str) -> String {
    format!("Rollback of {application_id} ")
}

fn is_proven(plan: &ProtectionPlan) -> bool {
    let mut conditions = plan.status.iter().flat_map(|status| &status.conditions);
    conditions
        .any(|ready| ready.status == ConditionStatus::True && ready.observed_generation == plan.metadata.generation)
}

pub async fn grant(holdfast: &Holdfast, plan_id: &str, application_id: &str, by: &str, why: &str) -> Result<()> {
    let reviews = Api::<SelfSubjectReview>::all(holdfast.client.clone());
    let review = answer(reviews.create(&PostParams::default(), &SelfSubjectReview::default())).await?;
    let name = review.status.and_then(|status| status.user_info?.username);
    let exemption = Exemption {
        kind: SubjectKind::User,
        name: name.ok_or_else(|| Error::Refused("the API server does not say who Holdfast is".into()))?,
        reason: format!("{}by {by}: {why}", stem(application_id)).chars().take(MAX_REASON_CHARACTERS).collect(),
        expires_at: now() + LASTS,
        break_glass: false,
    };
    let write = holdfast.exporter.plans.update(plan_id, |plan| {
        plan.spec.exemptions.push(exemption.clone());
        Ok(())
    });
    write.await.map(drop)
}

/// Returns once the plans are proven to hold without them. Also removes those of a run that crashed.
pub async fn revoke_all(holdfast: &Holdfast, application_id: &str) -> Result<()> {
    let is_ours = |exemption: &Exemption| exemption.reason.starts_with(&stem(application_id));
    let mut plans = holdfast.exporter.plans.list();
    plans.retain(|plan| plan.spec.exemptions.iter().any(is_ours));
    for plan in &plans {
        let name = plan.name_any();
        let write = holdfast.exporter.plans.update(&name, |plan| {
            plan.spec.exemptions.retain(|exemption| !is_ours(exemption));
            Ok(())
        });
        write.await?;
    }
    let is_closed = |plan: &Arc<ProtectionPlan>| {
        let name = plan.name_any();
        holdfast.plans.armed.get(&name).and(holdfast.exporter.plans.get(&name)).is_none_or(|plan| is_proven(&plan))
    };
    let deadline = now() + PROOF_PATIENCE;
    while !plans.iter().all(is_closed) && now() < deadline {
        tokio::time::sleep(PROOF_CHECK).await;
    }
    Ok(())
}
