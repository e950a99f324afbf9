//! What it takes to put an application back the way it was.

mod entries;
mod plan;
mod preview;
mod restore;

pub use entries::*;
pub use plan::*;
pub use preview::*;
pub use restore::*;
