//! Makes a volume for each claim and deletes it afterwards. Kubernetes' own controller does the binding.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::{
    CSIPersistentVolumeSource, PersistentVolume, PersistentVolumeClaim, PersistentVolumeSpec,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DeleteParams, ObjectMeta, PostParams},
    runtime::{Controller, controller::Action, watcher},
};

const DRIVER: &str = "sandbox.holdfast.test";
const RETRY: Duration = Duration::from_secs(1);

pub async fn provision(client: Client) {
    Controller::new(Api::all(client.clone()), watcher::Config::default())
        .run(create_if_pending, |_, _, _| Action::requeue(RETRY), Arc::new(Api::all(client)))
        .for_each(|_| async {})
        .await;
}

pub async fn reclaim(client: Client) {
    Controller::new(Api::all(client.clone()), watcher::Config::default())
        .run(delete_if_released, |_, _, _| Action::requeue(RETRY), Arc::new(Api::all(client)))
        .for_each(|_| async {})
        .await;
}

async fn create_if_pending(
    claim: Arc<PersistentVolumeClaim>,
    volumes: Arc<Api<PersistentVolume>>,
) -> kube::Result<Action> {
    if let Some(volume) = volume_for(&claim) {
        match volumes.create(&PostParams::default(), &volume).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => {}
            created => drop(created?),
        }
    }
    Ok(Action::await_change())
}

async fn delete_if_released(
    volume: Arc<PersistentVolume>,
    volumes: Arc<Api<PersistentVolume>>,
) -> kube::Result<Action> {
    let ours = volume.spec.as_ref().and_then(|spec| spec.csi.as_ref()).is_some_and(|csi| csi.driver == DRIVER);
    let released = volume.status.as_ref().and_then(|status| status.phase.as_deref()) == Some("Released");
    if ours && released && volume.metadata.deletion_timestamp.is_none() {
        volumes.delete_opt(&volume.name_any(), &DeleteParams::default()).await?;
    }
    Ok(Action::await_change())
}

fn volume_for(claim: &PersistentVolumeClaim) -> Option<PersistentVolume> {
    let asked_of = claim.annotations().get("volume.kubernetes.io/storage-provisioner")?;
    let wanted = claim.spec.as_ref().filter(|spec| asked_of == DRIVER && spec.volume_name.is_none())?;
    let name = format!("pvc-{}", claim.uid()?);
    Some(PersistentVolume {
        metadata: ObjectMeta {
            name: Some(name.clone()),
            annotations: Some([("pv.kubernetes.io/provisioned-by".to_owned(), DRIVER.to_owned())].into()),
            ..ObjectMeta::default()
        },
        spec: Some(PersistentVolumeSpec {
            claim_ref: Some(claim.object_ref(&())),
            capacity: wanted.resources.as_ref()?.requests.clone(),
            access_modes: wanted.access_modes.clone(),
            volume_mode: wanted.volume_mode.clone(),
            storage_class_name: wanted.storage_class_name.clone(),
            persistent_volume_reclaim_policy: Some("Delete".to_owned()),
            csi: Some(CSIPersistentVolumeSource {
                driver: DRIVER.to_owned(),
                volume_handle: name,
                ..CSIPersistentVolumeSource::default()
            }),
            ..PersistentVolumeSpec::default()
        }),
        status: None,
    })
}
