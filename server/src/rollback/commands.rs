//! Previewing, asking for and aborting rollbacks.

use holdfast_model::{
    access::{Action, Caller},
    resources::{RollbackEntry, RollbackStatus},
    rollback::{RollbackPreview, RollbackRequest},
};

use super::rehearsal::Rehearsal;
use crate::{Error, Holdfast, Result, now};

impl Holdfast {
    /// The differences from live, each tried as a server-side dry run.
    pub async fn preview_rollback(
        &self,
        caller: &Caller,
        id: &str,
        request: &RollbackRequest,
    ) -> Result<RollbackPreview> {
        self.require_on_application(caller, Action::RollBack, id)?;
        Ok(Rehearsal::hold(self, Some(caller), id, request.target_generation, &request.include).await?.preview)
    }

    /// Refuses what the preview shows cannot work. Returns the entry, for the controller to act on.
    pub async fn request_rollback(&self, caller: &Caller, id: &str, request: RollbackRequest) -> Result<RollbackEntry> {
        self.require_on_application(caller, Action::RollBack, id)?;
        let entry = RollbackEntry {
            requested_by: Some(caller.username.clone()),
            requested_at: Some(now()),
            ..request.clone().into_entry()?
        };
        if entry.override_reason.is_some() {
            caller.require_in(Action::OverrideFreezes, &self.namespaces_of_application(id))?;
        }
        let preview = self.preview_rollback(caller, id, &request).await?;
        if entry.override_reason.is_some() {
            let mut steps = preview.steps.iter();
            steps.try_for_each(|step| caller.require_in(Action::OverrideFreezes, [&step.object.namespace]))?;
        }
        if let Some(refusal) = preview.refusal(entry.override_reason.is_some()) {
            return Err(Error::Refused(refusal));
        }
        self.ensure_exported(id).await?;
        let write = self.exporter.applications.update(id, |resource| {
            if resource.spec.next_rollback().is_some() {
                return Err(Error::Refused("a rollback of this application is under way; wait, or abort it".into()));
            }
            resource.spec.rollbacks.push(entry.clone());
            Ok(())
        });
        write.await?;
        self.audit(caller, Action::RollBack, format!("application {id}"), &(), &entry).await;
        Ok(entry)
    }

    /// What has been restored by then stays restored.
    pub async fn abort_rollback(&self, caller: &Caller, id: &str) -> Result<()> {
        self.require_on_application(caller, Action::RollBack, id)?;
        self.ensure_exported(id).await?;
        let before = self.exporter.applications.require(id)?;
        let write = self.exporter.applications.update(id, |resource| {
            resource.spec.next_rollback().ok_or_else(|| Error::Refused("no rollback is under way".into()))?;
            for entry in resource.spec.rollbacks.iter_mut().filter(|entry| entry.is_unfinished()) {
                (entry.status, entry.completed_at) = (RollbackStatus::Aborted, Some(now()));
                entry.error = Some(format!("aborted by {}", caller.username));
            }
            Ok(())
        });
        let (after, target) = (write.await?, format!("application {id}"));
        self.audit(caller, Action::RollBack, target, &before.spec.rollbacks.last(), &after.spec.rollbacks.last()).await;
        Ok(())
    }
}
