use std::{env, ffi::OsStr, process::Command};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use kube::Api;

use crate::{
    Cluster, port,
    process::Process,
    wait::{self, Patience},
};

/// A real Kyverno admission controller, outside the cluster and on loopback. Killed on drop.
///
/// Like any Kyverno that dies, it leaves fail-closed webhooks behind, so a sandbox takes one at a time.
pub struct Kyverno {
    process: Option<Process>,
}

impl Kyverno {
    /// Starts the binary that `KYVERNO_BIN` names, with the CRDs under `KYVERNO_CRDS`. `None` without the former.
    pub async fn from_env(cluster: &Cluster) -> Result<Option<Self>> {
        let Some(binary) = env::var_os("KYVERNO_BIN").filter(|binary| !binary.is_empty()) else { return Ok(None) };
        let crds = env::var("KYVERNO_CRDS").context("KYVERNO_CRDS must name the folder of Kyverno's CRDs")?;
        install(cluster, &crds).await?;
        let log = cluster.folder().join("kyverno.log");
        let mut process = Process::spawn(&mut command(&binary, cluster)?, &log)?;
        process.supervise(accepts_policies(cluster)).await?;
        Ok(Some(Self { process: Some(process) }))
    }

    /// Ends it with SIGKILL.
    pub async fn kill(&mut self) {
        drop(self.process.take());
    }
}

async fn install(cluster: &Cluster, crds: &str) -> Result<()> {
    let predecessors_webhooks = [
        "delete",
        "validatingwebhookconfigurations,mutatingwebhookconfigurations",
        "--selector=webhook.kyverno.io/managed-by=kyverno",
    ];
    cluster.administer(&predecessors_webhooks, None).await?;
    cluster.administer(&["apply", "--server-side", "--recursive", "--filename", crds], None).await?;
    wait::until("Kyverno's CRDs to be served", Patience::NORMAL, || async {
        let established = ["wait", "--for=condition=Established", "--recursive", "--filename", crds];
        cluster.administer(&established, None).await.map(drop)
    })
    .await?;
    cluster.apply(include_str!("install.yaml")).await
}

fn command(binary: &OsStr, cluster: &Cluster) -> Result<Command> {
    let (port, metrics_port) = (port::free()?, port::free()?);
    let mut command = Command::new(binary);
    command
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig("admin"))
        .args([format!("--serverIP=127.0.0.1:{port}"), format!("--webhookServerPort={port}")])
        // Each of its three listeners would otherwise bind every interface.
        .args(["--webhookServerHost=127.0.0.1", "--controllerRuntimeMetricsAddress=0"])
        // The metrics listener opens even when metrics are disabled.
        .args(["--disableMetrics", "--metricsHost=127.0.0.1", &format!("--metricsPort={metrics_port}")])
        .args(["--caSecretName=kyverno-ca", "--tlsSecretName=kyverno-tls", "--disableLogColor"])
        .arg("--backgroundServiceAccountName=system:serviceaccount:kyverno:kyverno-background-controller")
        .arg("--reportsServiceAccountName=system:serviceaccount:kyverno:kyverno-reports-controller")
        .envs(cluster.environment("admin"))
        .envs([
            ("KYVERNO_NAMESPACE", "kyverno"),
            ("KYVERNO_SERVICEACCOUNT_NAME", "kyverno-admission-controller"),
            ("KYVERNO_DEPLOYMENT", "kyverno-admission-controller"),
            // The same name every time, so that a successor takes over the leader's lease at once.
            ("KYVERNO_POD_NAME", "kyverno"),
            ("INIT_CONFIG", "kyverno"),
            ("METRICS_CONFIG", "kyverno-metrics"),
        ]);
    Ok(command)
}

async fn accepts_policies(cluster: &Cluster) -> Result<()> {
    let configurations = Api::<ValidatingWebhookConfiguration>::all(cluster.client().await?);
    wait::until("Kyverno to accept policies", Patience::NORMAL, || async {
        // Until this webhook exists, the API server accepts any policy without asking Kyverno.
        let configuration = configurations.get("kyverno-policy-validating-webhook-cfg").await?;
        ensure!(configuration.webhooks.is_some_and(|webhooks| !webhooks.is_empty()), "its webhook is not registered");
        let dry_run = ["create", "--dry-run=server", "--namespace=default", "--filename=-"];
        cluster.administer(&dry_run, Some(include_str!("samples.yaml"))).await.map(drop)
    })
    .await
}
