//! Whom an OpenID provider's word lets in. An identity is its issuer and subject; an email alone opens no account.

use super::{Directory, clean_email};
use crate::resources::{IdentityProvider, OidcSettings};

/// What the provider says of the person, once its signature has been checked.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    pub subject: String,
    pub email: String,
    pub email_verified: bool,
    pub name: String,
    /// Google's `hd`: the Workspace domain that manages the account.
    pub hosted_domain: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    Known {
        user_id: String,
    },
    /// The identity becomes this user's.
    Link {
        user_id: String,
    },
    /// A member of an allowed domain, here for the first time.
    Create {
        email: String,
    },
}

/// Only someone who has proven an identity gets to read one of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TurnedAway {
    #[error("the provider did not give a verified email address")]
    Unverified,
    #[error("the address {0} has not been invited; ask an Admin for a link")]
    Uninvited(String),
    #[error("the account of {0} is not linked to this one; use its invitation link, or link it on its profile page")]
    NotLinked(String),
    #[error("you came as {found}, but the account is for {expected}")]
    OtherEmail { expected: String, found: String },
    #[error("this identity belongs to another user")]
    Taken,
    #[error("your account is suspended")]
    Suspended,
}

impl Directory {
    /// `proven` is the user whose link or session the sign-in began with.
    pub fn admit(
        &self,
        settings: &OidcSettings,
        claims: &Claims,
        proven: Option<&str>,
    ) -> Result<Admission, TurnedAway> {
        let email = clean_email("email", &claims.email).ok().filter(|_| claims.email_verified);
        let email = email.ok_or(TurnedAway::Unverified)?;
        let known = self.users.iter().find(|(_, user)| {
            user.identity.issuer.as_ref() == Some(&settings.issuer)
                && user.identity.subject.as_ref() == Some(&claims.subject)
        });
        let proven = proven.and_then(|id| self.users.get_key_value(id));
        match (known, proven) {
            (Some((known, _)), Some((proven, _))) if known != proven => Err(TurnedAway::Taken),
            (_, Some((_, user))) | (Some((_, user)), _) if user.suspended => Err(TurnedAway::Suspended),
            (_, Some((_, user))) if !user.email.eq_ignore_ascii_case(&email) => {
                Err(TurnedAway::OtherEmail { expected: user.email.clone(), found: email })
            }
            (_, Some((id, _))) => Ok(Admission::Link { user_id: id.clone() }),
            (Some((id, _)), None) => Ok(Admission::Known { user_id: id.clone() }),
            (None, None) if self.is_taken(&email) => Err(TurnedAway::NotLinked(email)),
            (None, None) if settings.allows(&email, claims) => Ok(Admission::Create { email }),
            (None, None) => Err(TurnedAway::Uninvited(email)),
        }
    }

    /// Records name people by their username, so no two may share one.
    pub fn is_taken(&self, name: &str) -> bool {
        self.users
            .values()
            .any(|user| user.username.eq_ignore_ascii_case(name) || user.email.eq_ignore_ascii_case(name))
    }
}

impl OidcSettings {
    pub fn provider(&self) -> IdentityProvider {
        if self.issuer == Self::GOOGLE { IdentityProvider::OidcGoogle } else { IdentityProvider::Oidc }
    }

    /// Anyone can open a Google account under an address that they once had, so there the address proves no domain.
    fn allows(&self, email: &str, claims: &Claims) -> bool {
        let domain = match self.provider() {
            IdentityProvider::OidcGoogle => claims.hosted_domain.as_deref(),
            _ => email.rsplit_once('@').map(|(_, domain)| domain),
        };
        domain.is_some_and(|domain| self.allowed_domains.iter().any(|allowed| allowed.eq_ignore_ascii_case(domain)))
    }
}
