//! The custom resources. `crds/` is generated from these types.
#![expect(
    clippy::duplicated_attributes,
    reason = "clippy takes two printer columns of one type for one attribute twice"
)]

mod application;
mod condition;
mod config;
mod group;
mod operator;
mod plan;
mod plan_terms;
mod role;
mod sign_in;
mod trilio;
mod user;
mod webhook;

pub use application::*;
pub use condition::*;
pub use config::*;
pub use group::*;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
pub use operator::*;
pub use plan::*;
pub use plan_terms::*;
pub use role::*;
pub use sign_in::*;
pub use trilio::*;
pub use user::*;
pub use webhook::*;

pub const GROUP: &str = "erpi.telark";

/// The nine definitions that `holdfast serve` installs.
pub fn own_crds() -> Vec<CustomResourceDefinition> {
    vec![
        ApplicationAsResource::crd(),
        Category::crd(),
        GlobalConfig::crd(),
        Group::crd(),
        ProtectionPlan::crd(),
        Role::crd(),
        User::crd(),
        UserPasskey::crd(),
        UserSession::crd(),
    ]
}

/// The two definitions that belong to other projects.
pub fn foreign_crds() -> Vec<CustomResourceDefinition> {
    vec![Operator::crd(), TrilioVaultManager::crd()]
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
