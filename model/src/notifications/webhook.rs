//! What a webhook is sent, and how far its queue has come.

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use super::{Feed, Notification};
use crate::{
    FieldError,
    outbound::{Failure, parse_address, pasted},
    resources::{NotificationKind, Webhook, WebhookFormat},
};

const KEY_PREFIX: &str = "whsec_";
const MAX_NAME_CHARACTERS: usize = 80;
const TRIED_FOR: SignedDuration = SignedDuration::from_hours(24);

/// A webhook as an Admin enters it.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WebhookInput {
    pub name: String,
    pub format: WebhookFormat,
    /// What it is told. Left out: everything.
    #[serde(default)]
    pub kinds: Vec<NotificationKind>,
    /// Write-only. Left out in an edit: unchanged.
    #[serde(default)]
    pub url: String,
    /// Write-only, for the format `signed`: `whsec_`, then 24 to 64 bytes in base64. Left out in an edit: unchanged.
    #[serde(default)]
    pub signing_key: String,
}

/// What a webhook's Secret holds.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct WebhookSecret {
    url: String,
    signing_key: String,
}

impl WebhookInput {
    pub fn check(self, id: String, stored: WebhookSecret) -> Result<(Webhook, WebhookSecret), FieldError> {
        let name = pasted(&self.name).to_owned();
        if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(FieldError::new("name", format!("must be one line of 1 to {MAX_NAME_CHARACTERS} characters")));
        }
        let or_stored = |typed: &str, stored| if pasted(typed).is_empty() { stored } else { pasted(typed).to_owned() };
        let url = parse_address("url", &or_stored(&self.url, stored.url))?.into();
        let mut secret = WebhookSecret { url, signing_key: String::new() };
        if self.format == WebhookFormat::Signed {
            secret.signing_key = or_stored(&self.signing_key, stored.signing_key);
            secret.key()?;
        }
        let mut kinds = self.kinds;
        kinds.sort();
        kinds.dedup();
        Ok((Webhook { id, name, format: self.format, kinds }, secret))
    }
}

pub fn random_signing_key() -> String {
    format!("{KEY_PREFIX}{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))
}

impl WebhookSecret {
    pub fn url(&self) -> Result<Url, FieldError> {
        parse_address("url", &self.url)
    }

    fn key(&self) -> Result<Hmac<Sha256>, FieldError> {
        let bytes = pasted(&self.signing_key).strip_prefix(KEY_PREFIX).and_then(|it| BASE64_STANDARD.decode(it).ok());
        let key = bytes.filter(|bytes| (24..=64).contains(&bytes.len())).and_then(|it| Hmac::new_from_slice(&it).ok());
        key.ok_or_else(|| FieldError::new("signingKey", "must be whsec_ followed by 24 to 64 bytes in base64"))
    }

    /// As the Standard Webhooks specification has it.
    pub fn sign(&self, message_id: &str, second: i64, body: &str) -> Result<String, FieldError> {
        let digest = self.key()?.chain_update(format!("{message_id}.{second}.{body}")).finalize().into_bytes();
        Ok(format!("v1,{}", BASE64_STANDARD.encode(digest)))
    }
}

pub struct Message {
    /// The same in every attempt.
    pub id: String,
    /// Nothing for a test.
    kind: Option<NotificationKind>,
    at: Timestamp,
    title: String,
    detail: String,
    path: String,
    namespaces: Vec<String>,
}

impl Message {
    pub fn of(notification: &Notification) -> Self {
        let Notification { id, kind, at, title, detail, path, audience, .. } = notification.clone();
        let namespaces = Vec::from_iter(audience.namespaces);
        Self { id: format!("msg_{id}"), kind: Some(kind), at, title, detail, path, namespaces }
    }

    pub fn test(sender: &str, now: Timestamp) -> Self {
        Self {
            id: format!("test_{}", now.as_millisecond()),
            kind: None,
            at: now,
            title: "A test from Holdfast".to_owned(),
            detail: format!("Sent by {sender}."),
            path: "/settings/notifications".to_owned(),
            namespaces: Vec::new(),
        }
    }

    pub fn body(&self, format: WebhookFormat, public_url: &Url) -> Value {
        let Self { kind, at, title, detail, path, namespaces, .. } = self;
        let url = format!("{}{path}", public_url.origin().ascii_serialization());
        match format {
            WebhookFormat::Slack => {
                json!({ "text": inert(&format!("{title}\n{detail}\n{url}")), "mrkdwn": false, "unfurl_links": false })
            }
            WebhookFormat::Signed => json!({
                "type": kind.map_or("test".to_owned(), |kind| kind.to_string()),
                "timestamp": at,
                "data": { "title": title, "detail": detail, "url": url, "namespaces": namespaces },
            }),
        }
    }
}

/// So that a plan's name can neither pose as a link nor call a whole channel.
fn inert(text: &str) -> String {
    let mut inert = String::new();
    for character in html_escape::encode_text(text).chars() {
        // Mattermost and its like act on a bare @channel. An email address is left as it is.
        let is_mention = character == '@' && !inert.ends_with(char::is_alphanumeric);
        inert.push(character);
        inert.extend(is_mention.then_some('\u{2060}'));
    }
    inert
}

/// A webhook's place in the feed. What comes after it is its queue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deliveries {
    pub after: u64,
    /// In a row, of the first in the queue.
    failures: u32,
    pub retry_at: Option<Timestamp>,
    last: Option<LastAttempt>,
    given_up: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LastAttempt {
    pub at: Timestamp,
    /// Nothing when it was delivered.
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebhookView {
    #[serde(flatten)]
    pub webhook: Webhook,
    /// Notifications in its queue.
    pub waiting: usize,
    pub last_attempt: Option<LastAttempt>,
    pub retry_at: Option<Timestamp>,
    /// Notifications that it refused for good, or did not take within a day.
    pub given_up: u64,
}

impl Deliveries {
    pub fn starting_after(id: u64) -> Self {
        Self { after: id, ..Self::default() }
    }

    pub fn queue<'a>(&self, webhook: &'a Webhook, feed: &'a Feed) -> impl Iterator<Item = &'a Notification> + use<'a> {
        let is_wanted = |item: &&Notification| webhook.kinds.is_empty() || webhook.kinds.contains(&item.kind);
        feed.after(self.after).map(|item| &**item).filter(is_wanted)
    }

    /// `sent` is the first in the queue.
    pub fn note(&mut self, sent: &Notification, outcome: Result<(), Failure>, now: Timestamp) {
        let failure = outcome.err();
        let wait = failure.as_ref().and_then(|failure| failure.back_off(self.failures + 1));
        self.retry_at = wait.map(|wait| now + wait);
        self.failures = if wait.is_some() { self.failures.saturating_add(1) } else { 0 };
        if wait.is_none() || now >= sent.at + TRIED_FOR {
            self.after = sent.id;
            self.given_up += u64::from(failure.is_some());
        }
        self.last = Some(LastAttempt { at: now, error: failure.map(|failure| failure.to_string()) });
    }

    /// Someone has changed the webhook, or seen it work.
    pub fn hurry(&mut self) {
        (self.failures, self.retry_at) = (0, None);
    }

    pub fn view(self, webhook: Webhook, feed: &Feed) -> WebhookView {
        let waiting = self.queue(&webhook, feed).count();
        let retry_at = self.retry_at.filter(|_| waiting > 0);
        WebhookView { webhook, waiting, last_attempt: self.last, retry_at, given_up: self.given_up }
    }
}
