mod admin;
mod cli;
mod client;
mod serve;

use std::{io::IsTerminal, process::ExitCode};

use clap::Parser;
use cli::{Cli, Command, home};
use tracing_subscriber::EnvFilter;

/// kube's own messages are left out: Holdfast reports the same failures itself, and they can quote a Secret.
const DEFAULT_LOG_FILTER: &str = "warn,holdfast=info,kube=off,tower_sessions=error";
/// More threads cost memory and bring nothing: the API server is the limit.
const MAX_WORKERS: usize = 4;

fn main() -> ExitCode {
    let Cli { namespace, command } = Cli::parse();
    let filter = EnvFilter::try_from_env("HOLDFAST_LOG").unwrap_or_else(|_| DEFAULT_LOG_FILTER.into());
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_target(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
    let failure = if let Command::Client(command) = &command { command.failure() } else { ExitCode::FAILURE };
    let work = async {
        match command {
            Command::Serve(arguments) => serve::run(home(namespace), *arguments).await?,
            Command::Admin(command) => admin::run(&home(namespace), command).await?,
            Command::Client(command) => return command.run(namespace).await,
            Command::Completion { shell } => client::print_completion(shell)?,
        }
        Ok(ExitCode::SUCCESS)
    };
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build();
    match runtime.map_err(anyhow::Error::from).and_then(|runtime| runtime.block_on(work)) {
        Ok(code) => code,
        Err(error) => {
            client::note(format!("error: {error}"));
            failure
        }
    }
}
