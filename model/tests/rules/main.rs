//! The pure rules, by example and by seeded property.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod access;
mod grouping;
mod health;
mod hearsay;
mod ledger;
mod lifecycle;
mod schedule;
mod support;
