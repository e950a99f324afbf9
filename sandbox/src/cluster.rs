use std::{
    env,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::Value;
use tokio::{io::AsyncWriteExt, process::Command};

const FOLDER_VARIABLE: &str = "HOLDFAST_SANDBOX";

/// The way into a running sandbox.
#[derive(Clone, Debug)]
pub struct Cluster {
    folder: PathBuf,
}

/// What a kubectl command said. A refusal is an outcome, not an error.
#[derive(Clone, Debug)]
pub struct Kubectl {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Cluster {
    /// The sandbox that `HOLDFAST_SANDBOX` names.
    pub fn from_env() -> Result<Self> {
        let folder = env::var_os(FOLDER_VARIABLE)
            .with_context(|| format!("{FOLDER_VARIABLE} is not set: run the tests with `./dev test`"))?;
        let cluster = Self::at(Path::new(&folder));
        ensure!(cluster.kubeconfig("admin").exists(), "no sandbox is running in {}", folder.display());
        Ok(cluster)
    }

    /// The kubeconfig of `admin`, `alice` or `bob`.
    pub fn kubeconfig(&self, user: &str) -> PathBuf {
        self.folder.join(format!("{user}.kubeconfig"))
    }

    /// A client for `admin`.
    pub async fn client(&self) -> Result<Client> {
        self.client_as("admin").await
    }

    pub async fn kubectl(&self, user: &str, args: &[&str], stdin: Option<&str>) -> Result<Kubectl> {
        ensure!(self.kubeconfig(user).exists(), "the sandbox has no user named {user}");
        let mut child = Command::new("kubectl")
            .args(args)
            .envs(self.environment(user))
            .env("KUBERC", "off")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .context("cannot start kubectl; `./dev` installs it")?;
        let mut pipe = child.stdin.take().context("kubectl has no standard input")?;
        // If kubectl stops reading early, its own output says why.
        let feed = async move { pipe.write_all(stdin.unwrap_or_default().as_bytes()).await };
        let (_, output) = tokio::join!(feed, child.wait_with_output());
        let output = output?;
        Ok(Kubectl {
            success: output.status.success(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }

    pub(crate) fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) async fn client_as(&self, user: &str) -> Result<Client> {
        let kubeconfig = Kubeconfig::read_from(self.kubeconfig(user))?;
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        config.proxy_url = None;
        config.disable_compression = true;
        Ok(Client::try_from(config)?)
    }

    /// Runs kubectl as `admin`, where a refusal is an error.
    pub(crate) async fn administer(&self, args: &[&str], stdin: Option<&str>) -> Result<String> {
        let kubectl = self.kubectl("admin", args, stdin).await?;
        ensure!(kubectl.success, "kubectl {} failed: {}", args.join(" "), kubectl.stderr.trim());
        Ok(kubectl.stdout)
    }

    pub(crate) async fn apply(&self, manifests: &str) -> Result<()> {
        self.administer(&["apply", "--server-side", "--filename=-"], Some(manifests)).await.map(drop)
    }

    /// Points a program at this sandbox, and away from the user's own `~/.kube`.
    pub(crate) fn environment(&self, user: &str) -> [(&'static str, PathBuf); 3] {
        [
            (FOLDER_VARIABLE, self.folder.clone()),
            ("KUBECONFIG", self.kubeconfig(user)),
            ("KUBECACHEDIR", self.folder.join("kubectl-cache")),
        ]
    }
}

/// The path that an object is posted to, for a kind whose plural just adds an s.
pub(crate) fn collection_of(object: &Value) -> String {
    let [version, kind] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap_or_default().to_lowercase());
    let root = if version.contains('/') { "apis" } else { "api" };
    let within = object["metadata"]["namespace"].as_str().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    format!("/{root}/{version}{within}/{kind}s")
}
