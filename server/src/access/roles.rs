use std::cmp::Reverse;

use holdfast_model::{
    FieldError,
    access::{Action, Caller, Directory, NameQuery, RoleTerms, RoleView},
    names::fingerprint,
    paging::{Page, PageRequest},
    resources::{CategoryTarget, Role, RoleOrigin, RoleSpec, RoleState},
};
use kube::ResourceExt;

use super::{check_name_is_free, check_revision, is_no_page};
use crate::{Error, Holdfast, Result, now};

impl Holdfast {
    fn role_view(&self, directory: &Directory, id: &String, role: &RoleSpec) -> RoleView {
        let terms = RoleTerms::of(role);
        let (users, groups) = directory.holders_of(id);
        RoleView {
            id: id.clone(),
            revision: fingerprint(&terms),
            terms,
            version: role.version,
            origin: role.origin,
            standing: role.standing(now()),
            category: self.named_category(role.category_id.as_deref()),
            users,
            groups,
        }
    }

    /// By priority, with the deleted ones last.
    pub fn roles(&self, caller: &Caller, query: &NameQuery, paging: &PageRequest) -> Result<Page<RoleView>> {
        caller.require(Action::ViewRoles)?;
        let directory = self.directory();
        let found = directory.roles.iter().filter(|(_, it)| query.matches(&it.name, &it.description, &it.category_id));
        let page = paging.by_key(found.collect(), |&(id, role)| {
            (role.status == RoleState::Deleted, Reverse(role.priority), id.clone())
        })?;
        Ok(page.map(|(id, role)| self.role_view(&directory, id, role)))
    }

    pub fn role(&self, caller: &Caller, id: &str) -> Result<RoleView> {
        caller.require(Action::ViewRoles)?;
        let role = self.exporter.roles.require(id)?;
        Ok(self.role_view(&self.directory(), &role.name_any(), &role.spec))
    }

    /// Returns its ID.
    pub async fn create_role(&self, caller: &Caller, terms: &RoleTerms) -> Result<String> {
        let turn = self.turn(caller, Action::ManageRoles).await?;
        let (id, mut role) = (self.exporter.roles.free_id(&terms.name, is_no_page), RoleSpec::default());
        self.change_role(&turn.directory, &id, &mut role, terms)?;
        Ok(turn.create(Role::new(&id, role)).await?.name_any())
    }

    /// With `revision`, only if nobody has changed the role since.
    pub async fn edit_role(&self, caller: &Caller, id: &str, revision: Option<&str>, terms: &RoleTerms) -> Result<()> {
        let turn = self.turn(caller, Action::ManageRoles).await?;
        let write = turn.update::<Role>(id, |role| {
            check_revision(revision, &RoleTerms::of(role))?;
            self.change_role(&turn.directory, id, role, terms)
        });
        write.await.map(drop)
    }

    /// The role stays, marked as deleted, so that the record still explains past access and its ID is not reused.
    pub async fn delete_role(&self, caller: &Caller, id: &str) -> Result<()> {
        let turn = self.turn(caller, Action::ManageRoles).await?;
        let write = turn.update::<Role>(id, |role| {
            check_may_become(role, RoleState::Deleted)?;
            role.status = RoleState::Deleted;
            Ok(())
        });
        write.await.map(drop)
    }

    fn change_role(&self, directory: &Directory, id: &str, role: &mut RoleSpec, terms: &RoleTerms) -> Result<()> {
        check_may_become(role, terms.status)?;
        let before = role.clone();
        terms.apply(role)?;
        let others = directory.roles.iter().filter(|(other, role)| *other != id && role.status != RoleState::Deleted);
        check_name_is_free(&role.name, others.map(|(_, role)| &role.name))?;
        self.check_category(&before.category_id, &role.category_id, CategoryTarget::Roles)?;
        let end = |role: &RoleSpec| role.validity.and_then(|validity| validity.end_at);
        if before.name.is_empty() && end(role).is_some_and(|end| end <= now()) {
            return Err(FieldError::new("validity.endAt", "is in the past").into());
        }
        Ok(())
    }
}

fn check_may_become(role: &RoleSpec, status: RoleState) -> Result<()> {
    if role.origin == RoleOrigin::BuiltIn {
        return Err(Error::Refused("a built-in role cannot be changed; make a copy of it".into()));
    }
    if role.protection && status == RoleState::Deleted {
        return Err(Error::Refused("the role is protected; lift its protection first".into()));
    }
    Ok(())
}
