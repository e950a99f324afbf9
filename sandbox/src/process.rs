use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow, ensure};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::tether::Tether;

const LOG_TAIL_LINES: usize = 30;
const EXIT_POLL: Duration = Duration::from_millis(20);
const GRACE_PERIOD: Duration = Duration::from_secs(20);

/// A background program that appends to a log, and dies on drop or with this process.
pub struct Process {
    name: String,
    child: Child,
    log: PathBuf,
    _tether: Tether,
}

impl Process {
    pub fn spawn(command: &mut Command, log: &Path) -> Result<Self> {
        let name = command.get_program().display().to_string();
        let output = File::options().create(true).append(true).open(log)?;
        let tether = Tether::for_processes()?;
        let child = command
            .process_group(tether.group())
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
            .with_context(|| format!("cannot start {name}; `./dev` builds or installs it"))?;
        Ok(Self { name, child, log: log.to_owned(), _tether: tether })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Awaits `work`, unless the program exits first. Either failure shows the end of the log.
    pub async fn supervise<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            outcome = work => outcome.with_context(|| self.log_tail()),
            exit = self.exited() => Err(exit),
        }
    }

    /// Resolves when the program has exited, with an account of it.
    pub async fn exited(&mut self) -> Error {
        loop {
            match self.child.try_wait() {
                Ok(None) => tokio::time::sleep(EXIT_POLL).await,
                Ok(Some(status)) => return anyhow!("{} ended with {status}\n{}", self.name, self.log_tail()),
                Err(error) => return error.into(),
            }
        }
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill(Pid::from_raw(self.pid().cast_signed()), signal)?)
    }

    /// Sends SIGTERM and waits. A program that outstays the grace period is killed.
    pub async fn terminate(mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.signal(Signal::SIGTERM);
            let _ = tokio::time::timeout(GRACE_PERIOD, self.exited()).await;
        }
    }

    fn log_tail(&self) -> String {
        let log = read_log(&self.log);
        let lines: Vec<_> = log.lines().collect();
        format!("the log of {} ends:\n{}", self.name, lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs a program to its end, and returns what it printed. A failure is an error.
pub async fn output_of(command: &mut tokio::process::Command) -> Result<String> {
    let call = command.as_std();
    let name = call.get_program().display().to_string();
    let arguments: Vec<_> = call.get_args().map(|argument| argument.display().to_string()).collect();
    let output = command.kill_on_drop(true).output().await;
    let output = output.with_context(|| format!("cannot start {name}; `./dev` builds or installs it"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} {} failed: {}", arguments.join(" "), complaint.trim());
    Ok(String::from_utf8(output.stdout)?)
}

/// Empty when nothing has been logged yet.
pub fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
