//! Trilio: each TrilioVaultManager becomes a Helm release, unless Trilio's own operator is there to make it.

mod commands;
mod components;
mod drafts;
mod helm;
mod lookout;
mod pass;
mod preflight;
mod proposal;
mod queries;
mod reconciler;
mod release;
mod settings;
mod uninstall;

use std::sync::Arc;

pub use helm::HelmError;
use holdfast_model::{
    resources::TrilioVaultManager,
    trilio::{Keeper, claimed_by, instance_key},
};
use kube::{ResourceExt, config::Kubeconfig};

use crate::{
    Holdfast, Topic,
    foreign::{Controllers, ForeignKind},
    inbox::Fanout,
};

const OPERATOR_LABEL: &str = "app.kubernetes.io/name=k8s-triliovault-operator";

pub struct Trilio {
    pub kind: ForeignKind,
    /// Trilio's own.
    operator: Arc<Controllers>,
    /// The instances to look at, as `namespace/name`.
    due: Fanout<Arc<str>>,
    /// Held while an instance is checked against the others and claimed, so that two rivals cannot both pass.
    admission: tokio::sync::Mutex<()>,
    drafts: drafts::Drafts,
    /// As it was at the start: Helm must not follow a user who switches to another cluster.
    kube_context: Option<String>,
}

impl Trilio {
    pub fn new() -> Self {
        Self {
            kind: ForeignKind::default(),
            operator: Arc::default(),
            due: Fanout::default(),
            admission: tokio::sync::Mutex::default(),
            drafts: drafts::Drafts::default(),
            kube_context: Kubeconfig::read().ok().and_then(|config| config.current_context),
        }
    }
}

impl Holdfast {
    fn trilios_operator(&self) -> Option<String> {
        self.trilio.operator.first().filter(|_| self.trilio.kind.is_installed().unwrap_or(false))
    }

    fn keeper(&self, instance: &TrilioVaultManager) -> Keeper {
        match (claimed_by(instance), self.trilios_operator()) {
            (Some(other), _) if other != self.options.namespace => {
                Keeper::OtherHoldfast { namespace: other.to_owned() }
            }
            (_, Some(deployment)) => Keeper::TrilioOperator { deployment },
            _ if self.trilio_namespaces().contains(&instance.namespace().unwrap_or_default()) => Keeper::Holdfast,
            _ => Keeper::Nobody,
        }
    }

    /// The instances that this Holdfast has taken on. Anyone can copy a finalizer, so the namespace counts too.
    pub(crate) fn claimed_trilio_instances(&self) -> Vec<Arc<TrilioVaultManager>> {
        let mut instances = self.exporter.trilios.list();
        instances.retain(|instance| claimed_by(instance).is_some() && self.keeper(instance) == Keeper::Holdfast);
        instances
    }

    pub(crate) fn wake_trilio_instances(&self) {
        let keys: Vec<Arc<str>> =
            self.exporter.trilios.list().iter().map(|instance| instance_key(instance).into()).collect();
        self.trilio.due.send_all(&keys);
    }
}

pub async fn run(holdfast: Holdfast) {
    let work = || holdfast.trilio.operator.during(&holdfast.watcher, OPERATOR_LABEL, reconciler::run(&holdfast));
    holdfast.trilio.kind.run(&holdfast, &holdfast.exporter.trilios, Topic::Trilio, work).await;
}
