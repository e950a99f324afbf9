//! People and service accounts.

use holdfast_model::{
    FieldError,
    access::{
        Action, Caller, Directory, Issued, Named, Proof, UserQuery, UserTerms, UserView, Verdict, clean_email,
        clean_name,
    },
    names::{fingerprint, is_dns_label, sha256_hex, slug},
    paging::{Page, PageRequest, mentions},
    resources::{HashedToken, IdentityProvider, User, UserSpec},
};
use jiff::SignedDuration;
use kube::ResourceExt;

use super::{Turn, check_assignable, check_revision, named_roles};
use crate::{Error, Holdfast, Result, auth::random_token, now};

const ID_STEM_LENGTH: usize = 40;
const INVITATION_LIFETIME: SignedDuration = SignedDuration::from_hours(72);

/// Never under an earlier ID, so that a deleted user's passkeys, sessions and memberships stay dead.
pub fn new_user(username: &str, email: &str) -> User {
    let id = format!("{}-{:08x}", slug(username, ID_STEM_LENGTH), rand::random::<u32>());
    let (username, email) = (username.to_owned(), email.to_owned());
    User::new(&id, UserSpec { username, email, creation_date: Some(now()), ..UserSpec::default() })
}

/// A link that works once, and what is stored of it. In the fragment, its token reaches no proxy's log.
pub fn new_link(origin: &str, lifetime: SignedDuration) -> (String, HashedToken) {
    let token = random_token();
    let hashed = HashedToken { label: String::new(), sha256: sha256_hex(&token), expires_at: now() + lifetime };
    (format!("{origin}/enroll#{token}"), hashed)
}

pub(super) fn view(directory: &Directory, id: &str, user: &UserSpec) -> UserView {
    let terms = UserTerms::of(user);
    UserView {
        id: id.to_owned(),
        username: user.username.clone(),
        email: user.email.clone(),
        revision: fingerprint(&terms),
        terms,
        provider: user.identity.provider,
        state: directory.state_of(id, user),
        roles: named_roles(directory, &user.assigned_roles),
        groups: directory.groups_of(id).map(|(id, group)| Named::new(id, &group.name)).collect(),
        link_expires_at: user.enrollment.as_ref().map(|link| link.expires_at),
        created_at: user.creation_date,
    }
}

impl Holdfast {
    pub fn users(&self, caller: &Caller, query: &UserQuery, paging: &PageRequest) -> Result<Page<UserView>> {
        caller.require(Action::ViewUsers)?;
        let (directory, search) = (self.directory(), query.q.trim());
        let found = directory.users.iter().filter(|(id, user)| {
            (mentions(&user.username, search) || mentions(&user.fullname, search))
                && query.state.is_none_or(|state| state == directory.state_of(id, user))
                && (query.role.is_empty() || directory.assigned_to(id).contains_key(query.role.as_str()))
        });
        let page = paging.by_key(found.collect(), |&(id, user)| (user.username.to_lowercase(), id.clone()))?;
        Ok(page.map(|(id, user)| view(&directory, id, user)))
    }

    /// Everyone may see themselves.
    pub fn user(&self, caller: &Caller, id: &str) -> Result<UserView> {
        if id != caller.user_id {
            caller.require(Action::ViewUsers)?;
        }
        Ok(view(&self.directory(), id, &self.exporter.users.require(id)?.spec))
    }

    /// For each action, whether the user may take it and why.
    pub fn explain_rights(&self, caller: &Caller, id: &str) -> Result<Vec<Verdict>> {
        if id != caller.user_id {
            [Action::ViewUsers, Action::ViewRoles].into_iter().try_for_each(|action| caller.require(action))?;
        }
        self.exporter.users.require(id)?;
        Ok(self.directory().explain(id, now()))
    }

    /// Returns the link, which works once.
    pub async fn invite(&self, caller: &Caller, email: &str, terms: &UserTerms) -> Result<Issued> {
        let turn = self.turn(caller, Action::ManageUsers).await?;
        let email = clean_email("email", email)?;
        let (mut user, (secret, link)) = (new_user(&email, &email), new_link(&self.origin(), INVITATION_LIFETIME));
        let expires_at = user.spec.enrollment.insert(link).expires_at;
        Ok(Issued { user_id: add(&turn, "email", user, terms).await?, secret, expires_at })
    }

    /// Returns its ID. It gets in with API tokens alone.
    pub async fn create_service_account(&self, caller: &Caller, name: &str, terms: &UserTerms) -> Result<String> {
        let turn = self.turn(caller, Action::ManageUsers).await?;
        let name = clean_name("username", name)?.to_lowercase();
        if !is_dns_label(&name) {
            return Err(FieldError::new("username", "use letters, digits and hyphens, such as deploy-pipeline").into());
        }
        let mut user = new_user(&name, "");
        user.spec.identity.provider = IdentityProvider::ServiceAccount;
        add(&turn, "username", user, terms).await
    }

    /// For an invitation that has lapsed, or a person who has lost their passkey. It replaces any earlier link.
    pub async fn renew_link(&self, caller: &Caller, id: &str) -> Result<Issued> {
        let turn = self.turn(caller, Action::ManageUsers).await?;
        // Or a token could give itself a passkey, which never expires.
        if id == caller.user_id && matches!(caller.proof, Some(Proof::Token { .. })) {
            return Err(Error::Refused("a token cannot make a link for its own user; do that in a browser".into()));
        }
        let (secret, link) = new_link(&self.origin(), INVITATION_LIFETIME);
        let write = turn.update::<User>(id, |user| {
            if user.identity.provider == IdentityProvider::ServiceAccount {
                return Err(Error::Refused("a service account gets in with API tokens alone".into()));
            }
            user.enrollment = Some(link.clone());
            Ok(())
        });
        write.await.map(|_| Issued { user_id: id.to_owned(), secret, expires_at: link.expires_at })
    }

    /// With `revision`, only if nobody has changed the user since.
    pub async fn edit_user(&self, caller: &Caller, id: &str, revision: Option<&str>, terms: &UserTerms) -> Result<()> {
        let turn = self.turn(caller, Action::ManageUsers).await?;
        let write = turn.update::<User>(id, |user| {
            check_revision(revision, &UserTerms::of(user))?;
            let before = user.assigned_roles.clone();
            terms.apply(user)?;
            Ok(check_assignable(&turn.directory, &before, &user.assigned_roles)?)
        });
        if write.await?.spec.suspended {
            // They would come back to life with the user.
            self.end_sessions(id).await?;
        }
        Ok(())
    }

    pub async fn delete_user(&self, caller: &Caller, id: &str) -> Result<()> {
        let (turn, exporter) = (self.turn(caller, Action::ManageUsers).await?, &self.exporter);
        turn.delete::<User>(id).await?;
        self.end_sessions(id).await?;
        for passkey in self.passkeys_of(id) {
            exporter.passkeys.delete(&passkey.name_any()).await?;
        }
        for (group_id, _) in turn.directory.groups_of(id) {
            let left = exporter.groups.update(group_id, |group| {
                group.spec.member_ids.retain(|member| member != id);
                Ok(())
            });
            left.await?;
        }
        Ok(())
    }

    async fn end_sessions(&self, user_id: &str) -> Result<()> {
        for session in self.sessions_of(user_id) {
            self.exporter.sessions.delete(&session.name_any()).await?;
        }
        Ok(())
    }
}

async fn add(turn: &Turn<'_>, name_field: &str, mut user: User, terms: &UserTerms) -> Result<String> {
    if turn.directory.is_taken(&user.spec.username) {
        return Err(
            FieldError::new(name_field, format!("the name {} has an account already", user.spec.username)).into()
        );
    }
    terms.apply(&mut user.spec)?;
    check_assignable(&turn.directory, &[], &user.spec.assigned_roles)?;
    Ok(turn.create(user).await?.name_any())
}
