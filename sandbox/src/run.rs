//! A sandbox for the length of one command, or until interrupted.

use std::{
    ffi::OsString,
    io::{IsTerminal, stdin},
    os::unix::process::ExitStatusExt,
    process::{ExitCode, Stdio},
};

use anyhow::{Context, Result};
use tokio::process::Command;

use crate::{Bucket, ControlPlane, progress::step, shop, tether::Tether};

/// Passes on the command's exit code. Whatever the command leaves running ends with the sandbox.
pub async fn command(command: &[OsString], with_bucket: bool) -> Result<ExitCode> {
    let (program, args) = command.split_first().context("no command was given")?;
    let mut control_plane = step("Starting the sandbox", ControlPlane::start()).await?;
    let bucket = if with_bucket { Some(step("Starting the storage", Bucket::start()).await?) } else { None };
    let tether = Tether::for_processes()?;
    let mut child = Command::new(program)
        .args(args)
        .envs(control_plane.cluster().environment("admin"))
        .envs(bucket.iter().flat_map(Bucket::environment))
        .envs(bucket.iter().map(|bucket| ("HOLDFAST_BUCKET", bucket.url())))
        .process_group(tether.group())
        // Outside the foreground group, reading the terminal would suspend the command.
        .stdin(if stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() })
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let status = tokio::select! {
        status = child.wait() => status?,
        failure = control_plane.failed() => return Err(failure),
    };
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// Prints the sandbox's folder, alone on standard output, and returns only if the sandbox fails.
pub async fn up(with_shop: bool) -> Result<()> {
    let mut control_plane = step("Starting the sandbox", ControlPlane::start()).await?;
    let cluster = control_plane.cluster();
    if with_shop {
        step("Loading the shop", shop::load(cluster)).await?;
    }
    println!("{}", cluster.folder().display());
    eprintln!("Ctrl-C stops it. To use it from another shell:");
    for (name, value) in cluster.environment("admin") {
        eprintln!("  export {name}={}", value.display());
    }
    Err(control_plane.failed().await)
}
