use std::{fmt, str::FromStr, sync::Arc};

use itertools::Itertools;
use kube::core::ApiResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// A kind that can be a member of an application.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    VariantArray,
)]
pub enum Kind {
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    Job,
    Service,
    Ingress,
    HTTPRoute,
    ConfigMap,
    Secret,
    PersistentVolumeClaim,
    ServiceAccount,
    HorizontalPodAutoscaler,
    PodDisruptionBudget,
    NetworkPolicy,
}

impl Kind {
    pub fn is_workload(self) -> bool {
        self <= Self::Job
    }

    /// Its API group, version and plural.
    pub fn coordinates(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Deployment => ("apps", "v1", "deployments"),
            Self::StatefulSet => ("apps", "v1", "statefulsets"),
            Self::DaemonSet => ("apps", "v1", "daemonsets"),
            Self::CronJob => ("batch", "v1", "cronjobs"),
            Self::Job => ("batch", "v1", "jobs"),
            Self::Service => ("", "v1", "services"),
            Self::Ingress => ("networking.k8s.io", "v1", "ingresses"),
            Self::HTTPRoute => ("gateway.networking.k8s.io", "v1", "httproutes"),
            Self::ConfigMap => ("", "v1", "configmaps"),
            Self::Secret => ("", "v1", "secrets"),
            Self::PersistentVolumeClaim => ("", "v1", "persistentvolumeclaims"),
            Self::ServiceAccount => ("", "v1", "serviceaccounts"),
            Self::HorizontalPodAutoscaler => ("autoscaling", "v2", "horizontalpodautoscalers"),
            Self::PodDisruptionBudget => ("policy", "v1", "poddisruptionbudgets"),
            Self::NetworkPolicy => ("networking.k8s.io", "v1", "networkpolicies"),
        }
    }

    pub fn api_resource(self) -> ApiResource {
        let (group, version, plural) = self.coordinates();
        api_resource(group, version, &self.to_string(), plural)
    }
}

pub fn api_resource(group: &str, version: &str, kind: &str, plural: &str) -> ApiResource {
    ApiResource::from_gvk_with_plural(&kube::core::GroupVersionKind::gvk(group, version, kind), plural)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRef {
    pub kind: Kind,
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl ObjectRef {
    pub fn new(kind: Kind, namespace: impl Into<Arc<str>>, name: impl Into<Arc<str>>) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    /// Such as `ConfigMap/shop/flags`, for a form, an address or a command line.
    pub fn key(&self) -> String {
        format!("{}/{}/{}", self.kind, self.namespace, self.name)
    }

    /// Kubernetes puts these in every namespace, so they say nothing about any application.
    pub fn is_furniture(&self) -> bool {
        matches!((self.kind, &*self.name), (Kind::ConfigMap, "kube-root-ca.crt") | (Kind::ServiceAccount, "default"))
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadObjectKey {
    #[error("write it as ConfigMap/shop/flags")]
    Shape,
    #[error("Holdfast keeps no history of the kind {0}")]
    Kind(String),
}

/// Reads a [`ObjectRef::key`], with its kind in any case.
impl FromStr for ObjectRef {
    type Err = BadObjectKey;

    fn from_str(key: &str) -> Result<Self, BadObjectKey> {
        let (kind, namespace, name) = key.trim().split('/').collect_tuple().ok_or(BadObjectKey::Shape)?;
        let known = Kind::VARIANTS.iter().find(|known| known.to_string().eq_ignore_ascii_case(kind));
        Ok(Self::new(*known.ok_or_else(|| BadObjectKey::Kind(kind.to_owned()))?, namespace, name))
    }
}
