//! An Operator: the objects that carry its label, and how they are doing.

mod components;
mod health;
mod views;

pub use components::*;
pub use health::*;
pub use views::*;
