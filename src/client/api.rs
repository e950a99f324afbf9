//! A client of `/api/v1`.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use holdfast_model::{
    Problem,
    outbound::{is_loopback, pasted},
    paging::MAX_LIMIT,
};
use jiff::Timestamp;
use reqwest::{Method, RequestBuilder, header::HeaderValue};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::Url;

use super::output::note;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Api {
    http: reqwest::Client,
    base: Url,
    token: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("no answer from Holdfast at {origin}: {cause}")]
    Unreachable { origin: String, cause: String },
    #[error("{}", .0.detail)]
    Refused(Problem),
    #[error("the token in HOLDFAST_TOKEN is wrong, expired or revoked")]
    BadToken,
    #[error("{origin} answered {status}, but not as Holdfast does; check HOLDFAST_URL")]
    Stranger { origin: String, status: reqwest::StatusCode },
}

impl Failure {
    /// As while Holdfast restarts.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable { .. } => true,
            Self::Refused(problem) => problem.status == 503,
            Self::Stranger { status, .. } => status.is_server_error(),
            Self::BadToken => false,
        }
    }
}

/// A reply as it came, for `-o json`, and as far as a command understands it.
pub struct Reply<T> {
    pub raw: Value,
    pub value: T,
}

impl<T: DeserializeOwned> Reply<T> {
    fn of(raw: Value) -> Result<Self> {
        let value = T::deserialize(&raw)
            .map_err(|error| anyhow!("the reply is not what this version of holdfast expects: {error}"))?;
        Ok(Self { raw, value })
    }
}

pub struct Call<'a> {
    api: &'a Api,
    request: RequestBuilder,
}

impl Api {
    pub fn new(url: Option<&str>) -> Result<Self> {
        let url = url.map(pasted).filter(|url| !url.is_empty());
        let url = url.context("set HOLDFAST_URL to Holdfast's address, such as http://localhost:3000")?;
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.context("HOLDFAST_URL must start with http:// or https://, followed by a host")?;
        let token = pasted(&std::env::var("HOLDFAST_TOKEN").unwrap_or_default()).to_owned();
        if token.is_empty() {
            bail!("set HOLDFAST_TOKEN to an API token; `holdfast admin token --email <yours>` prints one");
        }
        HeaderValue::from_str(&token).context("HOLDFAST_TOKEN must hold one token on one line")?;
        let http = holdfast_server::outbound::client();
        let http = if is_loopback(&base) { http.no_proxy() } else { http };
        Ok(Self { http: http.connect_timeout(CONNECT_TIMEOUT).timeout(REPLY_TIMEOUT).build()?, base, token })
    }

    pub fn get(&self, path: &[&str]) -> Call<'_> {
        self.call(Method::GET, path)
    }

    pub fn post(&self, path: &[&str], body: &impl Serialize) -> Call<'_> {
        Call { api: self, request: self.call(Method::POST, path).request.json(body) }
    }

    fn call(&self, method: Method, path: &[&str]) -> Call<'_> {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        Call { api: self, request: self.http.request(method, url).bearer_auth(&self.token) }
    }

    /// The server's clock, which is the one that plans go by.
    pub async fn now(&self) -> Result<Timestamp> {
        #[derive(Deserialize)]
        struct Status {
            now: Timestamp,
        }
        Ok(self.get(&["status"]).value::<Status>().await?.now)
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }
}

impl Call<'_> {
    pub fn query(self, query: &impl Serialize) -> Self {
        Self { request: self.request.query(query), ..self }
    }

    /// One parameter, unless it is `None`.
    pub fn with(self, name: &str, value: impl Serialize) -> Self {
        self.query(&[(name, value)].into_iter().filter(|(_, value)| !json!(value).is_null()).collect::<Vec<_>>())
    }

    pub async fn bytes(self) -> Result<Vec<u8>, Failure> {
        let origin = self.api.origin();
        let unreachable = |error: reqwest::Error| {
            let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
            Failure::Unreachable { origin: origin.clone(), cause }
        };
        let response = self.request.send().await.map_err(unreachable)?;
        let (status, body) = (response.status(), response.bytes().await.map_err(unreachable)?);
        if status.is_success() {
            return Ok(body.into());
        }
        Err(match serde_json::from_slice::<Problem>(&body) {
            Ok(problem) if problem.status == 401 => Failure::BadToken,
            Ok(problem) => Failure::Refused(problem),
            Err(_) => Failure::Stranger { origin, status },
        })
    }

    pub async fn reply<T: DeserializeOwned>(self) -> Result<Reply<T>> {
        let stranger = Failure::Stranger { origin: self.api.origin(), status: reqwest::StatusCode::OK };
        Reply::of(serde_json::from_slice(&self.bytes().await?).map_err(|_| stranger)?)
    }

    pub async fn value<T: DeserializeOwned>(self) -> Result<T> {
        Ok(self.reply().await?.value)
    }

    /// Follows the cursors of a list, up to `limit` items.
    pub async fn list<T: DeserializeOwned>(self, limit: Option<u32>) -> Result<Reply<Vec<T>>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            items: Vec<Value>,
            next_cursor: Option<String>,
        }
        let (limit, mut items, mut cursor) = (limit.map_or(usize::MAX, |limit| limit as usize), Vec::new(), None);
        loop {
            let call = Call { api: self.api, request: self.request.try_clone().context("a list has no body")? };
            let page: Page =
                call.with("limit", MAX_LIMIT.min(limit - items.len())).with("cursor", &cursor).value().await?;
            items.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() || items.len() >= limit {
                break;
            }
        }
        if cursor.is_some() {
            note(format!("These are the newest {limit}; --limit shows more."));
        }
        let Reply { raw, value } = Reply::of(items.into())?;
        Ok(Reply { raw: json!({ "items": raw }), value })
    }
}
