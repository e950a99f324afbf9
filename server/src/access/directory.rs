//! The directory, built again only when a resource in it has changed.

use std::{collections::BTreeMap, sync::Arc};

use holdfast_model::{access::Directory, resources::OidcSettings};
use kube::{ResourceExt, core::object::HasSpec};
use parking_lot::Mutex;

use crate::{Holdfast, Own, Store, exporter::Exporter};

/// With the editions of the stores that it was built from.
#[derive(Default)]
pub struct LatestDirectory(Mutex<([u64; 5], Arc<Directory>)>);

impl Holdfast {
    pub(crate) fn directory(&self) -> Arc<Directory> {
        let Exporter { users, groups, roles, passkeys, config, .. } = &self.exporter;
        let (built_from, directory) = &mut *self.latest_directory.0.lock();
        let editions = [users.edition(), groups.edition(), roles.edition(), passkeys.edition(), config.edition()];
        if *built_from != editions {
            *built_from = editions;
            *directory = Arc::new(Directory {
                users: specs(users),
                groups: specs(groups),
                roles: specs(roles),
                passkey_holders: passkeys.list().iter().map(|passkey| passkey.spec.user_id.clone()).collect(),
                issuer: usable_issuer(&self.config().spec.oidc),
            });
        }
        directory.clone()
    }
}

fn specs<K: Own + HasSpec<Spec: Clone>>(store: &Store<K>) -> BTreeMap<String, K::Spec> {
    store.list().iter().map(|object| (object.name_any(), object.spec().clone())).collect()
}

pub fn usable_issuer(oidc: &OidcSettings) -> Option<String> {
    (oidc.enabled && !oidc.google_client_id.is_empty() && oidc.has_safe_issuer()).then(|| oidc.issuer.clone())
}
