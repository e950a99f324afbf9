//! The pure rules, by example and by seeded property.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod access;
mod ai;
mod directory;
mod gate;
mod grouping;
mod health;
mod hearsay;
mod history;
mod ledger;
mod lifecycle;
mod notifications;
mod operators;
mod rollback;
mod schedule;
mod support;
mod trilio;
mod typed;
