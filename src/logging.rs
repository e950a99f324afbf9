use std::io::{IsTerminal, stderr};

use tracing_subscriber::EnvFilter;

/// kube's own messages are left out: Holdfast reports the same failures itself, and they can quote a Secret.
const DEFAULT_FILTER: &str = "warn,holdfast=info,kube=off,tower_sessions=error";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start(format: LogFormat) {
    let filter = EnvFilter::try_from_env("HOLDFAST_LOG").unwrap_or_else(|_| DEFAULT_FILTER.into());
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
    match format {
        LogFormat::Text => logger.with_ansi(stderr().is_terminal()).init(),
        LogFormat::Json => logger.json().flatten_event(true).init(),
    }
}
