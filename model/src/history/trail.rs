//! Links the requests that the witness saw to the changes that watches report.
//!
//! A request is linked by the resourceVersion that it would replace *and* by its effect, because a write that failed
//! and one that succeeded can share the version.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use jiff::{SignedDuration, Timestamp};

use super::{Manifest, distinct};
use crate::discovery::{Object, ObjectRef};

const MEMORY: SignedDuration = SignedDuration::from_mins(5);

/// What a request asks for.
pub enum Request<'a> {
    Write(&'a Manifest),
    Scale(i64),
    Delete,
}

#[derive(PartialEq)]
enum Effect {
    /// A salted hash of the manifest.
    Content(u64),
    Replicas(i64),
    Deletion,
}

struct Announced {
    /// 0 for a create.
    replaces: u64,
    effect: Effect,
    user: String,
    at: Timestamp,
}

struct Landed {
    sequence: u64,
    user: Option<String>,
    at: Timestamp,
}

#[derive(Default)]
pub struct Trail {
    announced: HashMap<ObjectRef, Vec<Announced>>,
    deleted_namespaces: HashMap<String, (String, Timestamp)>,
    landed: HashMap<ObjectRef, Vec<Landed>>,
    sequence: u64,
    salt: RandomState,
    next_sweep: Timestamp,
}

impl Trail {
    pub fn announce(&mut self, object: ObjectRef, replaces: u64, request: Request, user: &str, now: Timestamp) {
        self.sweep(now);
        let effect = match request {
            Request::Write(manifest) => Effect::Content(self.salt.hash_one(manifest)),
            Request::Scale(replicas) => Effect::Replicas(replicas),
            Request::Delete => Effect::Deletion,
        };
        self.announced.entry(object).or_default().push(Announced { replaces, effect, user: user.to_owned(), at: now });
    }

    /// Its objects will be deleted by a controller, which the witness does not hear.
    pub fn announce_namespace_deletion(&mut self, namespace: &str, user: &str, now: Timestamp) {
        self.deleted_namespaces.insert(namespace.to_owned(), (user.to_owned(), now));
    }

    pub fn note_write(&mut self, before: Option<&Object>, after: &Object, now: Timestamp) {
        let replaced = before.map_or(0, |before| before.origin.version);
        if after.origin.is_deleting {
            // Finalizers put several versions between a request to delete and the object's end.
            let requests = self.announced.get_mut(&after.reference).into_iter().flatten();
            for request in requests.filter(|it| it.effect == Effect::Deletion && it.replaces == replaced) {
                (request.replaces, request.at) = (after.origin.version, now);
            }
        }
        if before.is_none_or(|before| before.manifest != after.manifest) {
            let content = self.salt.hash_one(&after.manifest);
            let user = self.requester(&after.reference, replaced, |effect| match *effect {
                Effect::Content(asked) => asked == content,
                Effect::Replicas(asked) => after.manifest.replicas() == Some(asked),
                Effect::Deletion => false,
            });
            self.land(&after.reference, user, now);
        }
    }

    pub fn note_deletion(&mut self, last: &Object, now: Timestamp) {
        let with_namespace = self.deleted_namespaces.get(&*last.reference.namespace);
        let with_namespace = with_namespace.filter(|(_, at)| now < *at + MEMORY).map(|(user, _)| user.clone());
        let user = self.requester(&last.reference, last.origin.version, |effect| *effect == Effect::Deletion);
        self.land(&last.reference, user.or(with_namespace), now);
    }

    /// For changes that another replica has recorded, so that their authors are not named again.
    pub fn forget_changes_before(&mut self, time: Timestamp) {
        self.landed.values_mut().for_each(|writes| writes.retain(|write| write.at >= time));
    }

    /// Grows with every change.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// Who made each change to the object after the one sequence and up to the other, where that is sure.
    pub fn writers(&self, object: &ObjectRef, after: u64, up_to: u64) -> Vec<Option<String>> {
        let landed = self.landed.get(object).into_iter().flatten();
        distinct(landed.filter(|write| after < write.sequence && write.sequence <= up_to).map(|it| it.user.clone()))
    }

    /// Nobody when two people asked for the very same thing, since only one of them succeeded.
    fn requester(&mut self, object: &ObjectRef, replaced: u64, fits: impl Fn(&Effect) -> bool) -> Option<String> {
        let requests = self.announced.get_mut(object)?;
        let fitting = requests.extract_if(.., |request| request.replaces == replaced && fits(&request.effect));
        let mut users = distinct(fitting.map(|request| request.user));
        users.pop().filter(|_| users.is_empty())
    }

    fn land(&mut self, object: &ObjectRef, user: Option<String>, now: Timestamp) {
        self.sweep(now);
        self.sequence += 1;
        self.landed.entry(object.clone()).or_default().push(Landed { sequence: self.sequence, user, at: now });
    }

    fn sweep(&mut self, now: Timestamp) {
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + MEMORY / 5;
        let oldest = now - MEMORY;
        self.announced.values_mut().for_each(|requests| requests.retain(|request| request.at > oldest));
        self.announced.retain(|_, requests| !requests.is_empty());
        self.landed.values_mut().for_each(|writes| writes.retain(|write| write.at > oldest));
        self.landed.retain(|_, writes| !writes.is_empty());
        self.deleted_namespaces.retain(|_, (_, at)| *at > oldest);
    }
}
