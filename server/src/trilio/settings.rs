//! The chart, and the namespaces in which it may be installed.

use std::{collections::BTreeSet, time::Duration};

use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    names::is_dns_label,
    outbound::pasted,
    resources::{TrilioSettings, TrilioSpec, TrilioVaultManager},
    trilio::{ChartSource, TrilioSetup, VERSION_FIELD, check_chart_version, pinned_version, refuse_downgrade},
};
use kube::CustomResourceExt;

use super::helm::{Chart, Helm};
use crate::{Error, Holdfast, Result};

const TIMEOUT_SECONDS: std::ops::RangeInclusive<i32> = 1..=7200;

impl Holdfast {
    pub fn trilio_setup(&self, caller: &Caller) -> Result<TrilioSetup> {
        caller.require(Action::ViewTrilio)?;
        Ok(TrilioSetup {
            settings: TrilioSettings { namespaces: self.trilio_namespaces(), ..self.trilio_settings() },
            default_chart: self.options.trilio_chart.clone(),
            crd_installed: self.trilio.kind.is_installed()?,
            trilio_operator: self.trilios_operator(),
        })
    }

    pub async fn configure_trilio(&self, caller: &Caller, settings: TrilioSettings) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        let saved = self.change_settings(caller, None, |config| {
            config.trilio = settings.clone();
            Ok(())
        });
        // Its own form and route know the fields without the prefix.
        saved.await.map_err(|error| match error {
            Error::Invalid(error) => FieldError::new(error.field.trim_start_matches("trilio."), error.message).into(),
            error => error,
        })
    }

    /// Whoever chooses the chart can do all that Holdfast can, so that needs the right to the settings and this one.
    pub(crate) fn clean_trilio_settings(caller: &Caller, settings: &mut TrilioSettings) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        settings.chart = pasted(&settings.chart).to_owned();
        if !settings.chart.is_empty() {
            ChartSource::parse(&settings.chart).map_err(|error| FieldError::new("trilio.chart", error.message))?;
        }
        settings.namespaces = tidied(&settings.namespaces);
        if let Some(odd) = settings.namespaces.iter().find(|namespace| !is_dns_label(namespace)) {
            return Err(FieldError::new("trilio.namespaces", format!("{odd:?} is not a namespace name")).into());
        }
        if !TIMEOUT_SECONDS.contains(&settings.timeout_seconds) {
            return Err(FieldError::new("trilio.timeoutSeconds", "give between 1 and 7200 seconds").into());
        }
        Ok(())
    }

    /// For those who write their first instance with kubectl. Leaves a CRD that is there as it is.
    pub async fn install_trilio_crd(&self, caller: &Caller) -> Result<()> {
        caller.require(Action::ManageTrilio)?;
        if self.trilio.kind.install(&self.client, TrilioVaultManager::crd).await? {
            let target = format!("CRD {}", TrilioVaultManager::crd_name());
            self.audit(caller, Action::ManageTrilio, target, &(), "installed").await;
        }
        Ok(())
    }

    pub(super) fn trilio_settings(&self) -> TrilioSettings {
        self.config().spec.trilio.clone()
    }

    pub(super) fn trilio_namespaces(&self) -> Vec<String> {
        tidied(&self.config().spec.trilio.namespaces)
    }

    /// For a manifest that names none.
    pub(super) fn first_trilio_namespace(&self) -> String {
        self.trilio_namespaces().into_iter().next().unwrap_or_default()
    }

    pub(super) fn helm_timeout(&self) -> Duration {
        Duration::from_secs(self.config().spec.trilio.timeout_seconds.max(1).unsigned_abs().into())
    }

    pub(super) fn trilio_chart(&self) -> Option<String> {
        Some(self.trilio_settings().chart)
            .filter(|chart| !chart.trim().is_empty())
            .or_else(|| self.options.trilio_chart.clone())
    }

    pub(super) fn trilio_chart_source(&self) -> Result<ChartSource> {
        let unset =
            || FieldError::new("chart", "no chart is set; give one in Trilio's settings, or with --trilio-chart");
        Ok(ChartSource::parse(&self.trilio_chart().ok_or_else(unset)?)?)
    }

    pub(super) async fn helm(&self) -> Result<Helm> {
        Ok(Helm::find(self.trilio.kube_context.clone()).await?)
    }

    /// The version of the chart that `spec` asks for, unless that is older than what runs.
    pub(super) async fn trilio_chart_for(&self, spec: &TrilioSpec, running: Option<&str>) -> Result<(Helm, Chart)> {
        let pinned = pinned_version(spec)?.map(|version| version.to_string());
        refuse_downgrade(pinned.as_deref().unwrap_or_default(), running)?;
        let (source, helm) = (self.trilio_chart_source()?, self.helm().await?);
        let chart = match (helm.fetch(&source, pinned.clone()).await, pinned) {
            (Err(error), Some(version)) if error.to_string().contains(&version) => {
                return Err(FieldError::new(VERSION_FIELD, error.to_string()).into());
            }
            (fetched, _) => fetched?,
        };
        check_chart_version(spec, &chart.version, running)?;
        Ok((helm, chart))
    }
}

fn tidied(namespaces: &[String]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    namespaces
        .iter()
        .map(|namespace| namespace.trim().to_lowercase())
        .filter(|namespace| seen.insert(namespace.clone()))
        .collect()
}
