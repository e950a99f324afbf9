use axum::response::Response;
use holdfast_model::{
    access::{Action, CategoryTerms, CategoryView},
    resources::CategoryTarget,
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::parts::show_list;
use crate::{
    components::*,
    protocol::{Done, Refusal},
    text::{capitalized, counted},
    web::{Location, Visit, actions::signed_in},
};

#[server(prefix = "/actions", endpoint = "categories/save")]
pub async fn save_category(id: String, name: String, scope: String, tags: CategoryTarget) -> Result<Done, Refusal> {
    let ((holdfast, caller), terms) = (signed_in().await?, CategoryTerms { name, scope, tags });
    if id.is_empty() {
        holdfast.create_category(&caller, &terms).await?;
    } else {
        holdfast.edit_category(&caller, &id, None, &terms).await?;
    }
    Ok(Done::saying("Category saved"))
}

#[server(prefix = "/actions", endpoint = "categories/delete")]
pub async fn delete_category(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.delete_category(&caller, &id).await?;
    Ok(Done::saying("Category deleted"))
}

pub async fn page(visit: Visit) -> Response {
    let refusal = visit.obstacle(Action::ManageCategories);
    let blank = CategoryTerms { name: String::new(), scope: String::new(), tags: CategoryTarget::Roles };
    show_list(&visit, "Categories", dialog(String::new(), blank, refusal.clone()), || {
        let categories = visit.holdfast.categories(&visit.caller)?;
        let detail = "A category tags roles or groups by domain, such as payments. It grants nothing.";
        let blank = view! { <Empty glyph=Glyph::File title="No categories" detail /> }.into_any();
        Ok(list_card(items_or(categories.into_iter().map(|category| item(category, refusal.clone())), blank)))
    })
}

fn dialog(id: String, CategoryTerms { name, scope, tags }: CategoryTerms, refusal: Option<String>) -> AnyView {
    let (label, opener, glyph, title) = match id.is_empty() {
        true => ("New category", Emphasis::Primary, Glyph::Plus, "Create a category".to_owned()),
        false => ("Edit", Emphasis::Plain, Glyph::Pencil, format!("Edit {name}")),
    };
    let (dialog, options) = (format!("edit-{id}"), options(CategoryTarget::VARIANTS, |target| capitalized(target)));
    view! {
        <Dialog id=dialog label opener glyph refusal title action=SaveCategory::PATH confirm="Save">
            <Hidden name="id" value=id />
            <Field label="Name" path="name">
                <Input name="name" value=name />
            </Field>
            <Field label="Scope" path="scope" hint="The domain that it stands for.">
                <Input name="scope" value=scope />
            </Field>
            <Field label="Tags">
                <Select name="tags" options value=tags.to_string() />
            </Field>
        </Dialog>
    }
    .into_any()
}

fn item(CategoryView { id, terms, uses }: CategoryView, refusal: Option<String>) -> AnyView {
    let edit = dialog(id.clone(), terms.clone(), refusal.clone());
    let refusal = refusal.or((uses > 0).then(|| "It is in use".to_owned()));
    let href = Location::at(format!("/access/{}", terms.tags)).with("category", &id).href();
    let noun = if terms.tags == CategoryTarget::Roles { "role" } else { "group" };
    let (row, dialog, title) = (format!("category-{id}"), format!("delete-{id}"), format!("Delete {}?", terms.name));
    view! {
        <li id=row>
            <div class="grow">
                <p class="font-medium">{terms.name}</p>
                <p class="hint">{terms.scope}</p>
            </div>
            <a class="link whitespace-nowrap" href=href>
                {counted(uses, noun)}
            </a>
            <span class="actions compact">
                {edit} <Dialog id=dialog label="Delete" refusal title action=DeleteCategory::PATH danger=true>
                    <p>"Nothing is tagged with it."</p>
                    <Hidden name="id" value=id />
                </Dialog>
            </span>
        </li>
    }
    .into_any()
}
