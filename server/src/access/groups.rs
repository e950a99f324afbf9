use holdfast_model::{
    FieldError,
    access::{Action, Caller, Directory, GroupTerms, GroupView, NameQuery, Named},
    names::fingerprint,
    paging::{Page, PageRequest},
    resources::{CategoryTarget, Group, GroupSpec},
};
use kube::ResourceExt;

use super::{check_assignable, check_name_is_free, check_revision, is_no_page, named_roles};
use crate::{Holdfast, Result, now};

impl Holdfast {
    fn group_view(&self, directory: &Directory, id: &str, group: &GroupSpec) -> GroupView {
        let terms = GroupTerms::of(group);
        let member = |id: &String| Some(Named::new(id, &directory.users.get(id)?.username));
        GroupView {
            id: id.to_owned(),
            revision: fingerprint(&terms),
            terms,
            members: group.member_ids.iter().filter_map(member).collect(),
            roles: named_roles(directory, &group.assigned_roles),
            category: self.named_category(group.category_id.as_deref()),
            created_at: group.creation_date,
            updated_at: group.last_update_date,
        }
    }

    pub fn groups(&self, caller: &Caller, query: &NameQuery, paging: &PageRequest) -> Result<Page<GroupView>> {
        caller.require(Action::ViewGroups)?;
        let directory = self.directory();
        let found = directory.groups.iter().filter(|(_, it)| query.matches(&it.name, &it.description, &it.category_id));
        let page = paging.by_key(found.collect(), |&(id, group)| (group.name.to_lowercase(), id.clone()))?;
        Ok(page.map(|(id, group)| self.group_view(&directory, id, group)))
    }

    pub fn group(&self, caller: &Caller, id: &str) -> Result<GroupView> {
        caller.require(Action::ViewGroups)?;
        Ok(self.group_view(&self.directory(), id, &self.exporter.groups.require(id)?.spec))
    }

    /// Returns its ID.
    pub async fn create_group(&self, caller: &Caller, terms: &GroupTerms) -> Result<String> {
        let turn = self.turn(caller, Action::ManageGroups).await?;
        let id = self.exporter.groups.free_id(&terms.name, is_no_page);
        let mut group = GroupSpec { creation_date: Some(now()), ..GroupSpec::default() };
        self.change_group(&turn.directory, &id, &mut group, terms)?;
        Ok(turn.create(Group::new(&id, group)).await?.name_any())
    }

    /// With `revision`, only if nobody has changed the group since.
    pub async fn edit_group(
        &self,
        caller: &Caller,
        id: &str,
        revision: Option<&str>,
        terms: &GroupTerms,
    ) -> Result<()> {
        let turn = self.turn(caller, Action::ManageGroups).await?;
        let write = turn.update::<Group>(id, |group| {
            check_revision(revision, &GroupTerms::of(group))?;
            Ok(self.change_group(&turn.directory, id, group, terms)?)
        });
        write.await.map(drop)
    }

    pub async fn delete_group(&self, caller: &Caller, id: &str) -> Result<()> {
        self.turn(caller, Action::ManageGroups).await?.delete::<Group>(id).await
    }

    fn change_group(
        &self,
        directory: &Directory,
        id: &str,
        group: &mut GroupSpec,
        terms: &GroupTerms,
    ) -> Result<(), FieldError> {
        let before = group.clone();
        terms.apply(group)?;
        check_name_is_free(&group.name, directory.groups.iter().filter(|it| it.0 != id).map(|(_, it)| &it.name))?;
        check_assignable(directory, &before.assigned_roles, &group.assigned_roles)?;
        self.check_category(&before.category_id, &group.category_id, CategoryTarget::Groups)?;
        match group.member_ids.iter().find(|id| !before.member_ids.contains(id) && !directory.users.contains_key(*id)) {
            Some(unknown) => Err(FieldError::new("memberIDs", format!("there is no user {unknown:?}"))),
            None => Ok(()),
        }
    }
}
