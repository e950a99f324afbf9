//! Keeps the fields that follow from others true, whoever edits the resources, and the built-in roles as they are.

use std::time::Duration;

use holdfast_model::{
    access::{RoleTerms, built_in_role},
    names::fingerprint,
    resources::{Assignees, Level, Role, RoleOrigin, RoleSpec},
};
use kube::ResourceExt;
use strum::VariantArray;

use crate::{Holdfast, Result, Topic, exporter::Exporter};

/// Holds the fingerprint of the terms that `spec.version` stands for.
const COUNTED: &str = "erpi.telark/counted-terms";
const RETRY: Duration = Duration::from_secs(5);

/// A manifest that sets `version` itself keeps it until its terms change, so re-applying it causes no fight.
pub(super) fn count_version(role: &mut Role) {
    let terms = fingerprint(&RoleTerms::of(&role.spec));
    role.spec.version = match role.annotations_mut().insert(COUNTED.to_owned(), terms.clone()) {
        Some(counted) if counted != terms => role.spec.version.saturating_add(1),
        _ => role.spec.version.max(1),
    };
}

pub async fn ensure_built_in_roles(exporter: &Exporter) -> Result<()> {
    for spec in Level::VARIANTS.iter().copied().map(built_in_role) {
        let restore = |role: &mut Role| {
            role.spec = RoleSpec { assigned_to: role.spec.assigned_to.clone(), ..spec.clone() };
            Ok(())
        };
        exporter.roles.upsert(Role::new(&spec.id, spec.clone()), restore).await?;
    }
    Ok(())
}

pub async fn keep(holdfast: Holdfast) {
    let Exporter { users, groups, roles, categories, passkeys, sessions, .. } = &holdfast.exporter;
    let (users, groups, roles) = (users.changes(), groups.changes(), roles.changes());
    let (categories, passkeys, sessions) = (categories.changes(), passkeys.changes(), sessions.changes());
    let mut is_due = true;
    loop {
        let has_failed =
            is_due && holdfast.notices.track("Upkeep of users and roles", mirror(&holdfast).await).is_none();
        is_due = has_failed
            | tokio::select! {
                _ = users.take() => true,
                _ = groups.take() => true,
                _ = roles.take() => true,
                _ = categories.take() => false,
                _ = passkeys.take() => false,
                _ = sessions.take() => false,
                () = tokio::time::sleep(RETRY), if has_failed => true,
            };
        holdfast.topics.send(Topic::Access);
    }
}

async fn mirror(holdfast: &Holdfast) -> Result<()> {
    let exporter = &holdfast.exporter;
    ensure_built_in_roles(exporter).await?;
    let directory = holdfast.directory();
    for (id, user) in &directory.users {
        let group_ids: Vec<String> = directory.groups_of(id).map(|(id, _)| id.clone()).collect();
        if group_ids != user.group_ids && exporter.users.get(id).is_some() {
            let write = exporter.users.update(id, |user| {
                user.spec.group_ids.clone_from(&group_ids);
                Ok(())
            });
            write.await?;
        }
    }
    for id in directory.roles.keys().filter(|id| exporter.roles.get(id).is_some()) {
        let (users, groups) = directory.holders_of(id);
        let [user_ids, group_ids] = [users, groups].map(|all| all.into_iter().map(|holder| holder.id).collect());
        let assignees = Assignees { user_ids, group_ids };
        let write = exporter.roles.update(id, |role| {
            role.spec.assigned_to.clone_from(&assignees);
            if role.spec.origin == RoleOrigin::Custom {
                count_version(role);
            }
            Ok(())
        });
        write.await?;
    }
    Ok(())
}
