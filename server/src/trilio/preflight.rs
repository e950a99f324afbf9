//! Reads what the preflight judges. Nothing here changes the cluster.

use holdfast_model::{
    access::{Action, Caller},
    discovery::api_resource,
    trilio::{ClusterSurvey, DriverClass, Finding, PreflightCheck},
};
use kube::{
    Api, Client, ResourceExt,
    api::{DynamicObject, ListParams},
    core::ApiResource,
};

use crate::{
    Holdfast, Result,
    cluster::{Right, answer, if_found, lacking_rights},
};

const SNAPSHOTS: &str = "snapshot.storage.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";
const TO_WRITE_THE_RESOURCE: [Right; 2] =
    [("create", "", "namespaces"), ("create", "triliovault.trilio.io", "triliovaultmanagers")];
/// What a backup product's chart can be expected to hold.
const TO_INSTALL_THE_CHART: [Right; 8] = [
    ("create", "apiextensions.k8s.io", "customresourcedefinitions"),
    ("create", "admissionregistration.k8s.io", "validatingwebhookconfigurations"),
    ("create", RBAC, "clusterroles"),
    ("escalate", RBAC, "clusterroles"),
    ("create", RBAC, "clusterrolebindings"),
    ("create", "apps", "deployments"),
    ("create", "", "services"),
    ("create", "", "secrets"),
];

impl Holdfast {
    pub async fn trilio_preflight(&self, caller: &Caller) -> Result<Vec<PreflightCheck>> {
        caller.require(Action::ManageTrilio)?;
        // Or an outage would read as missing rights and missing drivers.
        answer(self.client.apiserver_version()).await?;
        let (survey, installer) = tokio::join!(self.survey(), self.installer_checks());
        Ok(installer.into_iter().chain(survey.checks()).collect())
    }

    async fn installer_checks(&self) -> Vec<PreflightCheck> {
        let check = PreflightCheck::needed_to_install;
        let operator = self.trilios_operator();
        let for_chart = if operator.is_some() { &[][..] } else { &TO_INSTALL_THE_CHART };
        let rights = check(
            "Holdfast's rights",
            rights(&self.client, TO_WRITE_THE_RESOURCE.iter().chain(for_chart)).await,
            "Bind Holdfast's account to a ClusterRole that has them, such as cluster-admin.",
        );
        if let Some(deployment) = operator {
            let finding = Ok(format!("{deployment} installs the chart, and Holdfast only writes the resource"));
            return vec![check("Trilio's operator", finding, ""), rights];
        }
        let helm = self.helm().await.map_err(|error| error.to_string());
        let chart = async {
            let source = self
                .trilio_chart_source()
                .map_err(|error| error.field_error().map(|error| error.message.clone()).unwrap_or_default())?;
            let helm = helm.as_ref().map_err(|_| "it cannot be read without Helm")?;
            let chart = helm.fetch(&source, None).await.map_err(|error| error.to_string())?;
            Ok(format!("version {} is at {}", chart.version, self.trilio_chart().unwrap_or_default()))
        };
        let chart = chart.await;
        vec![
            check(
                "Helm",
                helm.map(|helm| format!("version {}", helm.version.trim_start_matches('v'))),
                "Put Helm 3.14 or newer on Holdfast's PATH.",
            ),
            check(
                "Trilio's chart",
                chart,
                "Name a folder, an archive, a repository or an OCI reference that Holdfast can reach.",
            ),
            rights,
        ]
    }

    async fn survey(&self) -> ClusterSurvey {
        let snapshot_kinds = async {
            let served = if_found(self.client.list_api_group_resources(&format!("{SNAPSHOTS}/v1"))).await?;
            Result::<_>::Ok(
                served.into_iter().flat_map(|served| served.resources).map(|resource| resource.kind).collect(),
            )
        };
        let storage = api_resource("storage.k8s.io", "v1", "StorageClass", "storageclasses");
        let snapshots = api_resource(SNAPSHOTS, "v1", "VolumeSnapshotClass", "volumesnapshotclasses");
        let (kinds, storage, snapshots) = tokio::join!(
            snapshot_kinds,
            classes(&self.client, storage, "provisioner"),
            classes(&self.client, snapshots, "driver")
        );
        ClusterSurvey {
            version: self.config().spec.cluster.version.clone(),
            snapshot_kinds: kinds.map_err(|error| error.to_string()),
            storage_classes: storage.map_err(|error| error.to_string()),
            snapshot_classes: snapshots.map_err(|error| error.to_string()),
        }
    }
}

/// Of a kind that is not served there are none.
async fn classes(client: &Client, resource: ApiResource, driver: &str) -> Result<Vec<DriverClass>> {
    let listed =
        if_found(Api::<DynamicObject>::all_with(client.clone(), &resource).list(&ListParams::default())).await?;
    let class = |class: &DynamicObject| {
        Some(DriverClass { name: class.name_any(), driver: class.data[driver].as_str()?.to_owned() })
    };
    Ok(listed.iter().flatten().filter_map(class).collect())
}

async fn rights(client: &Client, needed: impl Iterator<Item = &Right<'static>>) -> Finding {
    let needed: Vec<Right> = needed.copied().collect();
    let lacking = lacking_rights(client, None, &needed).await.map_err(|error| error.to_string())?;
    if lacking.is_empty() {
        Ok("it may create what an install needs".to_owned())
    } else {
        Err(format!("it may not {}", lacking.join(", ")))
    }
}
