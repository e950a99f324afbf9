//! A user's ways in, and their preferences. Everyone looks after their own; an Admin can for others.

use std::{cmp::Reverse, sync::Arc};

use holdfast_model::{
    access::{Account, Action, Caller, Directory, PasskeyView, Proof, SessionView, clean_name},
    resources::{Identity, Preferences, User, UserPasskey, UserSession},
};
use kube::ResourceExt;
use serde_json::json;

use super::{Turn, tokens::token_view};
use crate::{Error, Holdfast, Result, now};

fn session_view(caller: &Caller, session: &UserSession) -> SessionView {
    let (id, spec) = (session.name_any(), &session.spec);
    SessionView {
        is_current: caller.proof == Some(Proof::Session { id: id.clone() }),
        device: spec.device_metadata.name(),
        created_at: spec.created_at,
        last_seen_at: spec.last_seen_at,
        expires_at: spec.expires_at,
        id,
    }
}

impl Holdfast {
    pub fn account(&self, caller: &Caller, user_id: &str) -> Result<Account> {
        let (user, stored) = (self.user(caller, user_id)?, self.exporter.users.require(user_id)?);
        let is_last = self.has_one_way_in(&self.directory(), caller, user_id);
        let passkey = |passkey: Arc<UserPasskey>| PasskeyView {
            id: passkey.name_any(),
            label: passkey.spec.device_metadata.name(),
            created_at: passkey.spec.created_at,
            last_used_at: passkey.spec.last_used_at,
            is_last,
        };
        Ok(Account {
            user,
            passkeys: self.passkeys_of(user_id).into_iter().map(passkey).collect(),
            issuer: stored.spec.identity.issuer.clone(),
            sessions: self.sessions_of(user_id).iter().map(|session| session_view(caller, session)).collect(),
            tokens: stored.spec.api_tokens.iter().map(token_view).collect(),
            preferences: stored.spec.preferences,
        })
    }

    pub(crate) fn passkeys_of(&self, user_id: &str) -> Vec<Arc<UserPasskey>> {
        let mut passkeys = self.exporter.passkeys.list();
        passkeys.retain(|passkey| passkey.spec.user_id == user_id);
        passkeys.sort_by_key(|passkey| passkey.spec.created_at);
        passkeys
    }

    /// Newest first.
    pub(crate) fn sessions_of(&self, user_id: &str) -> Vec<Arc<UserSession>> {
        let mut sessions = self.exporter.sessions.list();
        sessions.retain(|session| session.spec.user_id == user_id && session.spec.expires_at > now());
        sessions.sort_by_key(|session| Reverse(session.spec.created_at));
        sessions
    }

    /// A new link counts for someone else's account, so that an Admin can remove a passkey that was stolen.
    fn has_one_way_in(&self, directory: &Directory, caller: &Caller, user_id: &str) -> bool {
        let others = directory.users.get(user_id).map_or(0, |user| {
            let has_link =
                user_id != caller.user_id && user.enrollment.as_ref().is_some_and(|it| it.expires_at > now());
            usize::from(directory.has_usable_identity(user)) + usize::from(has_link)
        });
        self.passkeys_of(user_id).len() + others <= 1
    }

    /// `action` is needed for another's account alone.
    pub(super) async fn turn_on(&self, caller: &Caller, user_id: &str, action: Action) -> Result<Turn<'_>> {
        let turn = self.turn(caller, (user_id != caller.user_id).then_some(action)).await?;
        self.exporter.users.require(user_id)?;
        turn.guard().check_acting_on(user_id)?;
        Ok(turn)
    }

    fn passkey_of(&self, user_id: &str, id: &str) -> Result<Arc<UserPasskey>> {
        let passkey = self.exporter.passkeys.get(id).filter(|passkey| passkey.spec.user_id == user_id);
        passkey.ok_or_else(|| Error::not_found("passkey", id))
    }

    pub async fn rename_passkey(&self, caller: &Caller, id: &str, label: &str) -> Result<()> {
        let before = self.passkey_of(&caller.user_id, id)?.spec.device_metadata.name();
        let label = clean_name("label", label)?;
        let renamed = self.exporter.passkeys.update(id, |passkey| {
            passkey.spec.device_metadata.label.clone_from(&label);
            Ok(())
        });
        renamed.await?;
        let target = format!("passkey of {}", caller.username);
        self.audit(caller, None, target, &json!({ "label": before }), &json!({ "label": label })).await;
        Ok(())
    }

    pub async fn remove_passkey(&self, caller: &Caller, user_id: &str, id: &str) -> Result<()> {
        let turn = self.turn_on(caller, user_id, Action::RevokeSessions).await?;
        let label = self.passkey_of(user_id, id)?.spec.device_metadata.name();
        if self.has_one_way_in(&turn.directory, caller, user_id) {
            return Err(Error::LastWayIn);
        }
        self.exporter.passkeys.delete(id).await?;
        turn.audit(format!("passkey of {}", turn.username(user_id)), &json!({ "label": label }), &()).await;
        Ok(())
    }

    /// Forgets the user's identity at the OpenID provider.
    pub async fn unlink_identity(&self, caller: &Caller, user_id: &str) -> Result<()> {
        let turn = self.turn_on(caller, user_id, Action::RevokeSessions).await?;
        let write = turn.update::<User>(user_id, |user| {
            if turn.directory.has_usable_identity(user) && self.has_one_way_in(&turn.directory, caller, user_id) {
                return Err(Error::LastWayIn);
            }
            if user.identity.subject.is_some() {
                user.identity = Identity::default();
            }
            Ok(())
        });
        write.await.map(drop)
    }

    pub async fn revoke_session(&self, caller: &Caller, user_id: &str, id: &str) -> Result<()> {
        let turn = self.turn_on(caller, user_id, Action::RevokeSessions).await?;
        let session = self.exporter.sessions.get(id).filter(|session| session.spec.user_id == user_id);
        let before = session_view(caller, &*session.ok_or_else(|| Error::not_found("session", id))?);
        self.exporter.sessions.delete(id).await?;
        turn.audit(format!("session of {}", turn.username(user_id)), &before, &()).await;
        Ok(())
    }

    pub fn preferences(&self, caller: &Caller) -> Preferences {
        self.exporter.users.get(&caller.user_id).map(|user| user.spec.preferences).unwrap_or_default()
    }

    pub async fn set_preferences(&self, caller: &Caller, preferences: Preferences) -> Result<()> {
        let turn = self.turn(caller, None).await?;
        let write = turn.update::<User>(&caller.user_id, |user| {
            user.preferences = preferences;
            Ok(())
        });
        write.await.map(drop)
    }
}

impl Turn<'_> {
    fn username(&self, user_id: &str) -> &str {
        self.directory.users.get(user_id).map_or("", |user| &user.username)
    }
}
