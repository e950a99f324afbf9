//! An AdmissionReview, with its objects left as text until they are needed.

use holdfast_model::{declared::declared, enforcement::Operation, ledger::Target};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

#[derive(Deserialize)]
pub struct Review<'a> {
    #[serde(borrow)]
    pub request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    pub uid: String,
    pub operation: Operation,
    kind: KindName,
    pub resource: ResourceName,
    sub_resource: Option<String>,
    #[serde(default)]
    namespace: String,
    pub user_info: UserInfo,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(borrow)]
    pub object: Option<&'a RawValue>,
    #[serde(borrow)]
    pub old_object: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct KindName {
    kind: String,
}

#[derive(Deserialize)]
pub struct ResourceName {
    #[serde(default)]
    pub group: String,
    pub resource: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UserInfo {
    pub username: String,
    pub groups: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Identity {
    name: String,
    generate_name: String,
    resource_version: String,
}

/// What is the same in every webhook call for one request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub user: String,
    pub operation: Operation,
    pub plural: String,
    pub target: Target,
}

impl Request<'_> {
    /// Also returns the resourceVersion that the request would replace.
    pub fn write(&self) -> (Write, String) {
        // In a collection delete the request has no name. A generated name differs on each try, so its stem stands for it.
        let head = self.old_object.or(self.object).and_then(|object| serde_json::from_str::<Head>(object.get()).ok());
        let Identity { name, generate_name, resource_version } = head.unwrap_or_default().metadata;
        let name = if self.operation == Operation::Create && !generate_name.is_empty() { generate_name } else { name };
        let plural = self.resource.resource.clone();
        let kind = match self.kind.kind.as_str() {
            "Scale" => holdfast_model::enforcement::built_in_kinds()
                .into_iter()
                .find(|kind| kind.plural == plural)
                .map_or(plural.clone(), |kind| kind.kind),
            kind => kind.to_owned(),
        };
        let namespace = if kind == "Namespace" { name.clone() } else { self.namespace.clone() };
        let target = Target { kind, namespace, name, subresource: self.sub_resource.clone() };
        (Write { user: self.user_info.username.clone(), operation: self.operation, plural, target }, resource_version)
    }

    pub fn declared(&self) -> Value {
        declared_part(self.object)
    }

    pub fn changes_nothing(&self) -> bool {
        self.operation == Operation::Update && self.declared() == declared_part(self.old_object)
    }
}

fn declared_part(object: Option<&RawValue>) -> Value {
    declared(object.and_then(|object| serde_json::from_str(object.get()).ok()).unwrap_or_default())
}
