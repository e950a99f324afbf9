//! Summaries written by a language model: what it is told, where that goes, and how often.

mod facts;
mod prompt;
mod rate_cap;
mod settings;

pub use prompt::*;
pub use rate_cap::*;
pub use settings::*;
