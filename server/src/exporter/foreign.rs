//! The two kinds that belong to other projects. Their CRDs come in many versions, and each silently drops the fields
//! that it does not know. So what a user wrote is tried first, and refused if any of it would be lost.

use std::sync::Arc;

use holdfast_model::{
    FieldError,
    resources::{Operator, TrilioVaultManager},
    trilio::first_lost,
};
use kube::api::PostParams;
use serde_json::json;

use super::{
    Own, Store,
    cache::key_of,
    store::{Part, name_the_field},
};
use crate::{
    Result,
    cluster::{answer, post_params},
};

impl Own for Operator {
    const IS_FOREIGN: bool = true;
}

impl Own for TrilioVaultManager {
    const IS_FOREIGN: bool = true;
}

fn dry_run() -> PostParams {
    PostParams { dry_run: true, ..post_params() }
}

fn check_intact<K: Own>(sent: &K, kept: &K) -> Result<()> {
    match first_lost(&json!(sent)["spec"], &json!(kept)["spec"]) {
        Some(path) => Err(FieldError::new(&path, format!("this cluster's CRD has no field {path}")).into()),
        None => Ok(()),
    }
}

impl<K: Own> Store<K> {
    pub(crate) async fn create_intact(&self, object: K) -> Result<Arc<K>> {
        let (api, _) = self.locate(&key_of::<K>(object.meta()));
        check_intact(&object, &answer(api.create(&dry_run(), &object)).await.map_err(name_the_field)?)?;
        self.create(object).await
    }

    pub(crate) async fn update_intact(
        &self,
        key: &str,
        mut change: impl FnMut(&mut K) -> Result<()> + Send,
    ) -> Result<Arc<K>> {
        self.write(key, Part::Whole, None, &mut change).await
    }

    pub(super) async fn replace_intact(&self, mut object: K) -> Result<K> {
        // The cache holds only their headings. Without any, the API server keeps its own.
        object.meta_mut().managed_fields = None;
        let key = key_of::<K>(object.meta());
        let (api, name) = self.locate(&key);
        check_intact(&object, &answer(api.replace(name, &dry_run(), &object)).await?)?;
        answer(api.replace(name, &post_params(), &object)).await
    }
}
