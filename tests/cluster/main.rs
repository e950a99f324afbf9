//! The built binary against a real control plane. `./dev test` starts the sandbox that these share.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod access;
mod api;
mod api_access;
mod api_plans;
mod chart;
mod cli;
mod cli_freeze;
mod discovery;
mod drift;
mod exporter;
mod faults;
mod history;
mod history_incidents;
mod history_storage;
mod kyverno;
mod limits;
mod notifications;
mod permissions;
mod plan_lifecycle;
mod plan_schedule;
mod plan_scope;
mod replicas;
mod request_table;
mod rollback;
mod rollback_control;
mod rollback_projects;
mod startup;
mod summaries;
mod support;
mod trilio;
mod trilio_neighbours;
mod upkeep;
mod violations;
mod webhooks;
