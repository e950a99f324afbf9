mod admin;
mod cli;
mod client;
mod logging;
mod serve;
mod upkeep;

use std::process::ExitCode;

use clap::Parser;
use cli::{Cli, Command, home};
use logging::LogFormat;

/// More threads cost memory and bring nothing: the API server is the limit.
const MAX_WORKERS: usize = 4;

/// glibc gives each thread a heap of its own, which stays as large as it ever was. Call it before any thread starts.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "only the C function sets this")]
fn share_one_heap() {
    // SAFETY: it takes two integers, and no other thread is allocating.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

fn main() -> ExitCode {
    #[cfg(target_env = "gnu")]
    share_one_heap();
    let Cli { namespace, command } = Cli::parse();
    let log_format = if let Command::Serve(arguments) = &command { arguments.log_format } else { LogFormat::Text };
    logging::start(log_format);
    let failure = if let Command::Client(command) = &command { command.failure() } else { ExitCode::FAILURE };
    let work = async {
        match command {
            Command::Serve(arguments) => serve::run(home(namespace), *arguments).await?,
            Command::Admin(command) => admin::run(&home(namespace), command).await?,
            Command::Upkeep(command) => return upkeep::run(&home(namespace), command).await,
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
            match log_format {
                LogFormat::Text => client::note(format!("error: {error}")),
                LogFormat::Json => tracing::error!("{error}"),
            }
            failure
        }
    }
}
