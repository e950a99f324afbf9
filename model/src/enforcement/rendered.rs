//! What goes into rendering a plan, and what comes out.

use std::fmt;

use jiff::Timestamp;
use kube::core::ApiResource;
use serde_json::{Value, json};
use strum::{Display, VariantArray};

use super::ApiKind;
use crate::{
    discovery::{Kind, ObjectRef, api_resource},
    names::{INSTANCE_LABEL, PLAN_LABEL, fingerprint},
    plans::Coverage,
    resources::{Exemption, Terms, TrustedController},
};

/// Everything that a plan's policies depend on.
pub struct Blueprint<'a> {
    pub plan_id: &'a str,
    /// Holdfast's namespace.
    pub instance: &'a str,
    pub terms: &'a Terms,
    pub coverage: &'a Coverage,
    /// The built-in kinds that the cluster serves, and the plan's extra ones.
    pub kinds: &'a [ApiKind],
    pub owners: &'a [ResolvedOwner],
    /// The covered StatefulSets that delete claims when they are scaled down.
    pub claim_droppers: &'a [ObjectRef],
    /// Only those that have not expired.
    pub exemptions: &'a [Exemption],
    pub trusted: &'a [TrustedController],
    pub until: Option<Timestamp>,
    pub plan_url: &'a str,
    pub output: Output,
}

/// An owner, near or remote, of a covered object of the kind `owned`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResolvedOwner {
    pub owned: Kind,
    pub kind: ApiKind,
    pub uid: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Native,
    Kyverno,
    KyvernoLegacy,
}

/// Declared in the order in which they are deployed: attempts are witnessed from the first refusal on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, VariantArray)]
pub enum DeployedKind {
    ValidatingWebhookConfiguration,
    MutatingWebhookConfiguration,
    ValidatingAdmissionPolicy,
    ValidatingAdmissionPolicyBinding,
    NamespacedValidatingPolicy,
    Policy,
}

impl DeployedKind {
    pub fn api_resource(self) -> ApiResource {
        const ADMISSION: &str = "admissionregistration.k8s.io";
        let (group, plural) = match self {
            Self::ValidatingWebhookConfiguration => (ADMISSION, "validatingwebhookconfigurations"),
            Self::MutatingWebhookConfiguration => (ADMISSION, "mutatingwebhookconfigurations"),
            Self::ValidatingAdmissionPolicy => (ADMISSION, "validatingadmissionpolicies"),
            Self::ValidatingAdmissionPolicyBinding => (ADMISSION, "validatingadmissionpolicybindings"),
            Self::NamespacedValidatingPolicy => ("policies.kyverno.io", "namespacedvalidatingpolicies"),
            Self::Policy => ("kyverno.io", "policies"),
        };
        api_resource(group, "v1", &self.to_string(), plural)
    }

    /// It only records; enforcement does not depend on it.
    pub fn is_witness(self) -> bool {
        self <= Self::MutatingWebhookConfiguration
    }

    pub fn is_kyverno(self) -> bool {
        self >= Self::NamespacedValidatingPolicy
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub kind: DeployedKind,
    pub namespace: Option<String>,
    pub name: String,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{}/{namespace}/{}", self.kind, self.name),
            None => write!(f, "{}/{}", self.kind, self.name),
        }
    }
}

/// One object to deploy.
#[derive(Clone, Debug)]
pub struct Rendered {
    pub address: Address,
    pub manifest: Value,
}

impl Rendered {
    pub(super) fn new(address: Address, instance: &str, plan_id: Option<&str>, body: Value) -> Self {
        let mut manifest = json!({
            "apiVersion": address.kind.api_resource().api_version,
            "kind": address.kind.to_string(),
            "metadata": { "name": address.name, "labels": { INSTANCE_LABEL: instance } },
        });
        if let Some(plan_id) = plan_id {
            manifest["metadata"]["labels"][PLAN_LABEL] = plan_id.into();
        }
        if let Some(namespace) = &address.namespace {
            manifest["metadata"]["namespace"] = namespace.as_str().into();
        }
        manifest[if address.kind.is_witness() { "webhooks" } else { "spec" }] = body;
        Self { address, manifest }
    }

    pub fn fingerprint(&self) -> String {
        fingerprint(&self.manifest)
    }
}
