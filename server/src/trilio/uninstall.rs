//! The finalizer. It is removed in the end even if the release cannot be, so nothing stays Terminating.

use std::time::Duration;

use holdfast_model::{
    resources::{TrilioReason, TrilioVaultManager},
    trilio::{Credentials, Progress, chart_values, claimed_by, rendered_objects},
    views::NoticeKind,
};
use jiff::Timestamp;

use super::{components::Upkeep, reconciler::RETRY, release::Release};
use crate::{Holdfast, Result, now};

const NOTICE_SHOWN: Duration = Duration::from_secs(3600);

/// Returns when to try again.
pub async fn uninstall(holdfast: &Holdfast, key: &str, instance: &TrilioVaultManager) -> Result<Option<Timestamp>> {
    let Some(deleted) = claimed_by(instance).and(instance.metadata.deletion_timestamp.as_ref()) else {
        return Ok(None);
    };
    let release = Release::of(holdfast, instance);
    let deadline = deleted.0 + release.target.timeout;
    let remove = async |with_hooks| -> Result<()> {
        let history = release.history().await?;
        if !history.is_owned_by(&holdfast.options.namespace) {
            return Ok(());
        }
        if let Some(running) = history.running() {
            let objects = rendered_objects(&release.record(running.number).await?.manifest).collect();
            let upkeep = Upkeep { client: &holdfast.client, target: &release.target, operator_label: None };
            if let Some(owner) = upkeep.new_owner(objects).await? {
                announce(
                    holdfast,
                    key,
                    format!("the release is left, as uninstalling it would delete objects of {owner}"),
                );
                return Ok(());
            }
        }
        Ok(holdfast.helm().await?.uninstall(&release.target, with_hooks).await?)
    };
    if let Err(error) = remove(true).await {
        let cause = Credentials::among(&chart_values(&instance.spec).values).scrub_message(&error.to_string());
        if now() < deadline {
            let message = format!("the uninstall is tried until {deadline}: {cause}");
            holdfast.report_on_trilio(key, &Progress::Failed(TrilioReason::UninstallError, message)).await?;
            return Ok(Some(deadline.min(now() + RETRY)));
        }
        if remove(false).await.is_err() {
            let (name, namespace) = (&release.target.name, &release.target.namespace);
            let detail = format!("{cause}. The release is left; remove it with: helm uninstall {name} -n {namespace}");
            announce(holdfast, key, detail);
        }
    }
    holdfast.set_trilio_claim(key, false).await.map(|()| None)
}

fn announce(holdfast: &Holdfast, key: &str, detail: String) {
    let subject = format!("Uninstalling {key}");
    holdfast.notices.raise(NoticeKind::Unavailable, &subject, detail);
    let notices = holdfast.notices.clone();
    holdfast.spawn(async move {
        tokio::time::sleep(NOTICE_SHOWN).await;
        notices.clear(&subject);
    });
}
