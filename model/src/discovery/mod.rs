//! From watched objects to applications.

mod application;
mod catalog;
mod claim;
mod gather;
mod health;
mod index;
mod kind;
mod links;
mod object;
mod parse;
mod pod;
mod selector;

pub use application::*;
pub use catalog::*;
pub use claim::*;
pub use index::*;
pub use kind::*;
pub use object::*;
pub use pod::*;
pub use selector::*;
