//! An Admin's way into a running Holdfast: its pages, its API and its command line.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use tokio::process::Command;

use super::{Options, timing::median_of};
use crate::{Holdfast, process::output_of};

const REQUESTS: usize = 51;

pub struct Dashboard {
    http: reqwest::Client,
    binary: PathBuf,
    url: String,
    token: String,
}

impl Dashboard {
    pub async fn open(options: &Options, holdfast: &Holdfast) -> Result<Self> {
        let token = holdfast.admin(&["token", "--email", "bench@example.com"]).await?;
        let binary = options.holdfast.clone();
        Ok(Self { http: crate::loopback_client()?, binary, url: holdfast.url(), token })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Result<Response> {
        Ok(self.request(Method::GET, path).send().await?.error_for_status()?)
    }

    pub async fn page(&self, path: &str) -> Result<String> {
        Ok(self.get(path).await?.text().await?)
    }

    pub async fn json(&self, path: &str) -> Result<Value> {
        Ok(self.get(path).await?.json().await?)
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<String> {
        let response = self.request(Method::POST, path).json(body).send().await?;
        let (status, text) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "POST {path} answered {status}: {text}");
        Ok(text)
    }

    /// An empty page or a sign-in form would be fast and meaningless, so it must hold `expected`.
    pub async fn time_page(&self, path: &str, expected: &str) -> Result<Duration> {
        ensure!(self.page(path).await?.contains(expected), "{path} does not show {expected}");
        median_of(REQUESTS, async || self.page(path).await).await
    }

    /// Arguments are split at spaces.
    pub async fn command(&self, arguments: &str) -> Result<()> {
        let mut command = Command::new(&self.binary);
        command.args(arguments.split(' ')).envs([("HOLDFAST_URL", &self.url), ("HOLDFAST_TOKEN", &self.token)]);
        output_of(command.env("NO_PROXY", "localhost")).await.map(drop)
    }
}
