use std::{net::SocketAddr, path::PathBuf};

use clap::{Args, Parser, Subcommand};
use url::Url;

/// Finds the applications in a Kubernetes cluster and protects them.
#[derive(Parser)]
#[command(name = "holdfast", version)]
pub struct Cli {
    /// The namespace that holds Holdfast's own resources
    #[arg(long, global = true, env = "HOLDFAST_NAMESPACE", default_value = "holdfast")]
    pub namespace: String,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run Holdfast on the current kubeconfig, or in a pod on its service account
    Serve(Box<ServeArguments>),
    /// Let an administrator in; needs only the kubeconfig
    #[command(subcommand)]
    Admin(AdminCommand),
}

#[derive(Args)]
pub struct ServeArguments {
    /// The address of the dashboard and the HTTP API
    #[arg(long, env = "HOLDFAST_LISTEN", default_value = "127.0.0.1:3000")]
    pub listen: SocketAddr,
    /// Where browsers reach Holdfast; passkeys are bound to its host [default: http://localhost:<port>]
    #[arg(long, env = "HOLDFAST_PUBLIC_URL")]
    pub public_url: Option<Url>,
    /// The folder for the ledger and reports [default: ~/.local/share/holdfast/<UID of the namespace>]
    #[arg(long, env = "HOLDFAST_DATA")]
    pub data: Option<PathBuf>,
    /// The address of the witness, the webhook that records who tried what
    #[arg(long, env = "HOLDFAST_WITNESS_LISTEN", default_value = "127.0.0.1:0")]
    pub witness_listen: SocketAddr,
    /// The https URL at which the API server reaches the witness; not needed when both run on one machine
    #[arg(long, env = "HOLDFAST_WITNESS_URL")]
    pub witness_url: Option<Url>,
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
