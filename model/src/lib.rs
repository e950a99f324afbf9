//! Holdfast's resource types and pure rules. Nothing here does I/O, and the clock is always an argument.
#![forbid(unsafe_code)]

pub mod access;
pub mod ai;
pub mod audit;
pub mod declared;
pub mod discovery;
pub mod enforcement;
mod field_error;
mod haystack;
pub mod history;
pub mod ledger;
pub mod names;
pub mod notifications;
pub mod operators;
pub mod outbound;
pub mod paging;
pub mod plans;
mod problem;
pub mod report;
pub mod resources;
pub mod rollback;
mod settings;
pub mod trilio;
pub mod views;

pub use field_error::FieldError;
pub use problem::Problem;
