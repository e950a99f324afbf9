use holdfast_model::{
    FieldError,
    access::{Action, Caller, CategoryTerms, CategoryView, Named},
    resources::{Category, CategorySpec, CategoryTarget, RoleState},
};
use kube::ResourceExt;

use super::{check_name_is_free, check_revision, is_no_page};
use crate::{Error, Holdfast, Result, now};

fn terms_of(category: &Category) -> CategoryTerms {
    let CategorySpec { name, scope, tags, .. } = category.spec.clone();
    CategoryTerms { name, scope, tags }
}

impl Holdfast {
    pub fn categories(&self, caller: &Caller) -> Result<Vec<CategoryView>> {
        caller.require(Action::ViewRoles)?;
        let view = |category: &Category| {
            let id = category.name_any();
            CategoryView { terms: terms_of(category), uses: self.uses_of_category(&id), id }
        };
        let mut views: Vec<_> = self.exporter.categories.list().iter().map(|category| view(category)).collect();
        views.sort_by_cached_key(|view| (view.terms.name.to_lowercase(), view.id.clone()));
        Ok(views)
    }

    /// Returns its ID.
    pub async fn create_category(&self, caller: &Caller, terms: &CategoryTerms) -> Result<String> {
        let turn = self.turn(caller, Action::ManageCategories).await?;
        let id = self.exporter.categories.free_id(&terms.name, is_no_page);
        let CategoryTerms { name, scope, tags } = self.checked_category(&id, terms)?;
        let spec = CategorySpec { id: id.clone(), name, scope, tags, creation_date: Some(now()) };
        let created = self.exporter.categories.create(Category::new(&id, spec)).await?;
        turn.audit(format!("category {id}"), &(), &terms_of(&created)).await;
        Ok(id)
    }

    pub async fn edit_category(
        &self,
        caller: &Caller,
        id: &str,
        revision: Option<&str>,
        terms: &CategoryTerms,
    ) -> Result<()> {
        let turn = self.turn(caller, Action::ManageCategories).await?;
        let (before, after) = (terms_of(&*self.exporter.categories.require(id)?), self.checked_category(id, terms)?);
        check_revision(revision, &before)?;
        if after.tags != before.tags {
            self.check_unused(id)?;
        }
        let write = self.exporter.categories.update(id, |Category { spec, .. }| {
            CategoryTerms { name: spec.name, scope: spec.scope, tags: spec.tags } = after.clone();
            Ok(())
        });
        write.await?;
        turn.audit(format!("category {id}"), &before, &after).await;
        Ok(())
    }

    pub async fn delete_category(&self, caller: &Caller, id: &str) -> Result<()> {
        let turn = self.turn(caller, Action::ManageCategories).await?;
        let before = terms_of(&*self.exporter.categories.require(id)?);
        self.check_unused(id)?;
        self.exporter.categories.delete(id).await?;
        turn.audit(format!("category {id}"), &before, &()).await;
        Ok(())
    }

    pub(super) fn named_category(&self, id: Option<&str>) -> Option<Named> {
        Some(Named::new(id?, &self.exporter.categories.get(id?)?.spec.name))
    }

    pub(super) fn check_category(
        &self,
        before: &Option<String>,
        after: &Option<String>,
        target: CategoryTarget,
    ) -> Result<(), FieldError> {
        let fits = |id: &str| self.exporter.categories.get(id).is_some_and(|category| category.spec.tags == target);
        match after.as_deref().filter(|id| after != before && !fits(id)) {
            Some(id) => Err(FieldError::new("categoryID", format!("there is no category {id:?} for {target}"))),
            None => Ok(()),
        }
    }

    fn checked_category(&self, id: &str, terms: &CategoryTerms) -> Result<CategoryTerms, FieldError> {
        let (terms, all) = (terms.clean()?, self.exporter.categories.list());
        let others = all.iter().filter(|other| other.name_any() != id && other.spec.tags == terms.tags);
        check_name_is_free(&terms.name, others.map(|other| &other.spec.name)).map(|()| terms)
    }

    fn uses_of_category(&self, id: &str) -> usize {
        let (roles, groups) = (self.exporter.roles.list(), self.exporter.groups.list());
        let of_roles = roles.iter().filter(|it| it.spec.status != RoleState::Deleted).map(|it| &it.spec.category_id);
        of_roles.chain(groups.iter().map(|it| &it.spec.category_id)).filter(|own| own.as_deref() == Some(id)).count()
    }

    fn check_unused(&self, id: &str) -> Result<()> {
        match self.uses_of_category(id) {
            0 => Ok(()),
            _ => Err(Error::Refused("the category is in use; take it off its roles or groups first".into())),
        }
    }
}
