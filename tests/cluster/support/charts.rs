//! The stand-in chart, served on loopback as a Helm repository and as an OCI registry.

use std::path::PathBuf;

use axum::{
    Router,
    extract::{Path, State},
    http::StatusCode,
    routing::get,
};
use holdfast_model::names::sha256_hex;
use holdfast_sandbox::TRILIO_CHART;
use serde_json::json;
use tempfile::TempDir;
use tokio::{net::TcpListener, process::Command};

use super::Ran;

const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

pub struct ChartServer {
    pub address: String,
    folder: TempDir,
}

impl ChartServer {
    /// The registry has only the last of the versions.
    pub async fn with(versions: &[&str]) -> Self {
        let (folder, listener) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let server = Self { address: listener.local_addr().unwrap().to_string(), folder };
        let root = server.folder.path();
        for version in versions {
            Ran::of(Command::new("helm").args(["package", TRILIO_CHART, "--version", version, "-d"]).arg(root))
                .await
                .says(0, &[]);
        }
        Ran::of(Command::new("helm").args(["repo", "index"]).arg(root)).await.says(0, &[]);

        let newest = versions.last().unwrap();
        let blob = |media_type: &str, bytes: Vec<u8>| {
            let digest = format!("sha256:{}", sha256_hex(&bytes));
            std::fs::write(root.join(&digest), &bytes).unwrap();
            json!({ "mediaType": media_type, "digest": digest, "size": bytes.len() })
        };
        let about = json!({ "apiVersion": "v2", "name": "k8s-triliovault", "version": newest });
        let config = blob("application/vnd.cncf.helm.config.v1+json", about.to_string().into());
        let layer =
            blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", std::fs::read(server.archive(newest)).unwrap());
        let manifest = json!({ "schemaVersion": 2, "config": config, "layers": [layer] }).to_string();
        let headers = [
            ("content-type", OCI_MANIFEST.to_owned()),
            ("docker-content-digest", format!("sha256:{}", sha256_hex(&manifest))),
        ];

        let file = async |State(root): State<PathBuf>, Path(name): Path<String>| {
            std::fs::read(root.join(name)).map_err(|_| StatusCode::NOT_FOUND)
        };
        let routes = Router::new()
            .route("/{name}", get(file))
            .route("/v2/k8s-triliovault/blobs/{name}", get(file))
            .route("/v2/k8s-triliovault/manifests/{reference}", get((headers, manifest)))
            .route("/v2/k8s-triliovault/tags/list", get(json!({ "tags": [newest] }).to_string()));
        tokio::spawn(axum::serve(listener, routes.with_state(root.to_owned())).into_future());
        server
    }

    pub fn archive(&self, version: &str) -> PathBuf {
        self.folder.path().join(format!("k8s-triliovault-{version}.tgz"))
    }
}
