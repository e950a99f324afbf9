use jiff::{SignedDuration, Timestamp};

use crate::{
    FieldError,
    names::{is_dns_label, is_id},
    resources::{Exemption, SubjectKind},
};

pub const BREAK_GLASS_LASTS: SignedDuration = SignedDuration::from_mins(30);
const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";

/// The username of a service account that is given as `namespace/name`, or as that username already.
pub fn service_account_username(account: &str) -> String {
    format!("{SERVICE_ACCOUNT_PREFIX}{}", account.trim_start_matches(SERVICE_ACCOUNT_PREFIX).replace('/', ":"))
}

/// What a name on a command line stands for: `namespace/name` is a service account, and anything else a user.
pub fn subject_kind(name: &str) -> SubjectKind {
    let is_account = name.split_once('/').is_some_and(|(namespace, name)| is_id(namespace) && is_id(name));
    if is_account { SubjectKind::ServiceAccount } else { SubjectKind::User }
}

pub fn is_service_account(username: &str) -> bool {
    username.starts_with(SERVICE_ACCOUNT_PREFIX)
}

impl Exemption {
    /// The username or group that the API server will see.
    pub fn subject(&self) -> String {
        match self.kind {
            SubjectKind::User | SubjectKind::Group => self.name.trim().to_owned(),
            SubjectKind::ServiceAccount => service_account_username(self.name.trim()),
        }
    }

    pub fn admits(&self, username: &str, groups: &[String]) -> bool {
        match self.kind {
            SubjectKind::Group => groups.contains(&self.subject()),
            SubjectKind::User | SubjectKind::ServiceAccount => self.subject() == username,
        }
    }

    pub fn validate(&self, now: Timestamp) -> Result<(), FieldError> {
        let subject = self.subject();
        let account = subject.strip_prefix(SERVICE_ACCOUNT_PREFIX).and_then(|account| account.split_once(':'));
        let (field, message) = if self.name.trim().is_empty() {
            ("name", "say whom to exempt")
        } else if self.kind == SubjectKind::ServiceAccount
            && !account.is_some_and(|(ns, name)| is_dns_label(ns) && !name.is_empty())
        {
            ("name", "give a service account as namespace/name")
        } else if self.reason.trim().is_empty() {
            ("reason", "say why; it goes into the report")
        } else if self.expires_at <= now {
            ("expiresAt", "is in the past")
        } else {
            return Ok(());
        };
        Err(FieldError::new(field, message))
    }
}
