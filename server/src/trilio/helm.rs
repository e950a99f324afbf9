//! The `helm` program. Values reach it in a file, and of a resource only checked names and a version become arguments.

use std::{
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use holdfast_model::{
    outbound::is_loopback,
    trilio::{CHART_NAME, ChartSource, Stamp},
};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

/// `--labels` came with 3.13, and a release's labels are how Holdfast knows its own.
const OLDEST: (u32, u32) = (3, 14);
/// For a command that does not wait for the cluster.
const PATIENCE: Duration = Duration::from_secs(120);
const MAX_REVISIONS: &str = "--history-max=10";

#[derive(Debug, thiserror::Error)]
pub enum HelmError {
    #[error("the helm program is not on Holdfast's PATH")]
    Missing,
    #[error("helm is version {0}, and 3.14 or newer is needed")]
    TooOld(String),
    #[error("helm could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("helm did not finish in time")]
    TimedOut,
    #[error("the chart cannot be read: {0}")]
    Chart(Box<HelmError>),
    /// In Helm's words.
    #[error("{0}")]
    Failed(String),
}

type Result<T> = std::result::Result<T, HelmError>;

/// Dropping one of its futures kills the program.
pub struct Helm {
    pub version: String,
    major: u32,
    context: Option<String>,
    /// For the chart, the values and Helm's caches. Only its owner can read it.
    folder: TempDir,
}

pub struct Chart {
    path: PathBuf,
    pub version: String,
}

/// Which release, and how long to wait for it.
#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub namespace: String,
    pub timeout: Duration,
}

impl Helm {
    pub async fn find(context: Option<String>) -> Result<Self> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("holdfast-helm-").permissions(private).tempdir()?;
        let helm = Self { version: String::new(), major: 0, context, folder };
        let version =
            helm.run(helm.command("version").arg("--template={{.Version}}"), PATIENCE).await?.trim().to_owned();
        let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
        let (major, minor) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        if (major, minor) < OLDEST { Err(HelmError::TooOld(version)) } else { Ok(Self { version, major, ..helm }) }
    }

    /// Downloads a remote chart, so that the version that is checked is the one that is installed.
    pub async fn fetch(&self, source: &ChartSource, version: Option<String>) -> Result<Chart> {
        let fetching = async {
            let path = match source {
                // Helm would read all of the folder into memory before it found out.
                ChartSource::Path(path) if path.is_dir() && !path.join("Chart.yaml").exists() => {
                    return Err(HelmError::Failed(format!("{} holds no Chart.yaml", path.display())));
                }
                ChartSource::Path(path) => path.clone(),
                ChartSource::Repository(url) => self.pull(&[CHART_NAME, "--repo", url], version).await?,
                ChartSource::Reference(url) if is_local_registry(url) => {
                    self.pull(&[url, "--plain-http"], version).await?
                }
                ChartSource::Reference(url) => self.pull(&[url], version).await?,
            };
            let about = self.run(self.command("show").arg("chart").arg(&path), PATIENCE).await?;
            let version = about.lines().find_map(|line| line.strip_prefix("version:")).unwrap_or_default();
            Ok(Chart { path, version: version.trim().trim_matches(['"', '\'']).to_owned() })
        };
        fetching.await.map_err(|cause| HelmError::Chart(Box::new(cause)))
    }

    async fn pull(&self, chart: &[&str], version: Option<String>) -> Result<PathBuf> {
        let folder = tempfile::tempdir_in(self.folder.path())?.keep();
        let mut command = self.command("pull");
        command
            .args(chart)
            .args(version.map(|version| format!("--version={version}")))
            .arg("--destination")
            .arg(&folder);
        self.run(&mut command, PATIENCE).await?;
        let archive = tokio::fs::read_dir(&folder).await?.next_entry().await?;
        Ok(archive.ok_or_else(|| io::Error::other("it downloaded nothing"))?.path())
    }

    /// Without asking the cluster.
    pub async fn render(&self, target: &Target, chart: &Chart, values: &Value, kubernetes: &str) -> Result<String> {
        let mut command = self.with_chart("template", target, chart, values).await?;
        self.run(command.arg(format!("--kube-version={kubernetes}")), PATIENCE).await
    }

    /// Returns once the release is ready.
    pub async fn deploy(
        &self,
        target: &Target,
        chart: &Chart,
        values: &Value,
        stamp: &Stamp,
        is_upgrade: bool,
    ) -> Result<()> {
        let mut command =
            self.with_chart(if is_upgrade { "upgrade" } else { "install" }, target, chart, values).await?;
        let labels: Vec<String> = stamp.labels().iter().map(|(key, value)| format!("{key}={value}")).collect();
        command.arg("--wait").arg("--labels").arg(labels.join(","));
        if is_upgrade {
            command.args(["--reset-values", "--cleanup-on-fail", MAX_REVISIONS]).args(self.overruling());
        }
        self.wait_for(&mut command, target).await
    }

    pub async fn roll_back(&self, target: &Target, revision: i64) -> Result<()> {
        let mut command = self.on("rollback", target);
        self.wait_for(command.arg(revision.to_string()).arg(MAX_REVISIONS).args(self.overruling()), target).await
    }

    pub async fn uninstall(&self, target: &Target, with_hooks: bool) -> Result<()> {
        self.wait_for(self.on("uninstall", target).args((!with_hooks).then_some("--no-hooks")), target).await
    }

    /// Helm 4 would otherwise fail on a field that someone has edited by hand, which Helm 3 overwrites.
    fn overruling(&self) -> &'static [&'static str] {
        if self.major >= 4 { &["--server-side=true", "--force-conflicts"] } else { &[] }
    }

    async fn with_chart(&self, verb: &str, target: &Target, chart: &Chart, values: &Value) -> Result<Command> {
        let file = self.folder.path().join("values.json");
        tokio::fs::write(&file, values.to_string()).await?;
        let mut command = self.on(verb, target);
        command.arg(&chart.path).arg("--values").arg(file);
        Ok(command)
    }

    fn on(&self, verb: &str, target: &Target) -> Command {
        let mut command = self.command(verb);
        command.args([&target.name, "--namespace", &target.namespace]);
        command.args(self.context.iter().map(|context| format!("--kube-context={context}")));
        command
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new("helm");
        // These would point Helm at another cluster than Holdfast's.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("HELM_KUBE")) {
            command.env_remove(name);
        }
        let cache = |name| self.folder.path().join(name);
        command.env("HELM_DRIVER", "secret").env("HELM_CACHE_HOME", cache("helm")).env("KUBECACHEDIR", cache("kube"));
        command.arg(verb).stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Helm allows the timeout afresh for the hooks before, the objects, and the hooks after.
    async fn wait_for(&self, command: &mut Command, target: &Target) -> Result<()> {
        let command = command.arg(format!("--timeout={}s", target.timeout.as_secs()));
        self.run(command, target.timeout * 3 + PATIENCE).await.map(drop)
    }

    async fn run(&self, command: &mut Command, patience: Duration) -> Result<String> {
        let output = match tokio::time::timeout(patience, command.output()).await.map_err(|_| HelmError::TimedOut)? {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(HelmError::Missing),
            output => output?,
        };
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => {
                Err(HelmError::Failed(match complaint(&String::from_utf8_lossy(&output.stderr), self.folder.path()) {
                    complaint if complaint.is_empty() => format!("helm ended with {}", output.status),
                    complaint => complaint,
                }))
            }
        }
    }
}

/// Without the warnings before it, and the folder's random name, which would make each attempt's message new.
fn complaint(stderr: &str, folder: &Path) -> String {
    let error = stderr.strip_prefix("Error: ").or_else(|| Some(stderr.split_once("\nError: ")?.1)).unwrap_or(stderr);
    let lines = error.lines().filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
    lines.collect::<Vec<_>>().join(" ").replace(&*folder.to_string_lossy(), "")
}

/// A registry on this machine has no certificate.
fn is_local_registry(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| url.scheme() == "oci" && is_loopback(&url))
}
