//! An override lets Holdfast's own identity through a plan for as long as one rollback takes.

use std::time::Duration;

use holdfast_model::resources::{Exemption, SubjectKind};
use jiff::SignedDuration;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::{Api, ResourceExt, api::PostParams};

use crate::{Error, Holdfast, Result, cluster::answer, now};

/// It ends by itself if Holdfast dies before it can remove it.
const LASTS: SignedDuration = SignedDuration::from_mins(5);
const MAX_REASON_CHARACTERS: usize = 500;
/// A changed policy takes up to about a second to bite.
const POLICY_LAG: Duration = Duration::from_secs(2);

fn stem(application_id: &str) -> String {
    format!("Rollback of {application_id} ")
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

/// Also removes those of a run that crashed.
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
    if !plans.is_empty() {
        tokio::time::sleep(POLICY_LAG).await;
    }
    Ok(())
}
