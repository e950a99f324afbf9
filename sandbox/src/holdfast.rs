use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;

use crate::{
    Bucket, port,
    process::{Process, output_of, read_log},
    scratch::Scratch,
    wait::{self, Patience},
};

/// A child `holdfast serve`, killed on drop. Its port and data outlast a restart.
pub struct Holdfast {
    binary: PathBuf,
    kubeconfig: PathBuf,
    namespace: String,
    variables: Vec<(String, String)>,
    port: u16,
    data: PathBuf,
    log: PathBuf,
    http: reqwest::Client,
    // Declared before the folder, so that it dies before its data is removed.
    process: Option<Process>,
    _folder: Scratch,
}

impl Holdfast {
    /// Picks a port and a data folder, but starts nothing.
    pub fn new(binary: &Path, kubeconfig: &Path, namespace: &str) -> Result<Self> {
        let folder = Scratch::new("holdfast-serve-")?;
        let data = folder.path().join("data");
        fs::create_dir(&data)?;
        Ok(Self {
            binary: binary.to_owned(),
            kubeconfig: kubeconfig.to_owned(),
            namespace: namespace.to_owned(),
            variables: Vec::new(),
            port: port::free()?,
            data,
            log: folder.path().join("holdfast.log"),
            http: crate::loopback_client()?,
            process: None,
            _folder: folder,
        })
    }

    /// An environment variable for every later start.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// Makes it a replica, at every later start.
    pub fn use_bucket(&mut self, bucket: &Bucket) {
        self.data = bucket.url().into();
        self.variables.extend(bucket.environment().map(|(name, value)| (name.to_owned(), value)));
    }

    /// Stops it with SIGSTOP, or lets it go on.
    pub fn set_paused(&self, is_paused: bool) -> Result<()> {
        let signal = if is_paused { Signal::SIGSTOP } else { Signal::SIGCONT };
        self.process.as_ref().context("Holdfast is not running")?.signal(signal)
    }

    /// Returns once `/readyz` answers 200.
    pub async fn start(&mut self) -> Result<()> {
        ensure!(self.process.is_none(), "Holdfast has already been started");
        let address = format!("127.0.0.1:{}", self.port);
        let mut command = self.command(&["serve", "--listen", &address]);
        let mut process = Process::spawn(command.arg("--data").arg(&self.data), &self.log)?;
        let ready = wait::until("Holdfast to be ready", Patience::PRECISE, || async {
            self.http.get(format!("http://{address}/readyz")).send().await?.error_for_status()?;
            Ok(())
        });
        process.supervise(ready).await?;
        self.process = Some(process);
        Ok(())
    }

    /// Ends it with SIGKILL.
    pub async fn kill(&mut self) {
        self.process = None;
    }

    /// Ends it with SIGTERM, and waits.
    pub async fn stop(&mut self) {
        if let Some(process) = self.process.take() {
            process.terminate().await;
        }
    }

    pub fn url(&self) -> String {
        format!("http://localhost:{}", self.port)
    }

    pub fn data(&self) -> &Path {
        &self.data
    }

    /// All that it has printed, across restarts.
    pub fn log(&self) -> String {
        read_log(&self.log)
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.as_ref().map(Process::pid)
    }

    /// Runs `holdfast admin` and returns its trimmed standard output.
    pub async fn admin(&self, args: &[&str]) -> Result<String> {
        Ok(output_of(&mut self.command(&[&["admin"], args].concat()).into()).await?.trim().to_owned())
    }

    pub(crate) fn prefer_port(&mut self, port: u16) {
        if port::is_free(port) {
            self.port = port;
        }
    }

    /// Awaits `work`, unless Holdfast exits first. Either failure shows the end of the log.
    pub(crate) async fn supervise<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.process.as_mut().context("Holdfast is not running")?.supervise(work).await
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(args).args(["--namespace", &self.namespace]).env("KUBECONFIG", &self.kubeconfig);
        command.envs(self.variables.clone());
        command
    }
}
