//! The commands that talk to a running Holdfast through its HTTP API.

mod api;
mod applications;
mod check;
mod freeze;
mod history;
mod output;
mod plans;
mod report;
mod rollback;
mod target;
mod unfreeze;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Subcommand};
use clap_complete::Shell;
use holdfast_model::names::is_id;

pub use self::output::note;
use self::{api::Api, output::Format};
use crate::cli::Cli;

#[derive(Subcommand)]
pub enum Command {
    /// List applications, with their health and freezes
    #[command(visible_alias = "applications")]
    Apps(applications::Arguments),
    /// Show what changed in an application, and who did it
    History(history::HistoryArguments),
    /// Compare two generations of an application
    Diff(history::DiffArguments),
    /// Put an application back as it was at a generation
    Rollback(rollback::Arguments),
    /// List protection plans
    Plans(plans::PlanArguments),
    /// List the changes that plans refused, audited or let through
    Violations(plans::ViolationArguments),
    /// Print a plan's report
    Report(report::Arguments),
    /// Freeze an application or a namespace for a time
    Freeze(freeze::Arguments),
    /// End a freeze early
    Unfreeze(unfreeze::Arguments),
    /// For pipelines: exit 0 when a deployment would get through, 1 when a plan would refuse it, 2 otherwise
    Check(check::Arguments),
}

#[derive(Args)]
struct Server {
    /// Where Holdfast is. The API token is read from HOLDFAST_TOKEN
    #[arg(long, env = "HOLDFAST_URL", hide_env_values = true)]
    url: Option<String>,
}

#[derive(Args)]
struct Common {
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", value_enum, ignore_case = true, default_value_t)]
    output: Format,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
struct Listing {
    /// Every namespace, as without --namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    #[command(flatten)]
    common: Common,
}

/// What is typed goes into an address, where `..` or nothing at all would name something else.
fn plan_id(typed: &str) -> Result<String, &'static str> {
    Some(typed.trim().to_lowercase()).filter(|id| is_id(id)).ok_or("give a plan's ID, as `holdfast plans` lists them")
}

impl Server {
    fn connect(&self) -> Result<Api> {
        Api::new(self.url.as_deref())
    }
}

impl Listing {
    fn within<'a>(&self, namespace: Option<&'a str>) -> Option<&'a str> {
        namespace.filter(|_| !self.all_namespaces)
    }
}

impl Command {
    /// For `check`, 1 means frozen.
    pub fn failure(&self) -> ExitCode {
        if matches!(self, Self::Check(_)) { ExitCode::from(2) } else { ExitCode::FAILURE }
    }

    pub async fn run(self, namespace: Option<String>) -> Result<ExitCode> {
        let namespace = namespace.map(|namespace| namespace.trim().to_lowercase());
        let namespace = namespace.as_deref();
        match self {
            Self::Apps(arguments) => applications::list(arguments, namespace).await?,
            Self::History(arguments) => history::history(arguments, namespace).await?,
            Self::Diff(arguments) => history::diff(arguments, namespace).await?,
            Self::Rollback(arguments) => rollback::run(arguments, namespace).await?,
            Self::Plans(arguments) => plans::plans(arguments, namespace).await?,
            Self::Violations(arguments) => plans::violations(arguments, namespace).await?,
            Self::Report(arguments) => report::run(arguments).await?,
            Self::Freeze(arguments) => freeze::run(arguments, namespace).await?,
            Self::Unfreeze(arguments) => unfreeze::run(arguments, namespace).await?,
            Self::Check(arguments) => return check::run(arguments, namespace).await,
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn print_completion(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "holdfast", &mut script);
    output::print(&script)
}
