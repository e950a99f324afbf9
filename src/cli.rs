use std::{fmt::Display, net::SocketAddr, path::PathBuf};

use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use clap_complete::Shell;
use strum::VariantArray;
use url::Url;

use crate::{client, logging::LogFormat, upkeep};

const DEFAULT_HOME: &str = "holdfast";

/// Finds the applications in a Kubernetes cluster and protects them.
#[derive(Parser)]
#[command(
    name = "holdfast",
    version,
    after_help = "Examples:
  holdfast serve
  export HOLDFAST_URL=http://localhost:3000 HOLDFAST_TOKEN=$(holdfast admin token --email you@example.com)
  holdfast apps
  holdfast freeze --namespace shop --for 2h"
)]
pub struct Cli {
    /// The namespace to act on. For the commands that use the kubeconfig it is Holdfast's own: by default HOLDFAST_NAMESPACE, or holdfast
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run Holdfast on the current kubeconfig, or in a pod on its service account
    #[command(after_help = "Examples:
  holdfast serve
  holdfast serve --listen 0.0.0.0:3000 --public-url https://holdfast.example.com")]
    Serve(Box<ServeArguments>),
    /// Let an administrator in; needs only the kubeconfig
    #[command(
        subcommand,
        after_help = "Examples:
  holdfast admin enroll --email you@example.com
  holdfast admin token --email you@example.com --days 7"
    )]
    Admin(AdminCommand),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    #[command(flatten)]
    Client(Box<client::Command>),
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  source <(holdfast completion bash)
  holdfast completion fish > ~/.config/fish/completions/holdfast.fish")]
    #[command(alias = "completions")]
    Completion {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

/// Holdfast's own namespace. The variable is not the flag's default, or `freeze` would take it for its target.
pub fn home(flag: Option<String>) -> String {
    flag.or_else(|| std::env::var("HOLDFAST_NAMESPACE").ok()).unwrap_or_else(|| DEFAULT_HOME.to_owned())
}

/// Lists the variants in the help and in completions, for an enum of `model`, which does not know clap.
pub fn one_of<T: VariantArray + Display + Copy + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS.iter().map(|variant| &*variant.to_string().leak())).try_map(|typed| {
        T::VARIANTS.iter().copied().find(|variant| variant.to_string().eq_ignore_ascii_case(&typed)).ok_or("unknown")
    })
}

#[derive(Args)]
pub struct ServeArguments {
    /// The address of the dashboard and the HTTP API
    #[arg(long, env = "HOLDFAST_LISTEN", default_value = "127.0.0.1:3000")]
    pub listen: SocketAddr,
    /// Where browsers reach Holdfast; passkeys are bound to its host [default: http://localhost:<port>]
    #[arg(long, env = "HOLDFAST_PUBLIC_URL")]
    pub public_url: Option<Url>,
    /// The folder for the ledger and history, or s3://BUCKET/PREFIX, which several replicas can share
    /// [default: ~/.local/share/holdfast/<UID of the namespace>]
    #[arg(long, env = "HOLDFAST_DATA")]
    pub data: Option<PathBuf>,
    /// Where other replicas reach this one [default: http://<the address of --listen>]
    #[arg(long, env = "HOLDFAST_PEER_URL")]
    pub peer_url: Option<Url>,
    /// The address of the witness, the webhook that records who tried what
    #[arg(long, env = "HOLDFAST_WITNESS_LISTEN", default_value = "127.0.0.1:0")]
    pub witness_listen: SocketAddr,
    /// The https URL at which the API server reaches the witness; not needed when both run on one machine
    #[arg(long, env = "HOLDFAST_WITNESS_URL")]
    pub witness_url: Option<Url>,
    /// Trilio's chart, unless an Admin sets another: a folder, an archive, a repository's URL or an oci:// reference
    #[arg(long, env = "HOLDFAST_TRILIO_CHART")]
    pub trilio_chart: Option<String>,
    /// How the log on standard error is written
    #[arg(long, env = "HOLDFAST_LOG_FORMAT", default_value = "text", ignore_case = true)]
    pub log_format: LogFormat,
}

#[derive(Subcommand)]
pub enum AdminCommand {
    /// Make someone an Admin, and print a one-time link at which they create a passkey
    Enroll(Person),
    /// Make someone an Admin, and print an API token for them
    Token {
        #[command(flatten)]
        person: Person,
        /// How many days the token lasts
        #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..=3650))]
        days: u16,
    },
}

#[derive(Args)]
pub struct Person {
    #[arg(long)]
    pub email: String,
    /// Their name in `kubectl auth whoami`, where that is not their email; "Break glass" lets it through
    #[arg(long)]
    pub kubernetes_user: Option<String>,
}
