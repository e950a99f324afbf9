//! Cleanup that outlives this process, since SIGKILL runs no destructor.

use std::{
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};

/// A shell that leads a process group and waits on a pipe, which the kernel closes however this process ends.
/// Dropping it kills the group.
pub struct Tether {
    shell: Child,
}

impl Tether {
    /// Kills every process that joined [`Self::group`] when this one dies.
    pub fn for_processes() -> Result<Self> {
        Self::spawn(Command::new("sh").args(["-c", "read -r _; kill -KILL 0"]))
    }

    /// Removes `folder` when this process dies, once those that write there have had time to die too.
    pub fn for_folder(folder: &Path) -> Result<Self> {
        Self::spawn(Command::new("sh").args(["-c", r#"read -r _; sleep 1; rm -rf -- "$1""#, "sh"]).arg(folder))
    }

    pub fn group(&self) -> i32 {
        self.shell.id().cast_signed()
    }

    fn spawn(command: &mut Command) -> Result<Self> {
        let command = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { shell: command.spawn().context("cannot start sh")? })
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.group()), Signal::SIGKILL);
        let _ = self.shell.wait();
    }
}
