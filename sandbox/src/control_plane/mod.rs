mod components;
mod credentials;

use std::process::Command;

use anyhow::{Error, Result, ensure};
use futures::future::select_all;
use k8s_openapi::api::core::v1::{Node, ServiceAccount};
use kube::{Api, Client, api::ListParams};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use self::components::Ports;
use crate::{
    Cluster,
    kubelet::Kubelet,
    process::Process,
    scratch::Scratch,
    wait::{self, Patience},
};

/// etcd, the API server, the controller manager, the scheduler and the kubelet stand-in. All stop on drop.
pub struct ControlPlane {
    cluster: Cluster,
    ports: Ports,
    // Fields drop in this order: clients before their servers, and the folder last.
    _kubelet: Kubelet,
    scheduler: Process,
    controller_manager: Process,
    api_server: Process,
    etcd: Process,
    _folder: Scratch,
}

impl ControlPlane {
    /// Returns once a pod can be created and scheduled.
    pub async fn start() -> Result<Self> {
        let folder = Scratch::new("holdfast-sandbox-")?;
        let cluster = Cluster::at(folder.path());
        let ports = Ports::free()?;
        credentials::write(&cluster, ports.api_server)?;
        let client = cluster.client().await?;

        let mut etcd = launch(&cluster, components::etcd(&ports))?;
        etcd.supervise(etcd_listening(&ports)).await?;
        let mut api_server = launch(&cluster, components::api_server(&ports))?;
        etcd.supervise(api_server.supervise(api_server_ready(&client))).await?;

        let mut controller_manager = launch(&cluster, components::controller_manager(&cluster))?;
        let mut scheduler = launch(&cluster, components::scheduler(&cluster))?;
        cluster.apply(include_str!("bootstrap.yaml")).await?;
        let kubelet = Kubelet::start(&cluster).await?;
        scheduler.supervise(controller_manager.supervise(pods_can_run(&client))).await?;

        Ok(Self { cluster, ports, _kubelet: kubelet, scheduler, controller_manager, api_server, etcd, _folder: folder })
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Kills the API server, has etcd forget every earlier revision, and returns once a new one is ready.
    /// No watch can then go on from where it was.
    pub async fn compact_and_restart(&mut self) -> Result<()> {
        self.api_server.signal(Signal::SIGKILL)?;
        self.api_server.exited().await;
        let http = crate::loopback_client()?;
        let etcd = async |path: &str, body: Value| {
            let request = http.post(format!("http://127.0.0.1:{}/v3/{path}", self.ports.etcd_client));
            request.json(&body).send().await?.error_for_status()?.json::<Value>().await
        };
        let status = etcd("maintenance/status", json!({})).await?;
        etcd("kv/compaction", json!({ "revision": status["header"]["revision"] })).await?;
        self.api_server = launch(&self.cluster, components::api_server(&self.ports))?;
        self.api_server.supervise(api_server_ready(&self.cluster.client().await?)).await
    }

    pub(crate) fn api_server_pid(&self) -> u32 {
        self.api_server.pid()
    }

    /// Resolves if one of the programs exits.
    pub(crate) async fn failed(&mut self) -> Error {
        let processes = [&mut self.etcd, &mut self.api_server, &mut self.controller_manager, &mut self.scheduler];
        select_all(processes.map(|process| Box::pin(process.exited()))).await.0
    }
}

fn launch(cluster: &Cluster, mut command: Command) -> Result<Process> {
    let log = cluster.folder().join(command.get_program()).with_extension("log");
    Process::spawn(command.current_dir(cluster.folder()), &log)
}

async fn etcd_listening(ports: &Ports) -> Result<()> {
    wait::until("etcd to listen", Patience::NORMAL, || async {
        tokio::net::TcpStream::connect(("127.0.0.1", ports.etcd_client)).await?;
        Ok(())
    })
    .await
}

async fn api_server_ready(client: &Client) -> Result<()> {
    wait::until("the API server to be ready", Patience::NORMAL, || async {
        client.request_text(http::Request::get("/readyz").body(Vec::new())?).await?;
        Ok(())
    })
    .await
}

async fn pods_can_run(client: &Client) -> Result<()> {
    wait::until("the controllers to start", Patience::NORMAL, || async {
        Api::<ServiceAccount>::default_namespaced(client.clone()).get("default").await?;
        let nodes = Api::<Node>::all(client.clone()).list(&ListParams::default()).await?;
        let mut taints = nodes.iter().filter_map(|node| node.spec.as_ref()?.taints.as_ref()).flatten();
        ensure!(taints.next().is_none(), "a node is still tainted");
        Ok(())
    })
    .await
}
