//! From a TrilioVaultManager to a Helm release.

mod chart;
mod conditions;
mod draft;
mod manifest;
mod masking;
mod preflight;
mod quantity;
mod release;
mod validation;
mod values;
mod views;
mod yaml;

pub use chart::*;
pub use conditions::*;
pub use draft::*;
pub use manifest::*;
pub use masking::*;
pub use preflight::*;
pub use release::*;
pub use validation::*;
pub use values::*;
pub use views::*;

/// The keys of `componentConfiguration` that every version of Trilio has.
pub const COMPONENTS: [&str; 6] =
    ["control-plane", "exporter", "web", "web-backend", "ingress-controller", "admission-webhook"];
