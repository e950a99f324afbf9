use std::{
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use holdfast_server::{Check, Contents, Installation};
use tempfile::NamedTempFile;

use crate::client::note;

const STANDARD_STREAM: &str = "-";

#[derive(Subcommand)]
pub enum Command {
    /// Check rights, the engine, the witness, storage and the public URL; exits with 1 if any fails
    #[command(after_help = "Examples:
  holdfast doctor
  kubectl -n holdfast exec deployment/holdfast -- holdfast doctor")]
    Doctor(Data),
    /// Write Holdfast's resources, keys and data to an archive, which must be kept as secret as the keys
    #[command(after_help = "Examples:
  holdfast backup holdfast.tar.gz
  kubectl -n holdfast exec deployment/holdfast -- holdfast backup - > holdfast.tar.gz")]
    Backup(Transfer),
    /// Put a backup into a cluster, with Holdfast stopped and its storage empty
    #[command(after_help = "Examples:
  holdfast restore holdfast.tar.gz
  holdfast restore holdfast.tar.gz --data s3://bucket/holdfast")]
    Restore(Transfer),
    /// Remove the policies and webhooks of a stopped Holdfast, which lifts its freezes; resources and data stay
    #[command(after_help = "Examples:
  holdfast uninstall
  holdfast uninstall --namespace holdfast-staging")]
    Uninstall,
}

#[derive(Args)]
pub struct Data {
    /// As for serve
    #[arg(long, env = "HOLDFAST_DATA")]
    data: Option<PathBuf>,
}

#[derive(Args)]
pub struct Transfer {
    /// The archive, or - for a pipe
    file: PathBuf,
    #[command(flatten)]
    store: Data,
}

pub async fn run(namespace: &str, command: Command) -> Result<ExitCode> {
    let installation = Installation::connect(namespace).await?;
    match command {
        Command::Doctor(Data { data }) => return report(&installation.doctor(data).await),
        Command::Backup(Transfer { file, store }) => tell("Backed up", backup(&installation, store, &file).await?),
        Command::Restore(Transfer { file, store }) => {
            tell("Restored", restore(&installation, store, &file).await?);
            note("Plans are back as they were, also any that was canceled since. See them before you start Holdfast:");
            note(format!("  kubectl --namespace {namespace} get protectionplans"));
        }
        Command::Uninstall => {
            let others = installation.uninstall(|address| note(format!("Removed {address}"))).await?;
            note(format!(
                "No policy or webhook of the Holdfast in {namespace} is left. Its resources and data are kept."
            ));
            for other in others {
                note(format!(
                    "Those of the Holdfast in {other} are still in force; to remove them, add --namespace {other}."
                ));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn report(checks: &[Check]) -> Result<ExitCode> {
    for Check { name, finding } in checks {
        let (Ok(detail) | Err(detail)) = finding;
        writeln!(io::stdout(), "{:<6}{name:<12}{detail}", if finding.is_ok() { "ok" } else { "FAIL" })?;
    }
    Ok(if checks.iter().all(|check| check.finding.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A file is replaced only by a whole backup, and only its owner can read it.
async fn backup(installation: &Installation, Data { data }: Data, file: &Path) -> Result<Contents> {
    if file == Path::new(STANDARD_STREAM) {
        ensure!(!io::stdout().is_terminal(), "a backup is not for a terminal; redirect it, or name a file");
        return Ok(installation.backup(data, BufWriter::new(io::stdout())).await?);
    }
    let cannot = |cause: io::Error| anyhow::anyhow!("cannot write {}: {cause}", file.display());
    ensure!(!file.exists() || file.is_file(), "{} is not a file; for a pipe, use -", file.display());
    let partial = NamedTempFile::new_in(file.parent().context("name a file")?).map_err(cannot)?;
    let contents = installation.backup(data, BufWriter::new(partial.as_file())).await?;
    partial.as_file().sync_all().map_err(cannot)?;
    partial.persist(file).map_err(|error| cannot(error.error))?;
    Ok(contents)
}

async fn restore(installation: &Installation, Data { data }: Data, file: &Path) -> Result<Contents> {
    if file == Path::new(STANDARD_STREAM) {
        return Ok(installation.restore(data, io::stdin()).await?);
    }
    let input = File::open(file).map_err(|cause| anyhow::anyhow!("cannot read {}: {cause}", file.display()))?;
    Ok(installation.restore(data, input).await?)
}

fn tell(verb: &str, Contents { resources, secrets, blobs }: Contents) {
    note(format!("{verb} {resources} resources, {secrets} Secrets and {blobs} blobs."));
}
