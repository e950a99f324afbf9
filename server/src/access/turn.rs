//! One change to the directory: checked against the caller's rights as they are now, written, and audited.

use std::sync::Arc;

use holdfast_model::access::{Action, Caller, Directory, Guard};
use kube::ResourceExt;
use serde_json::Value;
use tokio::sync::MutexGuard;

use super::Listed;
use crate::{Error, Holdfast, Result, now};

/// Changes take turns, so that two Admins who remove each other do not both succeed.
pub struct Turn<'a> {
    holdfast: &'a Holdfast,
    pub caller: Caller,
    action: Option<Action>,
    pub directory: Arc<Directory>,
    _lock: MutexGuard<'a, ()>,
}

impl Holdfast {
    /// Without an action, for a change to the caller's own account.
    pub(crate) async fn turn(&self, caller: &Caller, action: impl Into<Option<Action>>) -> Result<Turn<'_>> {
        let (action, _lock) = (action.into(), self.access_turns.lock().await);
        let directory = self.directory();
        let rights = directory.caller(&caller.user_id, now()).ok_or(Error::Unauthenticated)?.rights;
        let caller = Caller { rights, ..caller.clone() };
        action.map(|action| caller.require(action)).transpose()?;
        Ok(Turn { holdfast: self, caller, action, directory, _lock })
    }
}

impl Turn<'_> {
    pub fn guard(&self) -> Guard<'_> {
        Guard::new(&self.directory, &self.caller.user_id, now())
    }

    pub async fn create<K: Listed>(&self, mut object: K) -> Result<Arc<K>> {
        self.check::<K>(&object.name_any(), None, Some(object.spec()))?;
        object.stamp();
        let created = K::store(&self.holdfast.exporter).create(object).await?;
        let (target, after) = created.audited();
        self.audit(target, &(), &after).await;
        Ok(created)
    }

    pub async fn update<K: Listed>(
        &self,
        id: &str,
        change: impl Fn(&mut K::Spec) -> Result<()> + Sync,
    ) -> Result<Arc<K>> {
        let (store, mut before) = (K::store(&self.holdfast.exporter), Value::Null);
        store.require(id)?;
        let write = store.update(id, |object| {
            let old = object.spec().clone();
            before = object.audited().1;
            change(object.spec_mut())?;
            if old != *object.spec() {
                self.check::<K>(id, Some(&old), Some(object.spec()))?;
                object.stamp();
            }
            Ok(())
        });
        let updated = write.await?;
        let (target, after) = updated.audited();
        if before != after {
            self.audit(target, &before, &after).await;
        }
        Ok(updated)
    }

    pub async fn delete<K: Listed>(&self, id: &str) -> Result<()> {
        let store = K::store(&self.holdfast.exporter);
        let object = store.require(id)?;
        self.check::<K>(id, Some(object.spec()), None)?;
        store.delete(id).await?;
        let (target, before) = object.audited();
        self.audit(target, &before, &()).await;
        Ok(())
    }

    pub async fn audit(&self, target: String, before: &impl serde::Serialize, after: &impl serde::Serialize) {
        self.holdfast.audit(&self.caller, self.action, target, before, after).await;
    }

    /// `old` is the version that the write replaces, which can be newer than the directory's.
    fn check<K: Listed>(&self, id: &str, old: Option<&K::Spec>, new: Option<&K::Spec>) -> Result<()> {
        let [before, after] = [old, new].map(|spec| {
            let mut directory = Directory::clone(&self.directory);
            K::entries(&mut directory).remove(id);
            K::entries(&mut directory).extend(spec.map(|spec| (id.to_owned(), spec.clone())));
            directory
        });
        Ok(Guard::new(&before, &self.caller.user_id, now()).check(&after)?)
    }
}
