use std::io::Read;

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::Secret;
use serde::Deserialize;
use serde_json::Value;

const MAX_RECORD_BYTES: u64 = 32 << 20;

/// One revision of a Helm release.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HelmRecord {
    pub manifest: String,
    /// The values that were given.
    pub config: Value,
    chart: Chart,
    info: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chart {
    metadata: Value,
}

impl HelmRecord {
    /// Helm stores it as JSON, gzipped, in base64.
    pub fn read(secret: &Secret) -> Option<Self> {
        let gzipped = BASE64_STANDARD.decode(&secret.data.as_ref()?.get("release")?.0).ok()?;
        let json = std::io::BufReader::new(flate2::read::GzDecoder::new(&gzipped[..]).take(MAX_RECORD_BYTES));
        serde_json::from_reader(json).ok()
    }

    pub fn chart_version(&self) -> &str {
        self.chart.metadata["version"].as_str().unwrap_or_default()
    }

    /// For a failed revision, the cause.
    pub fn description(&self) -> &str {
        self.info["description"].as_str().unwrap_or_default()
    }
}
