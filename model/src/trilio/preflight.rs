//! What Trilio needs of a cluster.

use schemars::JsonSchema;
use serde::Serialize;

const OLDEST_MINOR: u32 = 29;
pub const SNAPSHOT_KINDS: [&str; 3] = ["VolumeSnapshot", "VolumeSnapshotClass", "VolumeSnapshotContent"];

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreflightCheck {
    pub title: &'static str,
    pub outcome: CheckOutcome,
    /// What was found.
    pub detail: String,
    /// What to do, unless it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckOutcome {
    Passed,
    /// Trilio can be installed, but may not be able to back up.
    Warning,
    /// The install would fail.
    Failed,
}

/// What was found, which is an error when it is not enough.
pub type Finding = Result<String, String>;

impl PreflightCheck {
    pub fn needed_to_install(title: &'static str, finding: Finding, fix: &'static str) -> Self {
        match finding {
            Ok(detail) => Self { title, outcome: CheckOutcome::Passed, detail, fix: None },
            Err(detail) => Self { title, outcome: CheckOutcome::Failed, detail, fix: Some(fix) },
        }
    }

    fn needed_to_back_up(title: &'static str, finding: Finding, fix: &'static str) -> Self {
        let outcome = if finding.is_ok() { CheckOutcome::Passed } else { CheckOutcome::Warning };
        Self { outcome, ..Self::needed_to_install(title, finding, fix) }
    }
}

/// A StorageClass or a VolumeSnapshotClass.
#[derive(Clone, Debug)]
pub struct DriverClass {
    pub name: String,
    pub driver: String,
}

/// What was read of the cluster, or why it could not be.
pub struct ClusterSurvey {
    pub version: String,
    pub snapshot_kinds: Result<Vec<String>, String>,
    pub storage_classes: Result<Vec<DriverClass>, String>,
    pub snapshot_classes: Result<Vec<DriverClass>, String>,
}

impl ClusterSurvey {
    pub fn checks(&self) -> [PreflightCheck; 4] {
        let check = PreflightCheck::needed_to_back_up;
        [
            check("Kubernetes 1.29 or newer", self.kubernetes(), "Upgrade the cluster, or choose an older Trilio."),
            check(
                "VolumeSnapshot CRDs",
                self.snapshot_api(),
                "Install the CRDs and the snapshot controller from kubernetes-csi/external-snapshotter.",
            ),
            check("CSI StorageClass", self.storage(), "Install your storage's CSI driver, and a StorageClass for it."),
            check(
                "VolumeSnapshotClass",
                self.snapshots(),
                "Create a VolumeSnapshotClass whose driver is the StorageClass's provisioner.",
            ),
        ]
    }

    fn kubernetes(&self) -> Finding {
        let minor = self.version.split('.').nth(1).and_then(|minor| minor.trim_end_matches('+').parse::<u32>().ok());
        let detail = format!("the cluster runs {}", self.version);
        if minor.is_some_and(|minor| minor >= OLDEST_MINOR) { Ok(detail) } else { Err(detail) }
    }

    fn snapshot_api(&self) -> Finding {
        let served = self.snapshot_kinds.as_ref()?;
        let missing: Vec<&str> =
            SNAPSHOT_KINDS.into_iter().filter(|kind| !served.iter().any(|own| own == kind)).collect();
        if missing.is_empty() {
            Ok("all three are served".to_owned())
        } else {
            Err(format!("the cluster lacks {}", missing.join(", ")))
        }
    }

    fn csi_classes(&self) -> Result<impl Iterator<Item = &DriverClass> + Clone, String> {
        Ok(self.storage_classes.as_ref()?.iter().filter(|class| !class.driver.starts_with("kubernetes.io/")))
    }

    fn storage(&self) -> Finding {
        let class = self.csi_classes()?.next().ok_or("no StorageClass has a CSI driver as its provisioner")?;
        Ok(format!("the class {} uses {}", class.name, class.driver))
    }

    fn snapshots(&self) -> Finding {
        let storage = self.csi_classes()?;
        let matching = |class: &&DriverClass| storage.clone().any(|storage| storage.driver == class.driver);
        let class =
            self.snapshot_classes.as_ref()?.iter().find(matching).ok_or("none is for the driver of a StorageClass")?;
        Ok(format!("the class {} uses {}", class.name, class.driver))
    }
}
