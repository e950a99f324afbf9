//! The rules of a plan's life: what is valid, when it is in force, and what it covers.

mod actions;
mod coverage;
mod exemption;
mod gate;
mod lifecycle;
mod local_time;
mod presets;
mod schedule;
mod summary;
mod typed;
mod validation;

pub use actions::*;
pub use coverage::*;
pub use exemption::*;
pub use gate::*;
pub use lifecycle::*;
pub use local_time::*;
pub use presets::*;
pub use schedule::*;
pub use summary::*;
pub use typed::*;
pub use validation::*;
