//! Finds the application or namespace that was typed.

use std::fmt;

use anyhow::{Result, bail};
use holdfast_model::{
    names::is_id,
    plans::listed,
    resources::{Scope, ScopeKind},
};
use serde::Deserialize;

use super::api::{Api, Failure};

#[derive(Deserialize)]
struct Row {
    id: String,
    name: String,
    namespaces: Vec<String>,
}

/// The ID of the application that has this ID or name. One that is not listed may have been deleted, so the server
/// gets the last word on it.
pub async fn resolve(api: &Api, typed: &str, namespace: Option<&str>) -> Result<String> {
    let typed = typed.trim().to_lowercase();
    if typed.is_empty() || namespace == Some("") {
        bail!("the name of the application or of its namespace is empty");
    }
    let mut rows = match api.get(&["applications"]).with("q", &typed).list::<Row>(None).await {
        Ok(found) => found.value,
        Err(error) if matches!(error.downcast_ref(), Some(Failure::Refused(problem)) if problem.status == 403) => {
            vec![]
        }
        Err(error) => return Err(error),
    };
    rows.retain(|row| row.id == typed || row.name.to_lowercase() == typed);
    let (here, elsewhere): (Vec<Row>, Vec<Row>) = rows
        .into_iter()
        .partition(|row| namespace.is_none_or(|namespace| row.namespaces.iter().any(|own| own == namespace)));
    match (&here[..], namespace) {
        ([only], _) => Ok(only.id.clone()),
        ([_, _, ..], _) if here.iter().any(|row| row.id == typed) => Ok(typed),
        ([_, _, ..], _) => {
            bail!("{typed:?} could be {}; give an ID, or add -n", listed(here.iter().map(|row| &row.id)))
        }
        ([], Some(namespace)) if elsewhere.iter().any(|row| row.id == typed) => {
            bail!("{typed} is not in the namespace {namespace}")
        }
        ([], _) if !is_id(&typed) => bail!("there is no application {typed:?}"),
        ([], Some(namespace)) if !typed.ends_with(&format!(".{namespace}")) => Ok(format!("{typed}.{namespace}")),
        ([], _) => Ok(typed),
    }
}

/// What is frozen, unfrozen or checked.
pub enum Target {
    Application(String),
    Namespace(String),
}

impl Target {
    pub async fn find(api: &Api, application: Option<&str>, namespace: Option<&str>) -> Result<Self> {
        match (application, namespace) {
            (Some(typed), _) => Ok(Self::Application(resolve(api, typed, namespace).await?)),
            (None, Some(namespace)) => Ok(Self::Namespace(namespace.to_owned())),
            (None, None) => bail!("name an application, or a namespace with --namespace"),
        }
    }

    pub fn scope(&self) -> Scope {
        match self {
            Self::Application(id) => Scope { application_ids: vec![id.clone()], ..Scope::default() },
            Self::Namespace(name) => {
                Scope { kind: ScopeKind::Namespaces, namespaces: vec![name.clone()], ..Scope::default() }
            }
        }
    }

    /// As the API's parameter, and its value.
    pub fn parameter(&self) -> (&str, &str) {
        match self {
            Self::Application(id) => ("application", id),
            Self::Namespace(name) => ("namespace", name),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = self.parameter();
        write!(f, "{kind} {name}")
    }
}
