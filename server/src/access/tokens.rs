//! API tokens. Only their hashes are stored.

use holdfast_model::{
    FieldError,
    access::{Action, Caller, Issued, Proof, TokenView, clean_name},
    names::sha256_hex,
    resources::{HashedToken, IdentityProvider, User},
};
use jiff::SignedDuration;

use crate::{Error, Holdfast, Result, auth::random_token, now};

const MAX_TOKEN_DAYS: u16 = 366;
const MAX_TOKENS: usize = 50;
const TOKEN_ID_LENGTH: usize = 12;

/// An API token, and what is stored of it.
pub fn new_token(label: String, days: u16) -> (String, HashedToken) {
    let (token, expires_at) =
        (format!("hf_{}", random_token()), now() + SignedDuration::from_hours(24 * i64::from(days)));
    let hashed = HashedToken { label, sha256: sha256_hex(&token), expires_at };
    (token, hashed)
}

pub(super) fn token_view(token: &HashedToken) -> TokenView {
    let id = sha256_hex(&token.sha256)[..TOKEN_ID_LENGTH].to_owned();
    TokenView { id, label: token.label.clone(), expires_at: token.expires_at }
}

impl Holdfast {
    /// People issue their own. A service account's are issued by an Admin, and no token begets a longer-lived one.
    pub async fn issue_token(&self, caller: &Caller, user_id: &str, label: &str, days: u16) -> Result<Issued> {
        let turn = self.turn_on(caller, user_id, Action::ManageTokens).await?;
        let user = self.exporter.users.require(user_id)?;
        if user.spec.identity.provider == IdentityProvider::ServiceAccount {
            turn.caller.require(Action::ManageTokens)?;
        } else if user_id != caller.user_id {
            return Err(Error::Refused("people issue their own tokens, on their profile page".into()));
        }
        if !(1..=MAX_TOKEN_DAYS).contains(&days) {
            return Err(FieldError::new("days", format!("must be between 1 and {MAX_TOKEN_DAYS}")).into());
        }
        let (secret, mut token) = new_token(clean_name("label", label)?, days);
        if let Some(Proof::Token { expires_at }) = caller.proof.as_ref().filter(|_| user_id == caller.user_id) {
            token.expires_at = token.expires_at.min(*expires_at);
        }
        let write = turn.update::<User>(user_id, |user| {
            user.api_tokens.retain(|token| token.expires_at > now());
            if user.api_tokens.len() >= MAX_TOKENS {
                return Err(Error::Refused(format!("a user can have {MAX_TOKENS} tokens; revoke one first")));
            }
            user.api_tokens.push(token.clone());
            Ok(())
        });
        write.await.map(|_| Issued { user_id: user_id.to_owned(), secret, expires_at: token.expires_at })
    }

    pub async fn revoke_token(&self, caller: &Caller, user_id: &str, id: &str) -> Result<()> {
        let turn = self.turn_on(caller, user_id, Action::ManageTokens).await?;
        let write = turn.update::<User>(user_id, |user| {
            let position = user.api_tokens.iter().position(|token| token_view(token).id == id);
            user.api_tokens.remove(position.ok_or_else(|| Error::not_found("token", id))?);
            Ok(())
        });
        write.await.map(drop)
    }
}
