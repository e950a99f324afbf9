//! One look at an instance: read what Helm recorded, apply the remedy, and again, until nothing is left to do.

use std::sync::Arc;

use holdfast_model::{
    operators::component_label,
    resources::{DeployedRelease, TrilioReason, TrilioVaultManager},
    trilio::{
        ChartValues, Credentials, Progress, ReleaseHistory, Remedy, Revision, Stamp, chart_values, check_rivals,
        operator_name, rendered_objects, shown_manifest, validate,
    },
};
use jiff::{SignedDuration, Timestamp};

use super::{components::Upkeep, lookout::Lookout, reconciler::RETRY, release::Release};
use crate::{Error, Holdfast, Result, now};

const FIRST_BACKOFF: SignedDuration = SignedDuration::from_secs(15);
const MOST_DOUBLINGS: u32 = 7;

/// What is kept between passes. Losing it only brings a retry forward.
#[derive(Default)]
pub struct Memory {
    lookout: Lookout,
    setback: Option<Setback>,
    /// The release was seen at rest since Holdfast's own Helm last ran, so a pending revision is someone else's work.
    was_at_rest: bool,
    waiting_since: Option<Timestamp>,
}

struct Setback {
    stamp: Stamp,
    count: u32,
    progress: Progress,
    retry_at: Timestamp,
}

/// What to report, and when to look again.
type Verdict = (Progress, Option<Timestamp>);

pub struct Pass<'a> {
    holdfast: &'a Holdfast,
    key: &'a Arc<str>,
    instance: &'a TrilioVaultManager,
    memory: &'a mut Memory,
    release: Release,
    values: ChartValues,
    credentials: Credentials,
    stamp: Stamp,
}

impl<'a> Pass<'a> {
    pub fn new(
        holdfast: &'a Holdfast,
        key: &'a Arc<str>,
        instance: &'a TrilioVaultManager,
        memory: &'a mut Memory,
    ) -> Self {
        let (values, chart) = (chart_values(&instance.spec), holdfast.trilio_chart().unwrap_or_default());
        let stamp = Stamp::wanted(instance, &values.values, &chart, &holdfast.options.namespace);
        memory.setback.take_if(|setback| setback.stamp != stamp);
        let (release, credentials) = (Release::of(holdfast, instance), Credentials::among(&values.values));
        Self { holdfast, key, instance, memory, release, values, credentials, stamp }
    }

    pub async fn run(mut self) -> Result<Option<Timestamp>> {
        self.memory.lookout.follow_release(self.holdfast, self.key, &self.release);
        loop {
            let (history, obstacle) = self.admit().await?;
            if let Some(deadline) = self.wait_for_other_helm(&history) {
                return Ok(Some(deadline));
            }
            let backing_off = self.memory.setback.as_ref().filter(|setback| now() < setback.retry_at);
            let verdict = match (history.remedy(&self.stamp), obstacle, backing_off) {
                (Remedy::LeaveAlone, ..) => {
                    let name = &self.release.target.name;
                    (
                        Progress::Refused(format!(
                            "Holdfast did not create the Helm release {name}, and leaves it alone"
                        )),
                        None,
                    )
                }
                (Remedy::Keep, ..) => (Progress::Settled, None),
                (Remedy::GiveUp { failed }, ..) => {
                    let cause = self.credentials.scrub_message(self.release.record(failed).await?.description());
                    (Progress::Failed(TrilioReason::UpdateError, format!("the upgrade was rolled back. {cause}")), None)
                }
                (Remedy::Install | Remedy::Upgrade, Some(obstacle), _) => (Progress::Refused(obstacle), None),
                (_, _, Some(setback)) => (setback.progress.clone(), Some(setback.retry_at)),
                (remedy, ..) => {
                    let superseded = superseded(self.holdfast, self.key, self.instance);
                    tokio::select! {
                        outcome = self.apply(remedy, &history) => self.note(remedy, &history, outcome).await?,
                        // The change that this waited for has the instance looked at again.
                        () = superseded, if matches!(remedy, Remedy::Install | Remedy::Upgrade) => return Ok(None),
                    }
                    continue;
                }
            };
            return self.conclude(&history, verdict).await;
        }
    }

    /// Reads the release and claims the instance. Says why it may not be installed or upgraded, if so.
    async fn admit(&self) -> Result<(ReleaseHistory, Option<String>)> {
        let _turn = self.holdfast.trilio.admission.lock().await;
        let history = self.release.history().await?;
        let rivals = self.holdfast.claimed_trilio_instances();
        let obstacle = validate(self.instance)
            .and_then(|()| check_rivals(self.instance, rivals.iter().map(|rival| &**rival)))
            .err();
        let is_claimed = match history.remedy(&self.stamp) {
            Remedy::LeaveAlone => false,
            Remedy::Install => obstacle.is_none(),
            _ => true,
        };
        self.holdfast.set_trilio_claim(self.key, is_claimed).await?;
        Ok((history, obstacle.map(|obstacle| obstacle.to_string())))
    }

    /// Someone who runs Helm on the release by hand gets as long as Holdfast's own would.
    fn wait_for_other_helm(&mut self, history: &ReleaseHistory) -> Option<Timestamp> {
        if !history.is_pending() || !history.is_owned_by(&self.stamp.owner) {
            (self.memory.was_at_rest, self.memory.waiting_since) = (true, None);
            return None;
        }
        let deadline = *self.memory.waiting_since.get_or_insert_with(now) + self.release.target.timeout;
        (self.memory.was_at_rest && now() < deadline).then_some(deadline)
    }

    async fn apply(&mut self, remedy: Remedy, history: &ReleaseHistory) -> Result<()> {
        self.memory.was_at_rest = false;
        let target = &self.release.target;
        tracing::info!(release = target.name, ?remedy, "running Helm");
        match remedy {
            Remedy::Install | Remedy::Upgrade => self.deploy(history.running()).await,
            Remedy::ClearLeftovers => Ok(self.holdfast.helm().await?.uninstall(target, false).await?),
            Remedy::RollBack { to } => Ok(self.holdfast.helm().await?.roll_back(target, to).await?),
            Remedy::LeaveAlone | Remedy::GiveUp { .. } | Remedy::Keep => Ok(()),
        }
    }

    async fn deploy(&self, running: Option<&Revision>) -> Result<()> {
        let running = match running {
            Some(revision) => Some((revision.number, self.release.record(revision.number).await?)),
            None => None,
        };
        let running_version = running.as_ref().map(|(_, record)| record.chart_version());
        let (helm, chart) = self.holdfast.trilio_chart_for(&self.instance.spec, running_version).await?;
        let step = match &running {
            Some((number, record))
                if record.chart_version() == chart.version && record.config == self.values.values =>
            {
                return self.release.restamp(*number, &self.stamp).await;
            }
            Some(_) => format!("upgrading to version {}", chart.version),
            None => {
                self.record(None).await?;
                format!("installing version {}", chart.version)
            }
        };
        self.holdfast.report_on_trilio(self.key, &Progress::Working(step)).await?;
        Ok(helm.deploy(&self.release.target, &chart, &self.values.values, &self.stamp, running.is_some()).await?)
    }

    async fn note(&mut self, remedy: Remedy, before: &ReleaseHistory, outcome: Result<()>) -> Result<()> {
        let Err(error) = outcome else { return Ok(()) };
        let cause = self.credentials.scrub_message(&error.to_string());
        tracing::warn!(release = self.release.target.name, ?remedy, cause, "Helm did not succeed");
        let progress = match (remedy, error) {
            // It left a revision, which is rolled back at once and then speaks for itself.
            (Remedy::Upgrade, _) if self.release.history().await?.latest_failure() > before.latest_failure() => {
                return Ok(());
            }
            (_, Error::Invalid(_)) => Progress::Refused(cause),
            (Remedy::Install | Remedy::ClearLeftovers, _) => Progress::Failed(TrilioReason::InstallError, cause),
            (Remedy::RollBack { .. }, _) => {
                Progress::Failed(TrilioReason::UpdateError, format!("the rollback failed: {cause}"))
            }
            _ => Progress::Failed(TrilioReason::UpdateError, cause),
        };
        let count = self.memory.setback.as_ref().map_or(0, |setback| setback.count + 1);
        let retry_at = now() + FIRST_BACKOFF * (1 << count.min(MOST_DOUBLINGS));
        self.memory.setback = Some(Setback { stamp: self.stamp.clone(), count, progress, retry_at });
        Ok(())
    }

    /// Whatever else is wrong, the release that runs is kept whole.
    async fn conclude(self, history: &ReleaseHistory, (mut progress, mut next): Verdict) -> Result<Option<Timestamp>> {
        let running = history.running().filter(|_| history.is_owned_by(&self.stamp.owner));
        let objects = self.record(running).await?;
        let operator_label =
            self.holdfast.operators.is_reconciling().then(|| component_label(&operator_name(self.instance)));
        let upkeep = Upkeep { client: &self.holdfast.client, target: &self.release.target, operator_label };
        let (places, restored) = upkeep.restore(objects).await;
        self.memory.lookout.follow_components(self.holdfast, self.key, places);
        if let Err(error) = restored {
            next = Some(now() + RETRY);
            if progress == Progress::Settled {
                progress =
                    Progress::Failed(TrilioReason::ReconcileError, self.credentials.scrub_message(&error.to_string()));
            }
        }
        self.holdfast.report_on_trilio(self.key, &progress).await.map(|()| next)
    }

    /// Puts the revision into the status, and returns its objects.
    async fn record(&self, running: Option<&Revision>) -> Result<Vec<serde_json::Value>> {
        let (version, manifest, objects) = match running {
            None => (None, None, Vec::new()),
            Some(revision) => {
                let record = self.release.record(revision.number).await?;
                let reading = tokio::task::spawn_blocking(move || {
                    let objects: Vec<_> = rendered_objects(&record.manifest).collect();
                    let shown = shown_manifest(objects.iter().cloned(), &Credentials::among(&record.config));
                    (Some(record.chart_version().to_owned()), Some(shown), objects)
                });
                reading.await?
            }
        };
        let name = running.map(|_| self.release.target.name.clone());
        let write = self.holdfast.exporter.trilios.update_status(self.key, |instance| {
            let status = instance.status.get_or_insert_default();
            status.deployed_release =
                name.is_some().then(|| DeployedRelease { name: name.clone(), manifest: manifest.clone() });
            status.release_version.clone_from(&version);
            status.helm_revision = running.map(|revision| revision.number);
            Ok(())
        });
        write.await.map(|_| objects)
    }
}

/// Resolves when the instance is deleted or validly changed, which should not have to wait for Helm's timeout.
async fn superseded(holdfast: &Holdfast, key: &str, instance: &TrilioVaultManager) {
    let changes = holdfast.exporter.trilios.changes();
    let stands = |current: Arc<TrilioVaultManager>| {
        current.metadata.deletion_timestamp.is_none() && (current.spec == instance.spec || validate(&current).is_err())
    };
    while holdfast.exporter.trilios.get(key).is_some_and(stands) {
        changes.take().await;
    }
}
