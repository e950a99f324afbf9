//! The signals by which an object says which application it belongs to.

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};

use super::Labels;
use crate::names::{APPLICATION_KEY, is_dns_label, joined_id};

pub const ARGO_TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const ARGO_INSTANCE: &str = "argocd.argoproj.io/instance";
pub const FLUX_NAME: &str = "helm.toolkit.fluxcd.io/name";
const FLUX_NAMESPACE: &str = "helm.toolkit.fluxcd.io/namespace";
pub const HELM_NAME: &str = "meta.helm.sh/release-name";
const HELM_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// Argo CD leaves its own namespace out of tracking IDs, so that namespace goes by its usual name.
pub const ARGO_NAMESPACE: &str = "argocd";

/// In order of precedence.
pub const NAMING_LABELS: [&str; 6] =
    ["app.kubernetes.io/instance", "app.kubernetes.io/part-of", "app.kubernetes.io/name", "app", "k8s-app", "name"];

/// Declared in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    Joined,
    Explicit,
    Release(ReleaseTool),
    Label(&'static str),
    PodLabel(&'static str),
    OwnName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ReleaseTool {
    ArgoCd,
    Flux,
    Helm,
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joined => f.write_str("an administrator's join"),
            Self::Explicit => f.write_str(APPLICATION_KEY),
            Self::Release(ReleaseTool::ArgoCd) => f.write_str("its Argo CD application"),
            Self::Release(ReleaseTool::Flux) => f.write_str("its Flux HelmRelease"),
            Self::Release(ReleaseTool::Helm) => f.write_str("its Helm release"),
            Self::Label(key) => write!(f, "the label {key}"),
            Self::PodLabel(key) => write!(f, "the pod label {key}"),
            Self::OwnName => f.write_str("the workload's own name"),
        }
    }
}

impl Serialize for Signal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    pub signal: Signal,
    pub name: Arc<str>,
    /// The object's own namespace, or that of its release.
    pub home: Arc<str>,
}

impl Claim {
    /// The first signal on the object itself.
    pub(super) fn read(namespace: &Arc<str>, labels: &Labels, annotations: &Labels) -> Option<Self> {
        let claim = |signal, name: &str, home: Option<&str>| {
            let home = home.filter(|home| is_dns_label(home)).map_or_else(|| namespace.clone(), Arc::from);
            Self { signal, name: name.into(), home }
        };
        if let Some(name) = annotations.text(APPLICATION_KEY).or(labels.text(APPLICATION_KEY)) {
            return Some(claim(Signal::Explicit, name, None));
        }
        let tracked = annotations.text(ARGO_TRACKING_ID).and_then(|id| id.split(':').next());
        if let Some(instance) = tracked.or(labels.text(ARGO_INSTANCE)) {
            let (home, name) = instance.split_once('_').unwrap_or((ARGO_NAMESPACE, instance));
            return Some(claim(Signal::Release(ReleaseTool::ArgoCd), name, Some(home)));
        }
        if let Some(name) = labels.text(FLUX_NAME) {
            return Some(claim(Signal::Release(ReleaseTool::Flux), name, labels.text(FLUX_NAMESPACE)));
        }
        if let Some(name) = annotations.text(HELM_NAME) {
            return Some(claim(Signal::Release(ReleaseTool::Helm), name, annotations.text(HELM_NAMESPACE)));
        }
        NAMING_LABELS.iter().find_map(|key| Some(claim(Signal::Label(key), labels.text(key)?, None)))
    }

    /// For a workload that carries no signal itself.
    pub(super) fn fall_back(namespace: &Arc<str>, workload: &Arc<str>, pod_labels: &Labels) -> Self {
        let mut keys = [APPLICATION_KEY].into_iter().chain(NAMING_LABELS);
        let labelled = keys.find_map(|key| Some((Signal::PodLabel(key), pod_labels.text(key)?.into())));
        let (signal, name) = labelled.unwrap_or_else(|| (Signal::OwnName, workload.clone()));
        Self { signal, name, home: namespace.clone() }
    }

    pub fn application_id(&self) -> Arc<str> {
        joined_id(&self.name, &self.home).into()
    }
}
