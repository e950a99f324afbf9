//! Decides when an instance is looked at, and whose it is to look after.

use std::{collections::HashMap, sync::Arc};

use holdfast_model::{
    names::fingerprint,
    resources::TrilioVaultManager,
    trilio::{FINALIZER_PREFIX, Keeper, Progress, RETRY_ANNOTATION, chart_values, check_release_name, unlisted},
};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use parking_lot::Mutex;

use super::{
    pass::{Memory, Pass},
    uninstall::uninstall,
};
use crate::{Error, Holdfast, Result, Topic, now, queue::work_through};

const MOST_AT_ONCE: usize = 8;
pub const RETRY: SignedDuration = SignedDuration::from_secs(10);

pub async fn run(holdfast: &Holdfast) {
    let due = holdfast.trilio.due.subscribe();
    let memories = Mutex::<HashMap<Arc<str>, Memory>>::default();
    let look = async |key: Arc<str>| {
        let mut memory = memories.lock().remove(&key).unwrap_or_default();
        let outcome = match holdfast.exporter.trilios.get(&key) {
            Some(instance) => look_at(holdfast, &key, &instance, &mut memory).await,
            None => Ok(None),
        };
        if holdfast.exporter.trilios.get(&key).is_some() {
            memories.lock().insert(key.clone(), memory);
        }
        // One that went meanwhile needs nothing more.
        let outcome =
            outcome.or_else(|error| if matches!(error, Error::NotFound { .. }) { Ok(None) } else { Err(error) });
        holdfast.notices.track(&format!("Trilio instance {key}"), outcome).unwrap_or(Some(now() + RETRY))
    };
    tokio::join!(forward_changes(holdfast), work_through(&due, MOST_AT_ONCE, look));
}

/// A change of status is no reason to look: it is the outcome of a look.
async fn forward_changes(holdfast: &Holdfast) {
    let (instances, config) = (holdfast.exporter.trilios.changes(), holdfast.exporter.config.changes());
    let operator = holdfast.trilio.operator.changes.subscribe();
    let (mut seen, mut settings) = (HashMap::<String, String>::new(), holdfast.trilio_settings());
    holdfast.wake_trilio_instances();
    loop {
        tokio::select! {
            keys = instances.take() => for key in keys {
                let Some(instance) = holdfast.exporter.trilios.get(&key) else {
                    seen.remove(&key);
                    holdfast.trilio.due.send(key.into());
                    // It may have been in another's way.
                    holdfast.wake_trilio_instances();
                    continue;
                };
                let meta = &instance.metadata;
                let retry = instance.annotations().get(RETRY_ANNOTATION);
                let essence = fingerprint(&(&meta.uid, meta.generation, &meta.finalizers, &meta.deletion_timestamp, retry));
                if seen.insert(key.clone(), essence.clone()) != Some(essence) {
                    match holdfast.keeper(&instance) {
                        Keeper::Holdfast => holdfast.wake_trilio_instances(),
                        _ => holdfast.trilio.due.send(key.into()),
                    }
                }
            },
            _ = config.take() => if std::mem::replace(&mut settings, holdfast.trilio_settings()) != settings {
                holdfast.wake_trilio_instances();
            },
            _ = operator.take() => {
                holdfast.topics.send(Topic::Trilio);
                holdfast.wake_trilio_instances();
            }
        }
    }
}

/// Returns when to look again.
async fn look_at(
    holdfast: &Holdfast,
    key: &Arc<str>,
    instance: &TrilioVaultManager,
    memory: &mut Memory,
) -> Result<Option<Timestamp>> {
    let is_deleted = instance.metadata.deletion_timestamp.is_some();
    let refusal = match (holdfast.keeper(instance), check_release_name(instance)) {
        (Keeper::Holdfast, Ok(())) if is_deleted => return uninstall(holdfast, key, instance).await,
        (Keeper::Holdfast, Ok(())) => return Box::pin(Pass::new(holdfast, key, instance, memory).run()).await,
        (Keeper::Holdfast, Err(error)) => Some(error),
        (Keeper::Nobody, _) => Some(unlisted(instance)),
        (Keeper::TrilioOperator { .. } | Keeper::OtherHoldfast { .. }, _) => None,
    };
    *memory = Memory::default();
    holdfast.set_trilio_claim(key, false).await?;
    if let Some(refusal) = refusal.filter(|_| !is_deleted) {
        holdfast.report_on_trilio(key, &Progress::Refused(refusal.to_string())).await?;
    }
    Ok(None)
}

impl Holdfast {
    /// Adds or removes this Holdfast's finalizer.
    pub(super) async fn set_trilio_claim(&self, key: &str, is_claimed: bool) -> Result<()> {
        let own = format!("{FINALIZER_PREFIX}{}", self.options.namespace);
        let write = self.exporter.trilios.update(key, |instance| {
            if instance.finalizers().contains(&own) != is_claimed {
                instance.finalizers_mut().retain(|finalizer| *finalizer != own);
                instance.finalizers_mut().extend(is_claimed.then(|| own.clone()));
            }
            Ok(())
        });
        write.await.map(drop)
    }

    pub(super) async fn report_on_trilio(&self, key: &str, progress: &Progress) -> Result<()> {
        let write = self.exporter.trilios.update_status(key, |instance| {
            instance.status.get_or_insert_default().report(progress, &chart_values(&instance.spec).warnings, now());
            Ok(())
        });
        write.await.map(drop)
    }
}
