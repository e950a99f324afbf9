//! The Secrets in which Holdfast keeps its own keys.

use std::collections::BTreeMap;

use holdfast_model::names::FIELD_MANAGER;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{
    Api, Client,
    api::{ObjectMeta, Patch, PatchParams, PostParams},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{answer, if_found, if_new};
use crate::{Error, Result};

pub struct Secrets(Api<Secret>);

fn secret(name: &str, fields: &impl Serialize) -> Result<Secret> {
    let fields: BTreeMap<String, String> = serde_json::from_value(serde_json::to_value(fields)?)?;
    Ok(Secret {
        metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
        // Not `stringData`: an apply is read as YAML, which refuses some characters and folds others.
        data: Some(fields.into_iter().map(|(key, text)| (key, ByteString(text.into()))).collect()),
        ..Secret::default()
    })
}

impl Secrets {
    pub fn new(client: Client, namespace: &str) -> Self {
        Self(Api::namespaced(client, namespace))
    }

    /// Each key of the Secret is a text field of `T`.
    pub async fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(secret) = answer(self.0.get_opt(name)).await? else { return Ok(None) };
        let text = |(key, value): (String, ByteString)| (key, Value::from(String::from_utf8_lossy(&value.0)));
        let fields: Map<String, Value> = secret.data.into_iter().flatten().map(text).collect();
        Ok(Some(serde_json::from_value(fields.into())?))
    }

    /// Of several replicas that race to create it, all get the winner's.
    pub async fn read_or_create<T: Serialize + DeserializeOwned>(&self, name: &str, fields: &T) -> Result<T> {
        if let Some(stored) = self.read(name).await? {
            return Ok(stored);
        }
        if_new(self.0.create(&PostParams::default(), &secret(name, fields)?)).await?;
        self.read(name).await?.ok_or_else(|| Error::not_found("Secret", name))
    }

    /// Removes any field that Holdfast wrote before and is not among these.
    pub async fn write(&self, name: &str, fields: &impl Serialize) -> Result<()> {
        let secret = secret(name, fields)?;
        answer(self.0.patch(name, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(secret))).await.map(drop)
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        if_found(self.0.delete(name, &Default::default())).await.map(drop)
    }
}
