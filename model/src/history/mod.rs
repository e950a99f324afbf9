//! What changed in an application, who changed it, and what it broke.

mod chronicle;
mod classify;
mod comparison;
mod conceal;
mod cycle;
mod diff;
mod incident;
mod listing;
mod manifest;
mod retention;
mod timeline;
mod trail;

pub use chronicle::*;
pub use classify::*;
pub use comparison::*;
pub(crate) use conceal::names_credential;
pub use conceal::*;
pub use cycle::*;
pub use diff::*;
pub use incident::*;
pub use listing::*;
pub use manifest::*;
pub use retention::*;
pub use timeline::*;
pub use trail::*;
