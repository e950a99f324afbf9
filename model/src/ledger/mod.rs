//! The durable record of what plans did and what was done to them.

mod chain;
mod journal;
mod series;
mod violation;
mod violations;

pub use chain::*;
pub use journal::*;
pub use violation::*;
pub use violations::*;
