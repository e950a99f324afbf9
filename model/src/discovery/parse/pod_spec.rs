//! What a pod template names.

use std::sync::Arc;

use serde::Deserialize;

use crate::discovery::{Kind, Labels, ObjectRef};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PodTemplate {
    pub metadata: TemplateMetadata,
    spec: PodSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TemplateMetadata {
    pub labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSpec {
    // The API server writes `null` for a required list that is empty.
    containers: Option<Vec<Container>>,
    init_containers: Vec<Container>,
    volumes: Vec<Source>,
    image_pull_secrets: Vec<Named>,
    service_account_name: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container {
    image: Box<str>,
    env: Vec<Variable>,
    env_from: Vec<Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    value_from: Option<Source>,
}

/// A volume, a projection, or the source of environment variables.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    #[serde(alias = "configMapRef", alias = "configMapKeyRef")]
    config_map: Option<Named>,
    #[serde(alias = "secretRef", alias = "secretKeyRef")]
    secret: Option<Named>,
    persistent_volume_claim: Option<Named>,
    projected: Option<Projection>,
}

#[derive(Deserialize)]
struct Projection {
    sources: Option<Vec<Source>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    #[serde(alias = "secretName", alias = "claimName")]
    pub name: String,
}

impl PodTemplate {
    fn containers(&self) -> impl Iterator<Item = &Container> {
        self.spec.containers.iter().flatten().chain(&self.spec.init_containers)
    }

    pub fn images(&self) -> Box<[Box<str>]> {
        self.containers().map(|container| container.image.clone()).collect()
    }

    pub fn uses(&self, namespace: &Arc<str>) -> Vec<ObjectRef> {
        let volumes = &self.spec.volumes;
        let projections = volumes.iter().filter_map(|volume| volume.projected.as_ref()?.sources.as_ref()).flatten();
        let environment = self.containers().flat_map(|container| {
            container.env.iter().filter_map(|variable| variable.value_from.as_ref()).chain(&container.env_from)
        });
        let sources = volumes.iter().chain(projections).chain(environment).flat_map(|source| {
            [
                (Kind::ConfigMap, &source.config_map),
                (Kind::Secret, &source.secret),
                (Kind::PersistentVolumeClaim, &source.persistent_volume_claim),
            ]
        });
        sources
            .filter_map(|(kind, named)| Some((kind, &named.as_ref()?.name)))
            .chain(self.spec.image_pull_secrets.iter().map(|secret| (Kind::Secret, &secret.name)))
            .chain([(Kind::ServiceAccount, &self.spec.service_account_name)])
            .filter(|(_, name)| !name.is_empty())
            .map(|(kind, name)| ObjectRef::new(kind, namespace.clone(), name.as_str()))
            .collect()
    }
}
