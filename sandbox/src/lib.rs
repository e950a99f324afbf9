//! A real Kubernetes control plane on loopback, for the demo, the tests and the benchmarks.
//!
//! No container runs: a stand-in for the kubelet reports what each pod would do. A pod fails when its image tag
//! contains `missing`, `crash`, `oom` or `unready`, or when its environment needs a ConfigMap or Secret that is absent.
#![forbid(unsafe_code)]
#![expect(clippy::disallowed_methods, reason = "the sandbox stands in for real parts, which read the clock")]

mod account;
pub mod bench;
mod bucket;
mod cluster;
mod control_plane;
pub mod demo;
mod holdfast;
mod kubelet;
mod kyverno;
mod link;
mod port;
mod process;
mod progress;
pub mod run;
mod scratch;
pub mod shop;
mod tether;
mod wait;

pub use account::Rights;
pub use bucket::Bucket;
pub use cluster::{Cluster, Kubectl};
pub use control_plane::ControlPlane;
pub use holdfast::Holdfast;
pub use kyverno::Kyverno;
pub use link::{Link, LinkState};
pub use port::{free as free_port, loopback_client};

/// The folder of Holdfast's chart.
pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../chart");
/// The folder of a stand-in for Trilio's chart.
pub const TRILIO_CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/trilio-chart");
