//! What a turn needs to know of users, groups and roles.

use std::collections::BTreeMap;

use holdfast_model::{
    access::{Directory, GroupTerms, RoleTerms, UserTerms},
    resources::{Group, GroupSpec, Role, RoleSpec, User, UserSpec},
};
use kube::{ResourceExt, core::object::HasSpec};
use serde_json::{Value, json};

use super::{mirrors::count_version, tokens::token_view};
use crate::{Own, Store, exporter::Exporter, now};

/// A kind that the directory holds.
pub trait Listed: Own + HasSpec<Spec: Clone + PartialEq + Send + Sync> {
    fn store(exporter: &Exporter) -> &Store<Self>;
    fn entries(directory: &mut Directory) -> &mut BTreeMap<String, Self::Spec>;
    /// What the audit log calls it, and shows of it.
    fn audited(&self) -> (String, Value);
    /// Notes that it has been edited.
    fn stamp(&mut self);
}

impl Listed for User {
    fn store(exporter: &Exporter) -> &Store<Self> {
        &exporter.users
    }

    fn entries(directory: &mut Directory) -> &mut BTreeMap<String, UserSpec> {
        &mut directory.users
    }

    fn audited(&self) -> (String, Value) {
        let user = &self.spec;
        let mut shown = json!(UserTerms::of(user));
        shown["groupIDs"] = json!(user.group_ids);
        shown["identity"] = json!(user.identity);
        shown["preferences"] = json!(user.preferences);
        shown["linkExpiresAt"] = json!(user.enrollment.as_ref().map(|link| link.expires_at));
        shown["apiTokens"] = json!(Vec::from_iter(user.api_tokens.iter().map(token_view)));
        (format!("user {}", user.username), shown)
    }

    fn stamp(&mut self) {
        self.spec.last_update_date = Some(now());
    }
}

impl Listed for Group {
    fn store(exporter: &Exporter) -> &Store<Self> {
        &exporter.groups
    }

    fn entries(directory: &mut Directory) -> &mut BTreeMap<String, GroupSpec> {
        &mut directory.groups
    }

    fn audited(&self) -> (String, Value) {
        (format!("group {}", self.name_any()), json!(GroupTerms::of(&self.spec)))
    }

    fn stamp(&mut self) {
        self.spec.last_update_date = Some(now());
    }
}

impl Listed for Role {
    fn store(exporter: &Exporter) -> &Store<Self> {
        &exporter.roles
    }

    fn entries(directory: &mut Directory) -> &mut BTreeMap<String, RoleSpec> {
        &mut directory.roles
    }

    fn audited(&self) -> (String, Value) {
        (format!("role {}", self.name_any()), json!(RoleTerms::of(&self.spec)))
    }

    fn stamp(&mut self) {
        count_version(self);
    }
}
