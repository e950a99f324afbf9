use holdfast_model::{
    FieldError,
    access::{Action, RoleTerms},
    plans::{parse_time, parse_zone},
    resources::{Area, Grant, Level, RoleState, Validity},
};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    pages::access::parts::role_path,
    protocol::{Done, Refusal},
    text::{typed_list, typed_number},
    web::actions::signed_in,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RoleForm {
    /// Empty for a new role.
    id: String,
    revision: String,
    name: String,
    description: String,
    priority: Option<String>,
    category: Option<String>,
    status: RoleState,
    protection: bool,
    zone: String,
    start_at: String,
    end_at: String,
    grants: Vec<GrantRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct GrantRow {
    area: Area,
    level: Option<Level>,
    #[serde(default)]
    namespaces: String,
    #[serde(default)]
    rules: Vec<Action>,
}

impl GrantRow {
    fn grant(&self) -> Option<Grant> {
        let (namespaces, rules) = (typed_list(&self.namespaces), self.rules.clone());
        (self.level.is_some() || !rules.is_empty()).then_some(Grant {
            scope: self.area,
            level: self.level,
            namespaces,
            rules,
        })
    }
}

impl RoleForm {
    fn terms(&self) -> Result<RoleTerms, FieldError> {
        let time = |field, text: &str| match text.trim() {
            "" => Ok(None),
            text => parse_time(field, text, &parse_zone(field, &self.zone)?).map(Some),
        };
        Ok(RoleTerms {
            name: self.name.clone(),
            description: self.description.clone(),
            priority: self.priority.as_ref().map_or(Ok(0), |text| typed_number("priority", text))?,
            category_id: self.category.clone(),
            scopes_and_permissions: self.grants.iter().filter_map(GrantRow::grant).collect(),
            protection: self.protection,
            validity: Some(Validity {
                start_at: time("validity.startAt", &self.start_at)?,
                end_at: time("validity.endAt", &self.end_at)?,
            }),
            status: self.status,
        })
    }
}

#[server(prefix = "/actions", endpoint = "roles/save")]
pub async fn save_role(form: RoleForm) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    caller.require(Action::ManageRoles)?;
    let id = if form.id.is_empty() {
        holdfast.create_role(&caller, &form.terms()?).await?
    } else {
        holdfast.edit_role(&caller, &form.id, Some(&form.revision), &form.terms()?).await.map(|()| form.id)?
    };
    Ok(Done::saying("Role saved").then_visit(role_path(&id)))
}

#[server(prefix = "/actions", endpoint = "roles/delete")]
pub async fn delete_role(id: String) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.delete_role(&caller, &id).await?;
    Ok(Done::saying("Role deleted").then_visit("/access/roles"))
}
