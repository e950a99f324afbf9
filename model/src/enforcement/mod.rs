//! From a plan to the admission policies that enforce it.
//!
//! A template is written once, in `templates`, as clauses of resource rules and CEL. `native`, `kyverno` and
//! `witness` only wrap those clauses in their own kind of object.

mod cel;
mod hearsay;
mod identities;
mod kinds;
mod kyverno;
mod native;
mod rendered;
mod rules;
mod scope;
mod templates;
mod witness;

pub use hearsay::*;
pub use identities::{is_autoscaler, is_kubernetes_user, is_trusted, well_known_controllers};
pub use kinds::*;
pub use rendered::*;
pub use rules::{PROBE_PREFIX, RuleSet, probe_reply};
pub use templates::could_refuse;
pub use witness::{Hook, WitnessEndpoint, authors_webhook};
