//! The only writer of Holdfast's resources. Nothing outside this module holds an API handle for them.

mod cache;
mod foreign;
mod merge_patch;
mod store;
pub mod transfer;

use std::{fmt::Debug, sync::Arc};

use holdfast_model::{
    access::Actor,
    names::FIELD_MANAGER,
    resources::{
        ApplicationAsResource, Category, GlobalConfig, Group, Operator, ProtectionPlan, Role, TrilioVaultManager, User,
        UserPasskey, UserSession,
    },
};
use kube::{Api, Client, Resource, ResourceExt};
use serde::{Serialize, de::DeserializeOwned};
pub use store::Store;

/// A kind that Holdfast writes.
pub trait Own:
    Resource<DynamicType = ()> + Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Another project's kind lives anywhere, so its store names a namespaced one `namespace/name`.
    const IS_FOREIGN: bool = false;

    /// Makes `spec.id` equal `metadata.name`.
    fn fill_id(&mut self) {}
}

impl Own for GlobalConfig {}

macro_rules! own_with_id {
    ($($kind:ty),*) => {$(
        impl Own for $kind {
            fn fill_id(&mut self) {
                self.spec.id = self.metadata.name.clone().unwrap_or_default();
            }
        }
    )*};
}

own_with_id!(ApplicationAsResource, Category, Group, ProtectionPlan, Role, User, UserPasskey, UserSession);

/// The program that wrote last, Holdfast's own bookkeeping aside.
pub fn last_manager(resource: &impl Own) -> Actor {
    let others = resource.managed_fields().iter().filter(|entry| entry.manager.as_deref() != Some(FIELD_MANAGER));
    others
        .max_by_key(|entry| &entry.time)
        .and_then(|entry| entry.manager.clone())
        .map_or(Actor::Unknown, Actor::FieldManager)
}

pub struct Exporter {
    pub applications: Arc<Store<ApplicationAsResource>>,
    pub categories: Arc<Store<Category>>,
    pub config: Arc<Store<GlobalConfig>>,
    pub groups: Arc<Store<Group>>,
    pub operators: Arc<Store<Operator>>,
    pub passkeys: Arc<Store<UserPasskey>>,
    pub plans: Arc<Store<ProtectionPlan>>,
    pub roles: Arc<Store<Role>>,
    pub sessions: Arc<Store<UserSession>>,
    pub trilios: Arc<Store<TrilioVaultManager>>,
    pub users: Arc<Store<User>>,
}

impl Exporter {
    pub fn new(client: &Client, namespace: &str) -> Self {
        Self {
            applications: Store::new(client, namespace),
            categories: Store::new(client, namespace),
            config: Store::new(client, namespace),
            groups: Store::new(client, namespace),
            operators: Store::anywhere(client, |client, _| Api::all(client)),
            passkeys: Store::new(client, namespace),
            plans: Store::new(client, namespace),
            roles: Store::new(client, namespace),
            sessions: Store::new(client, namespace),
            trilios: Store::anywhere(client, Api::namespaced),
            users: Store::new(client, namespace),
        }
    }
}
