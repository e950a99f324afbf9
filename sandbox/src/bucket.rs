//! S3-compatible storage on loopback: SeaweedFS with one bucket.

use std::{fs, process::Command, time::Duration};

use anyhow::{Result, ensure};
use object_store::{ObjectStoreExt, RetryConfig, aws::AmazonS3Builder};
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::{
    Link, port,
    process::Process,
    scratch::Scratch,
    wait::{self, Patience},
};

const NAME: &str = "holdfast";
const KEY_ID: &str = "sandbox";
const SETTLING: Duration = Duration::from_secs(1);

/// Stops on drop.
pub struct Bucket {
    /// Between its clients and the store.
    pub link: Link,
    secret: String,
    master: String,
    /// SeaweedFS has no option for where these go.
    sockets: Vec<String>,
    _process: Process,
    _folder: Scratch,
}

impl Bucket {
    /// Returns once it takes writes.
    pub async fn start() -> Result<Self> {
        let (folder, secret) = (Scratch::new("holdfast-bucket-")?, format!("{:032x}", rand::random::<u128>()));
        let credentials = [json!({ "accessKey": KEY_ID, "secretKey": secret })];
        let identity = json!({ "name": KEY_ID, "credentials": credentials, "actions": ["Admin"] });
        fs::write(folder.path().join("s3.json"), json!({ "identities": [identity] }).to_string())?;
        let mut command = Command::new("weed");
        command
            .current_dir(folder.path())
            .args([
                "-logtostderr",
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
            ])
            .args(["-master.peers=none", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=64"])
            .args(["-volume.max=32", "-volume.minFreeSpace=64MiB", "-filer.localSocket=filer.sock"])
            .args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"]);
        let mut sockets = Vec::new();
        let mut listen = |part: &str| {
            let (http, grpc) = (port::free()?, port::free()?);
            command.args([format!("-{part}.port={http}"), format!("-{part}.port.grpc={grpc}")]);
            sockets.push(format!("/tmp/seaweedfs-{part}-grpc-{grpc}.sock"));
            anyhow::Ok((http, grpc))
        };
        let (master, _, _, (s3, _)) = (listen("master")?, listen("volume")?, listen("filer")?, listen("s3")?);
        let mut process = Process::spawn(&mut command, &folder.path().join("weed.log"))?;
        // Building it installs the TLS provider.
        crate::loopback_client()?;
        let store = AmazonS3Builder::new()
            .with_endpoint(format!("http://127.0.0.1:{s3}"))
            .with_allow_http(true)
            .with_access_key_id(KEY_ID)
            .with_secret_access_key(&secret)
            .with_bucket_name(NAME)
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
            .build()?;
        // An admin's first put makes the bucket. The next ones wait until the master has warmed up.
        let ready = wait::until("SeaweedFS to take writes", Patience::NORMAL, || async {
            for _ in 0..2 {
                store.put(&"ready".into(), "ready".into()).await?;
                tokio::time::sleep(SETTLING).await;
            }
            Ok(())
        });
        process.supervise(ready).await?;
        let master = format!("127.0.0.1:{}.{}", master.0, master.1);
        Ok(Self { link: Link::to(s3).await?, secret, master, sockets, _process: process, _folder: folder })
    }

    pub fn url(&self) -> String {
        format!("s3://{NAME}")
    }

    /// With keys and an endpoint, a client asks no other host for either.
    pub fn environment(&self) -> [(&'static str, String); 5] {
        [
            ("AWS_ACCESS_KEY_ID", KEY_ID.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", self.secret.clone()),
            ("AWS_ENDPOINT_URL_S3", format!("http://127.0.0.1:{}", self.link.port())),
            ("AWS_REGION", "us-east-1".to_owned()),
            ("NO_PROXY", "127.0.0.1,localhost".to_owned()),
        ]
    }

    /// Makes the bucket read-only, as SeaweedFS does with one that is over its quota.
    pub async fn set_full(&self, is_full: bool) -> Result<()> {
        let setting = if is_full { "-readOnly" } else { "-delete" };
        let mut shell = tokio::process::Command::new("weed");
        shell.args(["shell", "-master", &self.master]).kill_on_drop(true);
        let piped = std::process::Stdio::piped;
        let mut shell = shell.stdin(piped()).stdout(piped()).stderr(piped()).spawn()?;
        if let Some(mut input) = shell.stdin.take() {
            let line = format!("fs.configure -locationPrefix=/buckets/{NAME}/ {setting} -apply\n");
            input.write_all(line.as_bytes()).await?;
        }
        let output = shell.wait_with_output().await?;
        ensure!(output.status.success(), "weed shell failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}

impl Drop for Bucket {
    fn drop(&mut self) {
        self.sockets.iter().for_each(|socket| drop(fs::remove_file(socket)));
    }
}
