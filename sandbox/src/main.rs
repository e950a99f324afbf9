use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;
use holdfast_sandbox::{bench, demo, run};
use tokio::signal::unix::{SignalKind, signal};

/// A real Kubernetes control plane on loopback, without containers.
#[derive(Parser)]
enum Action {
    /// Run a command on a sandbox of its own, with HOLDFAST_SANDBOX and KUBECONFIG set
    Run {
        /// Also start S3-compatible storage, and set HOLDFAST_BUCKET and the AWS_* variables
        #[arg(long)]
        bucket: bool,
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Keep a sandbox up until interrupted, and print its folder
    Up {
        /// Load the demo shop
        #[arg(long)]
        shop: bool,
    },
    /// Start Holdfast on a sandbox that holds the demo shop
    Demo {
        /// The holdfast binary
        #[arg(long)]
        holdfast: PathBuf,
    },
    /// Measure Holdfast against baselines taken in the same run
    Bench(bench::Options),
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let action = Action::parse();
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    // A signal drops the action, and with it every process and folder that it owns.
    tokio::select! {
        result = perform(action) => result,
        _ = interrupt.recv() => Ok(ExitCode::from(130)),
        _ = terminate.recv() => Ok(ExitCode::from(143)),
    }
}

async fn perform(action: Action) -> Result<ExitCode> {
    match action {
        Action::Run { bucket, command } => return run::command(&command, bucket).await,
        Action::Up { shop } => run::up(shop).await?,
        Action::Demo { holdfast } => demo::run(&holdfast).await?,
        Action::Bench(options) => bench::run(&options).await?,
    }
    Ok(ExitCode::SUCCESS)
}
